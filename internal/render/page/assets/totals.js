// What the requests that are shown add up to.
import {rows} from './data.js';
import {button, byId, el, keyed, meter, refill, tableOf} from './dom.js';
import {duration, number, percent} from './format.js';
import {filterLink} from './names.js';
import {result} from './query.js';
import {filtersOf, toggleFilter, watch} from './state.js';

const totalHeadings = {
  operation: 'Operation', step: 'Step', process: 'Process, by its own time', client: 'Client', resource: 'Resource',
  prefix: 'Key prefix', user: 'User', webhook: 'Webhook',
};

/** A table has that many lines at first, and that many times more after each click. */
const firstLines = 10;
/** @type {Map<string, number>} */
const lineLimits = new Map();

/**
 * Makes a card of the first lines of a table, with a button for more.
 * @template T
 * @param {string} id
 * @param {T[]} all
 * @param {(some: T[]) => HTMLElement} table
 */
export function growingCard(id, all, table) {
  const card = el('div', 'card');
  card.id = id;
  const draw = () => {
    const limit = lineLimits.get(id) ?? firstLines;
    const grow = () => {
      lineLimits.set(id, all.length > limit ? limit * firstLines : firstLines);
      draw();
    };
    let text = all.length > limit * firstLines ? `Show ${number(limit * firstLines)} of ${number(all.length)}` : `Show all ${number(all.length)}`;
    if (all.length <= limit) text = 'Show fewer';
    refill(card, [table(all.slice(0, limit)), all.length > firstLines ? keyed(`more ${id}`, button('link more', grow, text)) : '']);
  };
  draw();
  return card;
}

/**
 * Links a count to the requests that it counts.
 * @param {string} key
 * @param {string} value
 * @param {number} count
 */
export const countLink = (key, value, count) => keyed(`count ${key}=${value}`, button('link count', () => toggleFilter(key, value), number(count)));

/**
 * @param {string} key
 * @param {string} heading
 * @param {number} slowTime of all that are shown
 */
function totalsCard(key, heading, slowTime) {
  const all = result().totals.filter((total) => total.key === key);
  // The percentiles are of whole requests, which would mislead for a part of one.
  const percentiles = key === 'step' || key === 'webhook' ? [] : ['p50', 'p99', 'Max'];
  /** @param {Total} total */
  const cells = ({value, requests, p50, p99, max, slow}) => [
    filterLink(key, value, 'link quiet'), countLink(key, value, requests), ...[p50, p99, max].slice(0, percentiles.length).map(duration),
    el('span', '', percent(Math.min(1, slow / slowTime)), meter(slow / slowTime)),
  ];
  const [headings, classes] = [[heading, 'Requests', ...percentiles, 'Slow time'], ['wide', '', ...percentiles.map(() => 'optional')]];
  return all.length ? growingCard(`by-${key}`, all, (some) => tableOf(headings, some.map(cells), classes)) : '';
}

export function setUpTotals() {
  watch(filtersOf, () => {
    const slowTime = result().shown.reduce((sum, row) => sum + rows.slow[row], 0) || 1;
    refill(byId('tables'), Object.entries(totalHeadings).map(([key, heading]) => totalsCard(key, heading, slowTime)));
    byId('tables-section').hidden = !result().shown.length;
  });
}
