// The selection: who and what is in it, and then what sets it apart.
import {comparisons, sumOver} from './compare.js';
import {data, describePeriod, failedRows, stamp} from './data.js';
import {byId, el, meter, refill} from './dom.js';
import {counted, duration, number, percent, rate} from './format.js';
import {filterLink} from './names.js';
import {result} from './query.js';
import {filtersOf, state, watch} from './state.js';
import {countLink} from './totals.js';
import {stepsIn} from './traffic.js';

/** @typedef {import('./compare.js').Comparison} Comparison */

/** How many names of one key are shown, and how many keys of one comparison. */
const perKey = 3;
const mostKeys = 4;

/**
 * Says how much traffic there was. The logs are counted in steps, which the selection seldom fits.
 * @param {Traffic} traffic
 * @param {Period} selection
 */
function trafficIn(traffic, selection) {
  const steps = stepsIn(traffic, selection);
  const [count, length] = [sumOver(traffic.count, steps), steps.length * traffic.step];
  if (!steps.length) return '';
  const [failed, rejected] = [sumOver(traffic.failed, steps), sumOver(traffic.rejected, steps)];
  const p99 = Math.max(...steps.map((i) => traffic.p99[i]));
  const facts = [
    `${rate(count, length)}${traffic.covered > length + traffic.step ? ` against ${rate(traffic.requests - count, traffic.covered - length)} at other times` : ''}`,
    p99 ? `p99 up to ${duration(p99)}` : '', failed ? `${number(failed)} failed` : '', rejected ? `${number(rejected)} rejected` : '',
  ];
  return `With the fast ones, ${counted(count, 'request')} ended from ${stamp(traffic.start + steps[0] * traffic.step).slice(11, 19)} on, within ${duration(length)}: ${facts.filter(Boolean).join(', ')}.`;
}

/** Returns the commonest names among the selected requests. */
function contents() {
  const {shown, totals} = result();
  return ['client', 'operation', 'cause', 'process'].map((key) => {
    const names = totals.filter((total) => total.key === key).sort((a, b) => b.requests - a.requests).slice(0, perKey);
    return names.length ? el('div', '', el('h5', '', key), ...names.map(({value, requests}) =>
      el('div', 'difference', filterLink(key, value), countLink(key, value, requests), el('span', 'inside', meter(requests / shown.length))))) : '';
  });
}

/**
 * Returns the commonest names among all requests of some steps, for a selection that has no slow one.
 * @param {Traffic} traffic
 * @param {number[]} steps
 */
function trafficContents(traffic, steps) {
  const all = sumOver(traffic.count, steps);
  return ['client', 'verb', 'resource'].map((key) => {
    const names = (traffic.by[key] ?? []).map(({name, count}) => ({name, share: sumOver(count, steps) / all}))
      .filter(({share}) => share > 0).sort((a, b) => b.share - a.share).slice(0, perKey);
    return names.length ? el('div', '', el('h5', '', key), ...names.map(({name, share}) =>
      el('div', 'difference', filterLink(key, name), el('span', 'soft', percent(share)), el('span', 'inside', meter(share))))) : '';
  });
}

/** @param {Comparison} comparison */
function comparisonElement({title, differences}) {
  const keys = [...new Set(differences.map(({key}) => key))].slice(0, mostKeys);
  const columns = keys.map((key) => el('div', '', el('h5', '', key), ...differences.filter((one) => one.key === key).slice(0, perKey).map(
    ({value, inside, outside}) => el('div', 'difference',
      filterLink(key, value),
      el('span', 'soft', el('b', '', percent(inside)), ` against ${percent(outside)}`),
      el('span', 'inside', meter(inside)),
      el('span', 'outside', meter(outside))))));
  return el('div', 'comparison', el('h4', '', title, keys.length ? '' : ': no name stands out'), el('div', 'columns', ...columns));
}

function drawSelection() {
  const {selection} = state;
  byId('selection').hidden = !selection;
  if (!selection) return;
  const {shown} = result();
  const failed = shown.reduce((sum, row) => sum + Number(failedRows.has(row)), 0);
  const slow = shown.length ? `${counted(shown.length, 'slow request')}${failed ? ` (${number(failed)} failed)` : ''}` : 'no slow request';
  byId('selection-title').textContent = `${describePeriod(selection)}: ${slow}`;
  byId('selection-traffic').textContent = data.traffic ? trafficIn(data.traffic, selection) : '';
  refill(byId('contents'), shown.length || !data.traffic ? contents() : trafficContents(data.traffic, stepsIn(data.traffic, selection)));

  const all = comparisons(selection);
  const limit = data.traffic ? '' : el('p', 'soft', 'These logs do not show fast requests. With an audit log, it is compared with all traffic.');
  refill(byId('differences'), all.length ? [el('h3', '', 'What sets it apart'), ...all.map(comparisonElement), limit] : [limit]);
}

export const setUpSelection = () => watch(filtersOf, drawSelection);
