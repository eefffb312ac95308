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
for (const object of [data, data.rows, ...data.lanes ?? []]) {
  for (const [key, value] of Object.entries(object)) {
    if (value === null) Object.assign(object, {[key]: []});
  }
}

export const {report, rows, lanes, termValues} = data;
export const rowCount = rows.start.length;
export const failedRows = new Set(rows.failed);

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
 * Returns the rows of a trace. A client can use an audit-id more than once.
 * @param {string} trace
 */
export function rowsOfTrace(trace) {
  const found = [];
  for (let at = trace.length === 32 ? rows.ids.indexOf(trace) : -1; at >= 0; at = rows.ids.indexOf(trace, at + 1)) {
    if (at % 32 === 0) found.push(at / 32);
  }
  return found;
}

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
    const [gap, etcd, failed, estimated, layer] = [1, 2, 4, 8, 16].map((bit) => (flags & bit) !== 0);
    next += count;
    spans.push({
      name: termValues[name], depth: flags >> 5, start, length, bounds: estimated ? [least, most] : null, gap, etcd, failed, layer,
      attributes: attributes.map((term) => [keyOf(term), termValues[term]]),
    });
  }
  return spans;
}

/**
 * Returns "2026-04-28 06:53:16.346", in UTC.
 * @param {number} time
 */
export const stamp = (time) => new Date(data.origin + time / 1e3).toISOString().replace('T', ' ').slice(0, -1);

/** @param {string} text in RFC 3339 */
export const timeOf = (text) => (Date.parse(text) - data.origin) * 1e3;

/**
 * Returns the period of a finding or an incident. Reading a time cuts it to milliseconds.
 * @param {{start: string, end: string}} thing
 * @returns {Period}
 */
export const periodOf = ({start, end}) => [timeOf(start), timeOf(end) + 1e3];

/** @param {Period} period */
export function describePeriod([from, to]) {
  const digits = to - from < 5e6 ? 23 : 19;
  const [first, last] = [stamp(from), stamp(to)];
  return `${first.slice(0, digits)} to ${last.slice(first.slice(0, 10) === last.slice(0, 10) ? 11 : 0, digits)}`;
}

/** @param {{file: string, line: number}} place */
export const shortPlace = ({file, line}) => `${file.startsWith(data.folder) ? file.slice(data.folder.length) : file}:${line}`;
