// Which rows pass the filters, and what they add up to. These loops run over every row at each change.
import {data, firstOf, keyOf, lanes, partSize, rowCount, rows, termOf, termValues} from './data.js';
import {hasAny, searched} from './search.js';
import {state} from './state.js';

const everyRow = Array.from({length: rowCount}, (_, row) => row);

/**
 * @param {Filter[]} filters
 * @param {number[]} some
 */
export function rowsWith(filters, some = everyRow) {
  let left = some;
  for (const [key, value] of filters) {
    const wanted = new Uint8Array(termValues.length);
    wanted[termOf(key, value)] = 1;
    left = left.filter((row) => hasAny(rows.tags, rows.tagEnds, row, wanted));
  }
  return left;
}

/**
 * Returns those of some rows that have any tag of a key.
 * @param {string} key
 * @param {number[]} some
 */
export function rowsWithKey(key, some) {
  const wanted = new Uint8Array(termValues.length);
  for (const total of totalsOf(some)) wanted[total.tag] = Number(total.key === key);
  const found = some.filter((row) => hasAny(rows.tags, rows.tagEnds, row, wanted));
  return found.length === some.length ? some : found;
}

const matchingRows = () => searched(rowsWith(state.filters, state.failed ? rows.failed : everyRow), state.search);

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
 * Returns, for each lane, the durations that its process logged of some rows, in order. Of several for one row it takes the longest.
 * @param {number[]} some
 */
function ownDurations(some) {
  /** @type {number[][]} */
  const byLane = lanes.map(() => []);
  const {parts, partEnds} = rows;
  for (const row of some) {
    byLane[rows.lane[row]]?.push(rows.duration[row]);
    for (let i = firstOf(partEnds, row), last = -1; i < partEnds[row]; last = parts[i], i += partSize) {
      if (parts[i] !== last) byLane[parts[i]].push(parts[i + 2]);
    }
  }
  return byLane.map((durations) => Float64Array.from(durations).sort());
}

const slotOfLane = lanes.map((lane) => summed.indexOf(termOf('process', lane.id), 1));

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
  // Without parts, every request is its process's own.
  (rows.parts.length ? ownDurations(some) : []).forEach((own, lane) => {
    const slot = slotOfLane[lane];
    if (own.length) [p50[slot], p99[slot], max[slot]] = [50, 99, 100].map((p) => own[Math.ceil((own.length * p) / 100) - 1]);
  });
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

/**
 * Returns how many requests of the page have a tag. A large page can hold fewer than a finding or an incident counts.
 * @param {string} key
 * @param {string} value
 */
export const countOf = (key, value) => totalsOf(everyRow).find((total) => total.key === key && total.value === value)?.requests ?? 0;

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
