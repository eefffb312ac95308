// What sets the selected requests apart from the rest.
import {byId, el, meter, refill} from './dom.js';
import {counted, percent} from './format.js';
import {filterLink} from './names.js';
import {result, totalsOf} from './query.js';
import {filtersOf, state, watch} from './state.js';

/** A difference is shown from this much more of the selection than of the rest, and from that many standard errors. */
const leastDifference = 0.05;
const leastErrors = 2;
const perKey = 3;

/** Returns the values that more of the selected requests have than of the others, the most striking first. */
export function differences() {
  const {matching, shown, totals} = result();
  const others = matching.length - shown.length;
  if (!state.selection || !others) return [];
  const overall = new Map(totalsOf(matching).map((total) => [total.tag, total.requests]));
  return totals
    .map(({tag, key, value, requests}) => ({key, value, inside: requests / shown.length, outside: ((overall.get(tag) ?? 0) - requests) / others, requests}))
    .filter(({inside, outside, requests}) => {
      const share = (requests + outside * others) / matching.length;
      const error = Math.sqrt(share * (1 - share) * (1 / shown.length + 1 / others));
      return inside - outside >= Math.max(leastDifference, leastErrors * error) && requests >= Math.min(2, shown.length);
    })
    .sort((a, b) => b.inside - b.outside - (a.inside - a.outside));
}

function drawSelection() {
  const {matching, shown} = result();
  const found = differences();
  const others = matching.length - shown.length;
  let heading = `What sets these ${counted(shown.length, 'request')} apart from the other ${counted(others, 'request')}`;
  if (!shown.length) heading = 'No slow request overlaps the selection.';
  else if (!others) heading = 'The selection has every request, so there is no rest to compare it with.';
  else if (!found.length) heading = `Nothing sets these ${counted(shown.length, 'request')} apart from the rest.`;
  byId('selection').hidden = !state.selection;
  byId('selection-title').textContent = heading;

  const keys = [...new Set(found.map(({key}) => key))];
  refill(byId('differences'), keys.map((key) => el('div', '', el('h4', '', key), ...found.filter((one) => one.key === key).slice(0, perKey).map(
    ({value, inside, outside}) => el('div', 'difference',
      filterLink(key, value),
      el('span', 'soft', el('b', '', percent(inside)), ` against ${percent(outside)}`),
      el('span', 'inside', meter(inside)),
      el('span', 'outside', meter(outside)))))));
}

export const setUpSelection = () => watch(filtersOf, drawSelection);
