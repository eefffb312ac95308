// The data, and how to read a row of it. Times are microseconds from data.origin.
import {byId} from './dom.js';

/**
 * @param {string} base64 of gzip
 * @returns {Promise<string>}
 */
function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text();
}

const stored = byId('data').textContent ?? '';

/** @type {Data} */
export const data = JSON.parse(stored.startsWith('{') ? stored : await unpack(stored));
for (const object of [data, data.rows, ...data.lanes ?? [], ...data.findings ?? [], ...data.events ?? []]) {
  for (const [key, value] of Object.entries(object)) {
    if (value === null) Object.assign(object, {[key]: []});
  }
}

export const {rows, lanes, events, findings, termValues} = data;
export const rowCount = rows.start.length;
export const failedRows = new Set(rows.failed);

/** How many numbers one of rows.parts has. */
export const partSize = 5;

/** @param {number} term */
export const keyOf = (term) => data.keys[data.termKeys[term]];

/** @param {number} row */
export const traceOf = (row) => rows.ids.slice(row * 32, row * 32 + 32);

/**
 * Returns where a row's part of a list begins.
 * @param {number[]} ends
 * @param {number} row
 */
export const firstOf = (ends, row) => (row ? ends[row - 1] : 0);

/**
 * @param {number} row
 * @param {string} key
 */
export function valuesOf(row, key) {
  const tags = rows.tags.slice(firstOf(rows.tagEnds, row), rows.tagEnds[row]);
  return tags.filter((tag) => keyOf(tag) === key).map((tag) => termValues[tag]);
}

/**
 * @param {number} row
 * @param {string} key
 */
export const valueOf = (row, key) => valuesOf(row, key)[0] ?? '';

/**
 * Returns the number of a term, or -1.
 * @param {string} key
 * @param {string} value
 */
export function termOf(key, value) {
  let term = termValues.indexOf(value);
  while (term >= 0 && keyOf(term) !== key) term = termValues.indexOf(value, term + 1);
  return term;
}

/**
 * Returns the rows whose trace ID begins with some digits. Even a whole one can have several, since a client can use an audit-id again.
 * @param {string} digits
 */
export function rowsOfTrace(digits) {
  const found = [];
  for (let at = digits ? rows.ids.indexOf(digits) : -1; at >= 0; at = rows.ids.indexOf(digits, at + 1)) {
    if (at % 32 === 0 && digits.length <= 32) found.push(at / 32);
  }
  return found;
}

/**
 * Returns the events that are evidence of a row's main cause.
 * @param {number} row
 */
export const eventsOf = (row) => rows.events.slice(firstOf(rows.eventEnds, row), rows.eventEnds[row]);

/** @param {string} cause */
export const causeLabel = (cause) => data.causes.find(([name]) => name === cause)?.[1] ?? cause;

/** @param {number} row */
export const causeOf = (row) => data.causes[rows.cause[row]][0];

/**
 * Returns a row's spans, as row.go has written them.
 * @param {number} row
 */
export function spansOf(row) {
  /** @type {Span[]} */
  const spans = [];
  let next = firstOf(rows.termEnds, row);
  for (let i = firstOf(rows.shapeEnds, row); i < rows.shapeEnds[row]; i += 6) {
    const [flags, count, start, length, least, most] = rows.shapes.slice(i, i + 6);
    const [name, ...attributes] = rows.terms.slice(next, next + count);
    const [gap, etcd, failed, estimated, layer, explanation, cited] = [1, 2, 4, 8, 16, 32, 64].map((bit) => (flags & bit) !== 0);
    next += count;
    spans.push({
      name: termValues[name], depth: flags >> 7, start, length, bounds: estimated ? [least, most] : null,
      gap, etcd, failed, layer, explanation, cited,
      attributes: attributes.map((term) => [keyOf(term), termValues[term]]),
    });
  }
  return spans;
}

/**
 * Returns "2026-04-28 06:53:16.346", in UTC.
 * @param {number} time
 */
export const stamp = (time) => new Date(data.origin + Math.floor(time / 1e3)).toISOString().replace('T', ' ').slice(0, -1);

/** @param {Period} period */
export function describePeriod([from, to]) {
  const digits = to - from < 5e6 ? 23 : 19;
  const [first, last] = [stamp(from), stamp(to)];
  return `${first.slice(0, digits)} to ${last.slice(first.slice(0, 10) === last.slice(0, 10) ? 11 : 0, digits)}`;
}

/**
 * Is describePeriod for what can be an instant.
 * @param {Period} period
 */
export const describeTime = (period) => (period[1] - period[0] >= 1e3 ? describePeriod(period) : stamp(period[0]));

/**
 * @param {Period} a
 * @param {Period} b
 */
export const touches = (a, b) => a[0] <= b[1] && a[1] >= b[0];

/**
 * Returns the least period that holds all, with a margin.
 * @param {Period[]} periods
 * @returns {Period}
 */
export function around(periods) {
  let [from, to] = periods[0] ?? [0, 0];
  for (const [start, end] of periods) [from, to] = [Math.min(from, start), Math.max(to, end)];
  const margin = Math.max((to - from) * 0.06, 1e5);
  return [from - margin, to + margin];
}
