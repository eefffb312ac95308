// Names that can be clicked: each filters, opens a request or an event, or selects a time.
import {colorOf} from './colors.js';
import {around, causeLabel, data, events, lanes, rowsOfTrace, stamp, termOf, touches, traceOf} from './data.js';
import {button, byId, colored, el, keyed, tail} from './dom.js';
import {rowsWith} from './query.js';
import {isSet, noFilters, switchFilter, toggleFilter, update} from './state.js';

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
  const incident = key === 'incident' && data.incidents[Number(value) - 1];
  if (incident) return `${causeLabel(incident.cause)} at ${stamp(incident.period[0]).slice(11, 19)}`;
  if (key === 'cause') return causeLabel(value);
  return key === 'process' ? shortened(value) : value;
}

/** The keys of names that differ most at their ends. */
const longKeys = ['client', 'user', 'object', 'prefix'];

/**
 * Links a name that has a count, so that the click gives that many requests.
 * @param {string} key
 * @param {string} value
 * @param {Child[]} after
 */
export function filterLink(key, value, className = 'link', ...after) {
  const link = nameButton(key, value, className, () => toggleFilter(key, value));
  link.append(...after);
  return link;
}

/**
 * Links a name that has no count.
 * @param {string} key
 * @param {string} value
 */
export const switchLink = (key, value, className = 'link') => nameButton(key, value, className, () => switchFilter(key, value));

/**
 * @param {string} key
 * @param {string} value
 * @param {string} className
 * @param {() => void} onClick
 */
export function nameButton(key, value, className, onClick) {
  const dot = key === 'cause' ? colored(el('span', 'dot'), colorOf(value)) : '';
  const name = longKeys.includes(key) ? tail(value) : el('span', 'name', labelOf(key, value));
  const link = keyed(`${key}=${value}`, button(`${className} named`, onClick, dot, name));
  link.title = `Filter by ${key}: ${value}`;
  link.setAttribute('aria-pressed', String(isSet(key, value)));
  return link;
}

/** A member's absence is looked for this long around a finding. */
const nearby = 60e6;

/**
 * Links what is at fault to its requests or, if it was away or had no slow one, to that time.
 * @param {Subject} subject
 * @param {Period} period of the finding or the incident
 */
export function subjectLink(subject, [from, to]) {
  const lane = lanes[subject.lane];
  const key = lane ? 'process' : ['client', 'user', 'webhook', 'operation', 'step', 'resource'].find((one) => termOf(one, subject.name) >= 0);
  const show = () => {
    const away = lane?.away.find((period) => period[1] > period[0] && touches(period, [from - nearby, to + nearby]));
    /** @type {Filter[]} */
    const filters = key ? [[key, lane?.id ?? subject.name]] : [];
    if (away) explorePeriod([away[0], Math.min(away[1], Math.max(data.logged[1], to))]);
    else if (key && rowsWith(filters).length) explore({filters});
    else explorePeriod([from, to]);
  };
  return keyed(`subject=${subject.name}`, button('link subject', show, lane ? `${lane.service} ${lane.label}` : subject.name));
}

/** @param {number} row */
export function addressOfRow(row) {
  const place = rowsOfTrace(traceOf(row)).indexOf(row);
  return place ? `${traceOf(row)}.${place}` : traceOf(row);
}

/** @param {number} row */
export const openRow = (row) => update({open: addressOfRow(row)});

/** @param {number} event */
export const openEvent = (event) => update({open: `event-${event}`});

/** @param {number} event */
export const eventLink = (event, className = 'link') => keyed(`event=${event}`, button(className, () => openEvent(event), shortened(events[event].text)));

/**
 * Shows a piece of evidence, which opens its request or its event.
 * @param {Citation} cited
 */
export function citationElement({text, place, row, event}) {
  const link = row < 0 && event < 0 ? shortened(text) : button('link', () => (row < 0 ? openEvent(event) : openRow(row)), shortened(text));
  return el('div', 'evidence', link, ' ', pathElement(place));
}

/** @param {number} event */
export const eventCitation = (event) => citationElement({...events[event], row: -1, event});

/**
 * Shows only what a finding, an incident or an event is about.
 * @param {Partial<State>} view
 */
export function explore(view) {
  update({...noFilters, zoom: null, open: '', ...view});
  byId('explore').scrollIntoView();
}

/**
 * Selects a period, and zooms to it and the time around.
 * @param {Period} period
 * @param {Filter[]} filters
 */
export function explorePeriod([from, to], filters = []) {
  const margin = Math.max((to - from) / 2, 5e6);
  explore({filters, selection: [from, Math.max(to, from + 1e3)], zoom: around([[from - margin, to + margin]])});
}

/** What an event brings about begins within this time. */
const aftermath = 15e6;

/**
 * Selects the time of an event, and of what followed.
 * @param {LogEvent} event
 */
export const exploreEvent = ({period: [from, to]}) => explorePeriod([from - 1e6, to + aftermath]);
