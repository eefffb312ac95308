// Drawing all requests, fast ones too, above the lanes: their rate by client, and their p99.
import {data, stamp} from './data.js';
import {byId, colored, el, refill} from './dom.js';
import {clamp, duration, number, rate} from './format.js';
import {switchLink} from './names.js';
import {state} from './state.js';

/** @typedef {import('./canvas.js').TimeCanvas} TimeCanvas */

export const rateHeight = data.traffic ? 88 : 0;
/** Some audit logs give no durations. */
export const latencyHeight = data.traffic?.timed ? 48 : 0;
/** The top of a chart is for its scale. */
const scaleRoom = 16;
/** How many clients get a colour. The style sheet has as many. */
const mostClients = 5;

/**
 * Returns the names that the chart tells apart: the one that is filtered by, or else the largest clients.
 * @param {Traffic} traffic
 */
function stackedNames(traffic) {
  const clients = (traffic.by.client ?? []).slice(0, mostClients).map((series, i) => ({key: 'client', series, color: `--t${i}`}));
  for (const [key, value] of state.filters) {
    const series = traffic.by[key]?.find(({name}) => name === value);
    if (series) return [clients.find((client) => client.series === series) ?? {key, series, color: '--t0'}];
  }
  return clients;
}

/**
 * Returns the steps that touch a period.
 * @param {Traffic} traffic
 * @param {Period} period
 */
export function stepsIn({start, step, count}, [from, to]) {
  const [first, end] = [Math.floor((from - start) / step), Math.ceil((to - start) / step)].map((i) => clamp(i, 0, count.length));
  return Array.from({length: end - first}, (_, i) => first + i);
}

/**
 * Adds to the path a line with one level for each step.
 * @param {TimeCanvas} c
 * @param {Traffic} traffic
 * @param {number[]} steps
 * @param {(step: number) => number} yOf gives NaN for a gap
 */
function traceSteps(c, {start, step}, steps, yOf) {
  for (const i of steps) {
    const [left, right, y] = [c.xOf(start + i * step), c.xOf(start + (i + 1) * step), yOf(i)];
    if (i === steps[0] || Number.isNaN(yOf(i - 1))) c.ctx.moveTo(left, y);
    else c.ctx.lineTo(left, y);
    c.ctx.lineTo(right, y);
  }
}

/**
 * @param {TimeCanvas} c
 * @param {Traffic} traffic
 * @param {number[]} steps
 * @param {(step: number) => number} yOf
 * @param {string} color
 */
function strokeSteps(c, traffic, steps, yOf, color) {
  c.ctx.beginPath();
  traceSteps(c, traffic, steps, yOf);
  Object.assign(c.ctx, {strokeStyle: c.color(color), lineWidth: 1.5});
  c.ctx.stroke();
}

/**
 * @param {TimeCanvas} c
 * @param {Traffic} traffic
 * @param {number[]} steps
 * @param {number} top
 */
function drawRate(c, traffic, steps, top) {
  const foot = top + rateHeight - 1;
  const peak = Math.max(1, ...steps.map((i) => traffic.count[i]));
  /** @param {number} count */
  const yOf = (count) => foot - (count / peak) * (rateHeight - scaleRoom);
  // Each area is painted over the higher one before it.
  const names = stackedNames(traffic);
  const areas = names.map(({color}, n) => ({color, count: (/** @type {number} */ i) => names.slice(0, n + 1).reduce((sum, {series}) => sum + series.count[i], 0)}));
  for (const {color, count} of [{color: '--others', count: (/** @type {number} */ i) => traffic.count[i]}, ...areas.reverse()]) {
    c.ctx.beginPath();
    traceSteps(c, traffic, steps, (i) => yOf(count(i)));
    c.ctx.lineTo(c.xOf(traffic.start + (steps[steps.length - 1] + 1) * traffic.step), foot);
    c.ctx.lineTo(c.xOf(traffic.start + steps[0] * traffic.step), foot);
    c.ctx.fillStyle = c.color(color);
    c.ctx.fill();
  }
  /** @param {number} i */
  const refused = (i) => traffic.failed[i] + traffic.rejected[i];
  if (steps.some(refused)) c.marks.add('refused');
  strokeSteps(c, traffic, steps, (i) => (refused(i) ? yOf(refused(i)) : NaN), '--bad');
  c.label(`up to ${rate(peak, traffic.step)}`, [0, c.width], top + 12, '--soft');
}

/**
 * @param {TimeCanvas} c
 * @param {Traffic} traffic
 * @param {number[]} steps
 * @param {number} top
 */
function drawLatency(c, traffic, steps, top) {
  const known = steps.map((i) => traffic.p99[i]).filter(Boolean);
  if (!known.length) return;
  // The scale is logarithmic, and spans at least a factor of ten, so that noise stays small.
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const factor = Math.max(most / least, 10);
  /** @param {number} i */
  const yOf = (i) => (traffic.p99[i] ? top + latencyHeight - 4 - (Math.log(traffic.p99[i] / least) / Math.log(factor)) * (latencyHeight - scaleRoom - 4) : NaN);
  strokeSteps(c, traffic, steps, yOf, '--text');
  c.label(`${duration(least)} to ${duration(most)}`, [0, c.width], top + 12, '--soft');
}

/**
 * @param {TimeCanvas} c
 * @param {number} top
 */
export function drawTraffic(c, top) {
  const {traffic} = data;
  if (!traffic) return;
  const steps = stepsIn(traffic, c.period);
  if (steps.length) drawRate(c, traffic, steps, top);
  else c.label('no audit or httplog line', c.area('unknown', c.period, top, rateHeight + latencyHeight), top + rateHeight / 2, '--soft');
  if (latencyHeight) drawLatency(c, traffic, steps, top + rateHeight);
  for (const foot of [top + rateHeight, top + rateHeight + latencyHeight]) c.band(c.period, foot - 1, 1, '--line');
  const names = stackedNames(traffic).map(({key, series, color}) => {
    const link = switchLink(key, series.name, 'link quiet part');
    link.prepend(colored(el('span', 'swatch'), color));
    return link;
  });
  refill(byId('clients'), steps.length ? [...names, el('span', 'part', colored(el('span', 'swatch'), '--others'), 'others')] : []);
}

/**
 * Says what the charts show at a time, or returns ''.
 * @param {number} time
 */
export function trafficAt(time) {
  const {traffic} = data;
  const i = traffic ? Math.floor((time - traffic.start) / traffic.step) : -1;
  if (!traffic?.count[i]) return '';
  const [largest] = stackedNames(traffic).map(({series}) => series).sort((a, b) => b.count[i] - a.count[i]);
  return [
    `${stamp(traffic.start + i * traffic.step).slice(11, 19)} for ${duration(traffic.step)}: ${rate(traffic.count[i], traffic.step)}`,
    largest?.count[i] ? `${largest.name} ${rate(largest.count[i], traffic.step)}` : '',
    traffic.p99[i] ? `p99 ${duration(traffic.p99[i])}` : '',
    traffic.failed[i] ? `${number(traffic.failed[i])} failed` : '',
    traffic.rejected[i] ? `${number(traffic.rejected[i])} rejected` : '',
  ].filter(Boolean).join(' · ');
}
