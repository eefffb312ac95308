// Names that can be clicked: each filters, opens a request or selects a time.
import {data, lanes, report, rows, rowsOfTrace, termOf, timeOf, traceOf} from './data.js';
import {button, byId, colored, el} from './dom.js';
import {causeLabel} from './query.js';
import {noFilters, state, toggleFilter, update} from './state.js';

/** The first findings get a colour each. */
export const causeColors = data.causes.map(([name]) => {
  const rank = report.findings.findIndex((f) => f.cause === name);
  return rank >= 0 && rank < 8 ? `--c${rank}` : '--rest';
});

/** @param {string} cause */
export const colorOf = (cause) => causeColors[data.causes.findIndex(([name]) => name === cause)] ?? '--rest';

/** @param {number} row */
export const causeOf = (row) => data.causes[rows.cause[row]][0];

/** @param {Lane} lane */
export const processOf = (lane) => `${lane.service} ${lane.name}`;

/**
 * Returns text with the short names of nodes.
 * @param {string} text
 */
export const shortened = (text) => lanes.reduce((short, lane) => short.split(lane.name).join(lane.short), text);

/**
 * Shows a path, or only its longest folder and its file if it has many. The whole is in the tooltip.
 * @param {string} path
 */
export function pathElement(path) {
  const folders = path.split('/');
  const file = folders.pop();
  const longest = folders.toSorted((a, b) => b.length - a.length)[0];
  const e = el('code', '', folders.length > 3 ? `${longest}/…/${file}` : path);
  e.title = path;
  return e;
}

/**
 * Returns what a filter's value is called.
 * @param {string} key
 * @param {string} value
 */
export function labelOf(key, value) {
  if (key === 'cause') return causeLabel(value);
  return key === 'process' ? shortened(value) : value;
}

/**
 * @param {string} key
 * @param {string} value
 * @param {Child[]} after
 */
export function filterLink(key, value, className = 'link', ...after) {
  const dot = key === 'cause' ? colored(el('span', 'dot'), colorOf(value)) : '';
  const link = button(className, () => toggleFilter(key, value), dot, labelOf(key, value), ...after);
  link.dataset.key = `${key}=${value}`;
  link.title = `Filter by ${key}: ${value}`;
  link.setAttribute('aria-pressed', String(state.filters[key] === value));
  return link;
}

/**
 * Links the name of what is at fault to the filter that it stands for, if there is one.
 * @param {string} name
 * @param {string} cause
 */
export function subjectLink(name, cause) {
  const ofAPIServer = ['etcd-unreachable', 'etcd-wait', 'paused-process'].includes(cause);
  const named = lanes.filter((lane) => lane.name === name);
  const lane = named.find((one) => (one.service === 'etcd') !== ofAPIServer) ?? named[0];
  if (lane) return filterLink('process', processOf(lane));
  const key = ['client', 'webhook', 'operation', 'step', 'resource'].find((one) => termOf(one, name) >= 0);
  return key ? filterLink(key, name) : name;
}

/** @param {number} row */
export function addressOfRow(row) {
  const place = rowsOfTrace(traceOf(row)).indexOf(row);
  return place ? `${traceOf(row)}.${place}` : traceOf(row);
}

/**
 * @param {string} address
 * @returns {number | undefined}
 */
export function rowAt(address) {
  const [trace, place = '0'] = address.split('.');
  return rowsOfTrace(trace)[Number(place)];
}

/** @param {number} row */
export const openRow = (row) => update({open: addressOfRow(row)});

/**
 * Links a piece of evidence to its request. An event has none.
 * @param {Evidence} evidence
 * @param {string} text
 */
export function evidenceLink(evidence, text) {
  const open = () => {
    const found = rowsOfTrace(evidence.trace_id);
    openRow(found.find((row) => Math.abs(rows.start[row] - timeOf(evidence.start)) < 2e3) ?? found[0]);
  };
  return evidence.kind === 'request' ? button('link', open, text) : text;
}

/**
 * Shows only what a finding, an incident or an event is about.
 * @param {Partial<State>} filters
 */
export function explore(filters) {
  update({...noFilters, ...filters});
  byId('explore').scrollIntoView();
}

/**
 * Selects a period, and zooms to it and the time around.
 * @param {Period} period
 */
export function explorePeriod([from, to]) {
  const margin = Math.max(to - from, 10e6);
  explore({selection: [from, to], zoom: [from - margin, to + margin]});
}
