// Which rows pass the filters, and what they add up to. These loops run over every row at each change.
import {data, failedRows, firstOf, keyOf, rowCount, rows, termOf, termValues} from './data.js';
import {state} from './state.js';

/** @param {string} cause */
export const causeLabel = (cause) => data.causes.find(([name]) => name === cause)?.[1] ?? cause;

const lowerValues = termValues.map((value, term) => (keyOf(term) === 'cause' ? `${value} ${causeLabel(value)}` : value).toLowerCase());

/**
 * @param {number[]} list
 * @param {number[]} ends
 * @param {number} row
 * @param {Uint8Array} wanted by term
 */
function hasAny(list, ends, row, wanted) {
  for (let i = firstOf(ends, row); i < ends[row]; i++) {
    if (wanted[list[i]]) return true;
  }
  return false;
}

/**
 * Returns the rows that hold a word anywhere. An audit-id finds the trace ID that was made from it.
 * @param {number[]} candidates
 * @param {string} word
 */
function withWord(candidates, word) {
  const wanted = new Uint8Array(lowerValues.length);
  for (let term = 0; term < wanted.length; term++) wanted[term] = Number(lowerValues[term].includes(word));
  const hex = word.replaceAll('-', '');
  return candidates.filter((row) => hasAny(rows.tags, rows.tagEnds, row, wanted) || hasAny(rows.terms, rows.termEnds, row, wanted) ||
    (hex.length >= 6 && rows.ids.startsWith(hex, row * 32)));
}

const everyRow = Array.from({length: rowCount}, (_, row) => row);

function matchingRows() {
  let matching = state.failed ? everyRow.filter((row) => failedRows.has(row)) : everyRow;
  for (const [key, value] of Object.entries(state.filters)) {
    const wanted = new Uint8Array(termValues.length);
    wanted[termOf(key, value)] = 1;
    matching = matching.filter((row) => hasAny(rows.tags, rows.tagEnds, row, wanted));
  }
  for (const word of state.search.toLowerCase().split(/\s+/)) {
    if (word) matching = withWord(matching, word);
  }
  return matching;
}

/** The tags that are added up. Objects are too many, and share the first place. */
const summed = [-1];
/** The place in that of each item of rows.tags. */
const slots = new Int32Array(rows.tags.length);
{
  const slotOfTag = new Int32Array(termValues.length);
  const objectKey = data.keys.indexOf('object');
  for (let i = 0; i < slots.length; i++) {
    const tag = rows.tags[i];
    if (!slotOfTag[tag] && data.termKeys[tag] !== objectKey) slotOfTag[tag] = summed.push(tag) - 1;
    slots[i] = slotOfTag[tag];
  }
}

/**
 * Adds up rows by each of their tags.
 * @param {number[]} some the slowest first
 */
function addUp(some) {
  const {tagEnds, tagTimes, slow, duration} = rows;
  const counts = new Int32Array(summed.length);
  const times = new Float64Array(summed.length);
  for (const row of some) {
    for (let i = firstOf(tagEnds, row); i < tagEnds[row]; i++) {
      counts[slots[i]]++;
      times[slots[i]] += tagTimes[i] || slow[row];
    }
  }
  // The count that is left is a row's rank among those with the tag.
  const left = counts.slice();
  const [p50, p99, max] = [0, 0, 0].map(() => new Float64Array(summed.length));
  for (const row of some) {
    for (let i = firstOf(tagEnds, row); i < tagEnds[row]; i++) {
      const slot = slots[i];
      const rank = left[slot]--;
      if (rank === counts[slot]) max[slot] = duration[row];
      if (100 * rank >= 99 * counts[slot]) p99[slot] = duration[row];
      if (2 * rank >= counts[slot]) p50[slot] = duration[row];
    }
  }
  return summed
    .map((tag, slot) => ({tag, key: keyOf(tag), value: termValues[tag], requests: counts[slot], slow: times[slot], p50: p50[slot], p99: p99[slot], max: max[slot]}))
    .filter(({tag, requests}) => tag >= 0 && requests > 0)
    .sort((a, b) => b.slow - a.slow);
}

/** @type {WeakMap<number[], Total[]>} */
const knownTotals = new WeakMap();

/** @param {number[]} some the slowest first */
export function totalsOf(some) {
  const totals = knownTotals.get(some) ?? addUp(some);
  knownTotals.set(some, totals);
  return totals;
}

let latest = {filters: '', selection: '', matching: everyRow, shown: everyRow};

/**
 * Returns what passes the filters now. Rows that have not changed are the same array as before.
 * @returns {Result}
 */
export function result() {
  const filters = JSON.stringify([state.filters, state.search, state.failed]);
  const selection = String(state.selection);
  if (latest.filters !== filters) {
    const matching = matchingRows();
    latest = {filters, selection: '', matching: matching.length === rowCount ? everyRow : matching, shown: []};
  }
  if (latest.selection !== selection) {
    const [from, to] = state.selection ?? [0, 0];
    const {matching} = latest;
    const {start, duration} = rows;
    const shown = state.selection ? matching.filter((row) => start[row] <= to && start[row] + duration[row] >= from) : matching;
    latest = {filters, selection, matching, shown};
  }
  return {...latest, totals: totalsOf(latest.shown)};
}
