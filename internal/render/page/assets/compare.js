// What sets a selection apart. Slow requests are compared with all other requests where the logs count those,
// since a fault that repeats makes the other slow requests look just the same.
import {data} from './data.js';
import {counted} from './format.js';
import {result, rowsWithKey, totalsOf} from './query.js';
import {state} from './state.js';
import {stepsIn} from './traffic.js';

/** @typedef {{key: string, value: string, inside: number, outside: number}} Difference */
/** @typedef {{title: string, differences: Difference[]}} Comparison */

/** A difference is shown from this much more of the selection than of the rest, and from that many standard errors. */
const leastDifference = 0.05;
const leastErrors = 2;

/**
 * Returns the names that more of some requests have than of the others, the most striking first.
 * @param {{key: string, value: string, some: number, all: number}[]} names each with how many of some, and of all, have it
 * @param {number} some
 * @param {number} all
 * @returns {Difference[]}
 */
function differences(names, some, all) {
  const others = all - some;
  return names
    .filter((name) => others > 0 && name.some >= Math.min(2, some) && name.all >= name.some)
    .map((name) => ({...name, inside: name.some / some, outside: (name.all - name.some) / others, share: name.all / all}))
    .filter(({inside, outside, share}) => {
      const error = Math.sqrt(share * (1 - share) * (1 / some + 1 / others));
      return inside - outside >= Math.max(leastDifference, leastErrors * error);
    })
    .sort((a, b) => b.inside - b.outside - (a.inside - a.outside));
}

/**
 * Leaves out the keys that are filtered by, whose names all selected requests have for that reason alone.
 * @param {Total[]} totals
 */
const unfiltered = (totals) => totals.filter((total) => !state.filters.some(([key]) => key === total.key));

/** How many of all requests have each name, by its key. */
const allCounts = new Map(data.top.map(({key, rows}) => [key, new Map(rows.map(({name, count}) => [name, count]))]));

/**
 * Only a request with a status is among those that the traffic counts.
 * @param {Traffic} traffic
 * @returns {Comparison[]}
 */
function withAllRequests(traffic) {
  const some = rowsWithKey('status', result().shown);
  const names = unfiltered(totalsOf(some)).map(({key, value, requests}) => ({key, value, some: requests, all: allCounts.get(key)?.get(value) ?? 0}));
  const title = `Its ${counted(some.length, 'slow API request')}, against all ${counted(traffic.requests - some.length, 'other request')}`;
  return some.length && traffic.requests > some.length ? [{title, differences: differences(names, some.length, traffic.requests)}] : [];
}

/**
 * @param {number[]} counts by step
 * @param {number[]} steps
 */
export const sumOver = (counts, steps = [...counts.keys()]) => steps.reduce((sum, i) => sum + counts[i], 0);

/**
 * @param {Traffic} traffic
 * @param {Period} selection
 * @returns {Comparison[]}
 */
function withOtherTimes(traffic, selection) {
  const steps = stepsIn(traffic, selection);
  const some = sumOver(traffic.count, steps);
  const names = Object.entries(traffic.by).flatMap(([key, all]) =>
    (all ?? []).map(({name, count}) => ({key, value: name, some: sumOver(count, steps), all: sumOver(count)})));
  const title = `All its traffic, against the ${counted(traffic.requests - some, 'request')} at other times`;
  return some && traffic.requests > some ? [{title, differences: differences(names, some, traffic.requests)}] : [];
}

/**
 * @param {boolean} hasAll is true if the names that all requests have are compared with those
 * @returns {Comparison[]}
 */
function withSlowRequests(hasAll) {
  const {matching, shown, totals} = result();
  const overall = new Map(totalsOf(matching).map((total) => [total.tag, total.requests]));
  const names = unfiltered(totals).filter(({key}) => (hasAll ? ['process', 'cause', 'step', 'webhook'].includes(key) : !['incident', 'verb'].includes(key)))
    .map(({tag, key, value, requests}) => ({key, value, some: requests, all: overall.get(tag) ?? 0}));
  const title = `Its ${counted(shown.length, 'slow request')}, against the ${counted(matching.length - shown.length, 'other slow one')}`;
  return shown.length && matching.length > shown.length ? [{title, differences: differences(names, shown.length, matching.length)}] : [];
}

/**
 * Returns the comparisons in which a name stands out or, if there is none, all that the logs allow.
 * @param {Period} selection
 */
export function comparisons(selection) {
  const all = data.traffic ? withAllRequests(data.traffic) : [];
  const made = [...all, ...data.traffic ? withOtherTimes(data.traffic, selection) : [], ...withSlowRequests(all.length > 0)];
  const telling = made.filter((one) => one.differences.length);
  return telling.length ? telling : made;
}
