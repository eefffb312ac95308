// The tables of "log2span top": all requests, fast ones too, by each key. Beside each name are its slow requests.
import {data} from './data.js';
import {button, byId, el, keyed, meter, refill, tableOf, withCommands} from './dom.js';
import {counted, duration, number, percent, rate} from './format.js';
import {filterLink} from './names.js';
import {result} from './query.js';
import {filtersOf, watch} from './state.js';
import {countLink, growingCard} from './totals.js';

/** @param {TopTable} table */
function topElements({key, rows, busy: allBusy, note}) {
  const slow = new Map(result().totals.filter((total) => total.key === key).map(({value, requests}) => [value, requests]));
  /** @param {number} us */
  const timed = (us) => (us ? duration(us) : '–');
  /** @param {TopRow} row */
  const cells = ({name, count, share, perSecond, failed, rejected, p50, p99, max, busy}) => [
    name ? filterLink(key, name, 'link quiet') : el('span', 'soft', '(none)'), number(count), el('span', '', percent(share), meter(share)), rate(perSecond, 1e6),
    ...[failed, rejected].map((n) => el('span', n ? 'bad' : 'soft', number(n))), timed(p50), timed(p99), timed(max),
    el('span', '', timed(busy), meter(busy / (allBusy || 1))), slow.has(name) ? countLink(key, name, slow.get(name) ?? 0) : el('span', 'soft', '0'),
  ];
  const headings = [key, 'requests', 'share', 'rate', '5xx', '429', 'p50', 'p99', 'max', 'busy', 'slow'];
  const classes = ['wide', '', 'optional', 'optional', 'optional', 'optional', 'optional', '', 'optional', 'optional', ''];
  return [growingCard(`top-${key}`, rows, (some) => tableOf(headings, some.map(cells), classes)), el('p', 'soft', note)];
}

/**
 * Says how many of all requests have a name, or returns ''.
 * @param {Filter} filter
 */
export function trafficOf([key, value]) {
  const row = data.top.find((table) => table.key === key)?.rows.find(({name}) => name === value);
  return row ? `The ${key} ${value} has ${counted(row.count, 'request')} in all${row.max ? `, of up to ${duration(row.max)}` : ''}.` : '';
}

/** @param {Habit} habit */
const habitElement = ({text, advice, flowSchema}) => el('details', 'habit',
  el('summary', '', text), el('p', '', ...withCommands(advice)), flowSchema && el('pre', '', flowSchema));

export function setUpTop() {
  byId('top-section').hidden = !data.top.length;
  byId('top-summary').textContent = data.traffic?.summary ?? '';
  byId('habits-section').hidden = !data.habits.length;
  byId('habits').append(growingCard('habit-list', data.habits, (some) => el('div', '', ...some.map(habitElement))));
  let shown = data.top[0];
  const draw = () => {
    refill(byId('top-keys'), data.top.map((table) => {
      const show = () => {
        shown = table;
        draw();
      };
      const tab = keyed(`by ${table.key}`, button('chip', show, table.key));
      tab.setAttribute('aria-pressed', String(table === shown));
      return tab;
    }));
    refill(byId('top'), shown ? topElements(shown) : []);
  };
  watch(filtersOf, draw);
}
