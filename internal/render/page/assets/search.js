// Search. People paste from a log, so a word can be a field, a trace's number, a key of etcd's or a time.
import {causeLabel, data, events, firstOf, keyOf, rows, termValues, valueOf} from './data.js';

/** @typedef {(row: number) => boolean} RowTest */

/**
 * Returns text as it is compared. Quotes go, so that JSON's "verb":"get" is klog's verb:get.
 * @param {string} text
 */
const plain = (text) => (text.includes('"') ? text.replace(/\\?"/g, '') : text).toLowerCase();

/** @param {Quote[]} quotes */
const quotedText = (quotes) => plain(quotes.flatMap(({lines}) => lines.map((line) => line.Text)).join('\n'));

/** @type {{values: string[], lines: Map<number, string>} | undefined} */
let searchable;

/** Returns the text of each term, and of each row's lines. It is made when the first search begins. */
export function allText() {
  searchable ??= {
    values: termValues.map((value, term) => plain(keyOf(term) === 'cause' ? `${value} ${causeLabel(value)}` : value)),
    lines: new Map(Object.entries(data.quotes).map(([row, quotes]) => [Number(row), quotedText(quotes ?? [])])),
  };
  return searchable;
}

/**
 * @param {number[]} list
 * @param {number[]} ends
 * @param {number} row
 * @param {Uint8Array} wanted by term
 */
export function hasAny(list, ends, row, wanted) {
  for (let i = firstOf(ends, row); i < ends[row]; i++) {
    if (wanted[list[i]]) return true;
  }
  return false;
}

/**
 * @param {(value: string, term: number) => boolean} accepts
 * @returns {RowTest}
 */
function byTerm(accepts) {
  const {values} = allText();
  const wanted = new Uint8Array(values.length);
  for (let term = 0; term < wanted.length; term++) wanted[term] = Number(accepts(values[term], term));
  return (row) => hasAny(rows.tags, rows.tagEnds, row, wanted) || hasAny(rows.terms, rows.termEnds, row, wanted);
}

/**
 * An audit-id finds the trace ID that was made from it.
 * @param {string} word
 * @returns {RowTest | undefined}
 */
function byID(word) {
  const digits = /^(?:(?:audit-?id|trace_?id)[:=])?([0-9a-f-]{6,36})$/.exec(word)?.[1].replaceAll('-', '');
  return digits && digits.length >= 6 ? (row) => rows.ids.startsWith(digits, row * 32) : undefined;
}

/**
 * Trace[938277041], as an apiserver or etcd prints it.
 * @param {string} word
 */
function byNumber(word) {
  const number = /trace\[(\d+)/.exec(word)?.[1];
  return number ? byTerm((value, term) => value === number && keyOf(term) === 'printed number') : undefined;
}

/** The page's keys for those that the logs spell in another way. */
const fieldNames = new Map(Object.entries({
  auditid: 'audit-id', useragent: 'user-agent', requesturi: 'url', uri: 'url', username: 'user', resp: 'code', srcip: 'client',
}));

/**
 * verb:PUT, or verb="PUT".
 * @param {string} word
 */
function byField(word) {
  const [, name, wanted] = /^([a-z][\w.-]*)[:=]([^?]+)/.exec(word) ?? [];
  const key = data.keys.findIndex((one) => one.toLowerCase() === (fieldNames.get(name) ?? name));
  return key < 0 ? undefined : byTerm((value, term) => data.termKeys[term] === key && value.includes(wanted));
}

/**
 * /registry/leases/kube-system/x. An apiserver prints a key without its prefix, and an audit event has only the URL.
 * @param {string} word
 * @returns {RowTest | undefined}
 */
function byStorageKey(word) {
  const key = /(?:^|[:=])\/(?:registry|kubernetes\.io|openshift\.io)(\/.+)/.exec(word)?.[1];
  if (!key) return undefined;
  const prefixKey = data.keys.indexOf('prefix');
  const folder = key.slice(0, key.lastIndexOf('/'));
  const inKey = byTerm((value, term) => value.startsWith(key) || (data.termKeys[term] === prefixKey && `${value}/`.startsWith(key)));
  const inFolder = byTerm((value, term) => data.termKeys[term] === prefixKey && value === folder);
  return (row) => inKey(row) || (inFolder(row) && valueOf(row, 'object').toLowerCase().includes(key.slice(folder.length)));
}

const dayLength = 864e8;
/** A line is printed a moment after its request has ended. */
const printDelay = 5e3;

/**
 * 11:09, 11:09:19.123 or 2026-12-26T11:09:19Z finds the requests that were running then, and a date those of that day.
 * @param {string} word
 * @returns {RowTest | undefined}
 */
function byTime(word) {
  const [found, date, minute, second, fraction, zone] = /(?:^|[a-z][:=])(\d{4}-\d\d-\d\d)?(?:t?(\d\d:\d\d)(:\d\d)?(\.\d+)?(z|[+-]\d\d:?\d\d)?)?$/.exec(word) ?? [];
  const at = Date.parse(`${date ?? '1970-01-01'}T${minute ?? '00:00'}${second ?? ':00'}${(fraction ?? '').slice(0, 4)}${zone?.toUpperCase() ?? 'Z'}`);
  if (!found || !(date || minute) || Number.isNaN(at)) return undefined;
  const length = fraction ? 1e6 / 10 ** Math.min(fraction.length - 1, 3) : second ? 1e6 : minute ? 60e6 : dayLength;
  const until = (at - data.origin) * 1e3 + length;
  return (row) => {
    const after = until - rows.start[row];
    const since = date ? after : ((after % dayLength) + dayLength) % dayLength;
    return since > 0 && since - length <= rows.duration[row] + (fraction ? printDelay : 0);
  };
}

/**
 * @param {string} word
 * @returns {RowTest}
 */
function byWord(word) {
  const marked = new Uint8Array(rows.start.length);
  for (const [row, text] of allText().lines) marked[row] = Number(text.includes(word));
  for (const row of word === 'failed' ? rows.failed : []) marked[row] = 1;
  const inText = byTerm((value) => value.includes(word));
  const others = [byID(word), byNumber(word), byField(word), byStorageKey(word), byTime(word)].filter((test) => test !== undefined);
  return (row) => marked[row] === 1 || inText(row) || (others.length > 0 && others.some((test) => test(row)));
}

/**
 * Returns the words of a search, without the punctuation that is copied with them.
 * @param {string} text
 */
const wordsOf = (text) => plain(text).split(/[\s,;(){}]+/).map((word) => word.replace(/(\.{3}|…|:)$/, '')).filter(Boolean);

/**
 * Returns those of some rows that hold every word.
 * @param {number[]} some
 * @param {string} text
 */
export function searched(some, text) {
  /** @param {string[]} words */
  const withAll = (words) => words.reduce((left, word) => (left.length ? left.filter(byWord(word)) : left), some);
  // A whole line has much that the page does not hold. The ID in it says which request it is of.
  const id = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|trace\[\d+\]/.exec(plain(text))?.[0];
  const found = withAll(wordsOf(text));
  return found.length || !id ? found : withAll([id]);
}

/**
 * Returns the events that hold every word, each line once.
 * @param {string} text
 */
export function searchedEvents(text) {
  const words = wordsOf(text);
  const places = new Set();
  return [...events.keys()].filter((i) => {
    const all = `${plain(events[i].text)} ${events[i].trace} ${quotedText(events[i].quotes)}`;
    return words.length > 0 && words.every((word) => all.includes(word)) && !places.has(events[i].place) && places.add(events[i].place);
  });
}
