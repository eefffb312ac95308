// The dialog that shows what the address says is open: a request, an event, or why there is neither.
import {data, describeTime, events, lanes, rows, rowsOfTrace, stamp, valueOf} from './data.js';
import {button, byId, definitions, el} from './dom.js';
import {counted, duration, number} from './format.js';
import {exploreEvent, openRow, pathElement, shortened} from './names.js';
import {quotedLines, traceLink} from './quotes.js';
import {requestDetail} from './request.js';
import {state, update, watch} from './state.js';

/**
 * Returns what is open. A trace ID can be cut short, or be written as an audit-id.
 * @returns {{row?: number, event?: LogEvent, candidates: number[]}}
 */
export function whatIsOpen() {
  const [id, place] = state.open.trim().toLowerCase().split('.');
  if (id.startsWith('event-')) return {event: events[Number(id.slice('event-'.length))], candidates: []};
  const digits = id.replaceAll('-', '');
  const candidates = rowsOfTrace(digits);
  if (!candidates.length) return {event: events.find(({trace}) => digits && trace.startsWith(digits)), candidates};
  return {row: candidates.length === 1 || digits.length === 32 ? candidates[Number(place ?? 0)] : undefined, candidates};
}

/**
 * @param {LogEvent} event
 * @returns {{title: Child[], body: Child[]}}
 */
function eventDetail(event) {
  const facts = definitions([
    ['When', `${describeTime(event.period)} UTC `, button('link when', () => exploreEvent(event), 'Show this time')],
    ['Process', lanes[event.lane]?.id ?? ''],
    ['Lines', event.count > 1 ? `${number(event.count)}, of which this is the first` : ''],
    ['Log', pathElement(event.place)],
    ['Trace', ...traceLink(event.trace)],
  ]);
  return {title: [shortened(event.text)], body: [facts, quotedLines(event.quotes, [], event.place)]};
}

/**
 * @param {number[]} candidates
 * @returns {{title: Child[], body: Child[]}}
 */
function notFound(candidates) {
  const mostCandidates = 20;
  if (!candidates.length) {
    const held = rows.start.length < data.requests ? 'the slowest requests' : 'slow requests';
    return {
      title: ['No such request in this page'],
      body: [el('p', '', 'Nothing here has the ID ', el('code', '', state.open), `. The page holds only ${held}; `,
        el('code', '', 'log2span show --trace ID'), ' finds any that the logs have.')],
    };
  }
  const links = candidates.slice(0, mostCandidates).map((row) => el('p', '',
    button('link', () => openRow(row), `${stamp(rows.start[row])} ${duration(rows.duration[row])} ${valueOf(row, 'operation')}`)));
  return {title: [`${counted(candidates.length, 'request')} have an ID that begins with ${state.open}`], body: links};
}

/**
 * Closes a dialog on a click outside it. The second click of the double click that opened it does nothing.
 * @param {HTMLDialogElement} dialog
 */
export function closeOnBackdrop(dialog) {
  let pressed = {outside: false, first: false};
  dialog.addEventListener('mousedown', (event) => {
    const {left, right, top, bottom} = dialog.getBoundingClientRect();
    const outside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
    pressed = {outside, first: pressed.first || event.detail === 1};
    if (!pressed.first) event.preventDefault();
  });
  dialog.addEventListener('click', (event) => {
    if (event.detail > 1 && !pressed.first) event.stopPropagation();
    else if (event.target === dialog && pressed.outside) dialog.close();
  }, {capture: true});
  dialog.addEventListener('close', () => {
    pressed = {outside: false, first: false};
  });
}

export function setUpDetail() {
  const dialog = /** @type {HTMLDialogElement} */ (byId('detail'));
  byId('close').addEventListener('click', () => dialog.close());
  dialog.addEventListener('close', () => dialog.open || update({open: ''}));
  closeOnBackdrop(dialog);
  watch((s) => s.open, () => {
    if (!state.open) {
      dialog.close();
      return;
    }
    const {row, event, candidates} = whatIsOpen();
    const {title, body} = row !== undefined ? requestDetail(row) : event ? eventDetail(event) : notFound(candidates);
    byId('detail-title').replaceChildren(...title);
    byId('detail-body').replaceChildren(...body);
    byId('copy-request').hidden = row === undefined && !event;
    dialog.showModal();
    dialog.scrollTop = 0;
    (document.getElementById('spans')?.querySelector('button') ?? byId('close')).focus({preventScroll: true});
  });
}
