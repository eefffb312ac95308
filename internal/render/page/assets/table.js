// The table of requests. Only the rows in sight exist.
import {causeLabel, causeOf, data, failedRows, firstOf, rowCount, rows, stamp, termValues, valueOf} from './data.js';
import {button, byId, el, refill, tail} from './dom.js';
import {clamp, duration} from './format.js';
import {eventCitation, openRow, switchLink} from './names.js';
import {result} from './query.js';
import {searchedEvents} from './search.js';
import {filtersOf, redraw, sortKeys, state, update, watch} from './state.js';
import {trafficOf} from './top.js';

/** On a narrow screen a row has two lines. The style sheet has the same. */
const narrow = matchMedia('(max-width: 900px)');
const rowHeight = () => (narrow.matches ? 46 : 30);
const headHeight = 30;
const rowsInSight = 12;

/** @type {Record<string, {heading: string, content: (row: number) => Child[]}>} */
const tableColumns = {
  start: {heading: 'Start (UTC)', content: (row) => [el('span', 'year', stamp(rows.start[row]).slice(0, 5)), stamp(rows.start[row]).slice(5)]},
  duration: {heading: 'Duration', content: (row) => [duration(rows.duration[row])]},
  operation: {heading: 'Operation', content: (row) => [failedRows.has(row) ? el('span', 'bad', 'failed ') : '', valueOf(row, 'operation')]},
  object: {heading: 'Object', content: (row) => [tail(valueOf(row, 'object'))]},
  client: {heading: 'Client', content: (row) => [valueOf(row, 'client') && switchLink('client', valueOf(row, 'client'), 'link quiet')]},
  cause: {heading: 'Main cause', content: (row) => [switchLink('cause', causeOf(row), 'link quiet')]},
};

/**
 * Returns each row's value to sort by.
 * @param {string} key
 * @returns {number[] | string[]}
 */
function sortValues(key) {
  if (key === 'start' || key === 'duration') return rows[key];
  if (key === 'cause') {
    const labels = data.causes.map(([name]) => causeLabel(name));
    return rows.cause.map((cause) => labels[cause]);
  }
  const wanted = data.keys.indexOf(key);
  return rows.tagEnds.map((end, row) => {
    for (let i = firstOf(rows.tagEnds, row); i < end; i++) {
      if (data.termKeys[rows.tags[i]] === wanted) return termValues[rows.tags[i]];
    }
    return '';
  });
}

/** @type {Map<string, number[]>} */
const orders = new Map();

/** Returns the rows that are shown, in the table's order. */
function sortedRows() {
  let sorted = result().shown;
  if (state.sort !== 'duration') {
    if (!orders.has(state.sort)) {
      const values = sortValues(state.sort);
      orders.set(state.sort, rows.start.map((_, row) => row).sort((a, b) => Number(values[a] < values[b]) - Number(values[a] > values[b])));
    }
    const shown = new Uint8Array(rowCount);
    for (const row of sorted) shown[row] = 1;
    sorted = orders.get(state.sort)?.filter((row) => shown[row]) ?? [];
  }
  return state.ascending ? sorted.toReversed() : sorted;
}

/** @type {number[]} */
let tableRows = [];
let currentPosition = 0;
/** @type {Map<number, HTMLElement>} */
let rowElements = new Map();

/** @param {number} position */
function rowElement(position) {
  const row = tableRows[position];
  const e = el('div', 'row', ...sortKeys.map((key) => {
    const cell = el('div', '', ...tableColumns[key].content(row));
    cell.setAttribute('role', 'gridcell');
    cell.title = cell.textContent ?? '';
    cell.querySelector('button')?.setAttribute('tabindex', '-1');
    return cell;
  }));
  e.id = `row-${position}`;
  e.style.top = `${position * rowHeight()}px`;
  e.setAttribute('role', 'row');
  e.setAttribute('aria-rowindex', String(position + 2));
  e.addEventListener('click', () => {
    currentPosition = position;
    drawRows();
    openRow(row);
  });
  return e;
}

/** Rows that stay in sight are kept, since a click is lost if its row is replaced under the button. */
function drawRows(scrolled = byId('table').scrollTop) {
  const table = byId('table');
  const first = Math.max(0, Math.floor(scrolled / rowHeight()) - rowsInSight);
  const before = rowElements;
  rowElements = new Map();
  for (let position = first; position < Math.min(first + 3 * rowsInSight + 1, tableRows.length); position++) {
    rowElements.set(position, before.get(position) ?? rowElement(position));
  }
  for (const [position, e] of before) {
    if (!rowElements.has(position)) e.remove();
  }
  let next = null;
  for (const [position, e] of [...rowElements].reverse()) {
    if (!e.isConnected) byId('rows').insertBefore(e, next);
    e.setAttribute('aria-selected', String(position === currentPosition));
    next = e;
  }
  table.setAttribute('aria-activedescendant', `row-${currentPosition}`);
}

/** @param {KeyboardEvent} event */
function onTableKey(event) {
  /** @type {Record<string, number | undefined>} */
  const moves = {ArrowDown: 1, ArrowUp: -1, PageDown: rowsInSight, PageUp: -rowsInSight, Home: -rowCount, End: rowCount, Enter: 0};
  const table = byId('table');
  const by = moves[event.key];
  if (by === undefined || event.target !== table || !tableRows.length) return;
  event.preventDefault();
  currentPosition = clamp(currentPosition + by, 0, tableRows.length - 1);
  table.scrollTop = clamp(table.scrollTop, (currentPosition + 1) * rowHeight() + headHeight - table.clientHeight, currentPosition * rowHeight());
  drawRows();
  rowElements.get(currentPosition)?.scrollIntoView({block: 'nearest'}); // the page may have to move too
  if (event.key === 'Enter') openRow(tableRows[currentPosition]);
}

/** Says that nothing matches, and what there is instead. */
function whyNone() {
  const mostEvents = 10;
  const found = searchedEvents(state.search).slice(0, mostEvents).map(eventCitation);
  const sentences = [rowCount ? 'No slow request matches these filters.' : 'No request was slow.', ...state.filters.map(trafficOf), found.length ? 'These events have the words:' : ''];
  return [el('p', '', sentences.join(' ')), ...found];
}

export function setUpTable() {
  const table = byId('table');
  const headings = sortKeys.map((key) => {
    const sort = () => update({sort: key, ascending: state.sort === key ? !state.ascending : key !== 'duration'});
    const heading = el('div', '', button('', sort, tableColumns[key].heading));
    heading.setAttribute('role', 'columnheader');
    return heading;
  });
  byId('head').append(...headings);
  table.addEventListener('scroll', () => drawRows());
  table.addEventListener('keydown', onTableKey);
  narrow.addEventListener('change', redraw);

  watch((s) => [filtersOf(s), s.sort, s.ascending, narrow.matches], () => {
    table.scrollTop = 0;
    const direction = state.ascending ? 'ascending' : 'descending';
    sortKeys.forEach((key, i) => headings[i].setAttribute('aria-sort', key === state.sort ? direction : 'none'));
    tableRows = sortedRows();
    currentPosition = 0;
    rowElements.clear();
    table.setAttribute('aria-rowcount', String(tableRows.length + 1));
    refill(byId('rows'), []);
    byId('rows').style.height = `${tableRows.length * rowHeight()}px`;
    byId('none').hidden = tableRows.length > 0;
    if (!tableRows.length) refill(byId('none'), whyNone());
    drawRows(0);
  });
}
