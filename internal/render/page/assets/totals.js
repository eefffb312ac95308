// What the requests that are shown add up to.
import {rows} from './data.js';
import {button, byId, el, meter, refill} from './dom.js';
import {duration, number, percent} from './format.js';
import {filterLink} from './names.js';
import {result} from './query.js';
import {filtersOf, toggleFilter, watch} from './state.js';

export const totalHeadings = {
  operation: 'Operation', step: 'Step', process: 'Process', client: 'Client', resource: 'Resource', prefix: 'Key prefix', user: 'User', webhook: 'Webhook',
};
const mostTotals = 10;

/**
 * @param {string} key
 * @param {string} heading
 * @param {number} slowTime of all that are shown
 */
function totalsCard(key, heading, slowTime) {
  const all = result().totals.filter((total) => total.key === key);
  if (!all.length) return '';
  // The percentiles are of whole requests, which would mislead for a part of one.
  const whole = key !== 'step' && key !== 'webhook';
  const headings = [all.length > mostTotals ? `${heading} (${mostTotals} of ${number(all.length)})` : heading, 'Requests', ...whole ? ['p50', 'p99', 'Max'] : [], 'Slow time'];
  const lines = all.slice(0, mostTotals).map(({value, requests, p50, p99, max, slow}) => el('tr', '',
    el('td', '', filterLink(key, value, 'link quiet')),
    el('td', '', button('link', () => toggleFilter(key, value), number(requests))),
    ...whole ? [p50, p99, max].map((us) => el('td', 'percentile', duration(us))) : [],
    el('td', '', percent(Math.min(1, slow / slowTime)), meter(slow / slowTime))));
  const head = el('tr', '', ...headings.map((text) => el('th', ['p50', 'p99', 'Max'].includes(text) ? 'percentile' : '', text)));
  const card = el('div', 'card', el('table', '', el('thead', '', head), el('tbody', '', ...lines)));
  card.id = `by-${key}`;
  return card;
}

export function setUpTotals() {
  watch(filtersOf, () => {
    const slowTime = result().shown.reduce((sum, row) => sum + rows.slow[row], 0) || 1;
    refill(byId('tables'), Object.entries(totalHeadings).map(([key, heading]) => totalsCard(key, heading, slowTime)));
    byId('tables-section').hidden = !result().shown.length;
  });
}
