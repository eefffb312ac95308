// Drawing the lanes: what each log covers, who led, the outages, and what happened.
import {colorOf} from './colors.js';
import {data, events, findings, lanes, stamp} from './data.js';
import {duration} from './format.js';
import {explorePeriod, openEvent, shortened} from './names.js';

/** @typedef {import('./canvas.js').TimeCanvas} TimeCanvas */

export const laneHeight = lanes.length > 8 ? 44 : 56;
/** The top of a lane is for its events, and its foot for the leader's stripe. */
export const eventRoom = 15;
export const stripeRoom = 4;

const banded = findings.filter((f) => f.bands.length);
const bandHeight = 20;
/** Above the lanes, each finding whose failure the logs show has a row of bands. */
export const bandsHeight = banded.length * bandHeight;

/** @type {Record<string, string | undefined>} */
const eventLabels = {
  'member-started': 'starts', 'apiserver-started': 'starts', 'member-stopped': 'stops', 'apiserver-stopped': 'stops',
  'member-unreachable': '', 'member-reachable': 'back', 'leader-changed': 'becomes leader',
};

/**
 * Returns the parts of a period that none of the others covers.
 * @param {Period} period
 * @param {Period[]} others
 */
function without([from, to], others) {
  /** @type {Period[]} */
  const gaps = [];
  let reached = from;
  for (const [start, end] of [...others.toSorted((a, b) => a[0] - b[0]), [to, to]]) {
    if (Math.min(start, to) > reached) gaps.push([reached, Math.min(start, to)]);
    reached = Math.max(reached, end);
  }
  return gaps;
}

/**
 * @param {TimeCanvas} c
 * @param {number} first the top of the first lane
 */
export function drawLanes(c, first) {
  lanes.forEach((lane, i) => {
    const top = first + i * laneHeight;
    const middle = top + laneHeight / 2 + 8;
    for (const gap of without(c.period, [...lane.covered, ...lane.away])) {
      c.label(lane.covered.length ? 'no log' : 'no log that shows requests', c.area('unknown', gap, top, laneHeight), middle, '--soft');
    }
    for (const away of lane.away) {
      const text = away[1] <= data.logged[1] + 1e6 ? `away ${duration(away[1] - away[0])}` : 'away';
      c.label(text, c.area('away', away, top, laneHeight), middle, '--bad');
    }
    for (const led of lane.led.flatMap((period) => without(period, lane.away))) c.area('leader', led, top + laneHeight - stripeRoom, stripeRoom - 1);
    c.band(c.period, top + laneHeight - 1, 1, '--line');
  });
}

/**
 * Draws each failure as a band in a row of its own. That of an outage goes on, paler, down to the foot.
 * @param {TimeCanvas} c
 * @param {number} foot
 */
export function drawBands(c, foot) {
  banded.forEach((f, i) => {
    const top = i * bandHeight;
    for (const period of f.bands) {
      const text = `${f.outage ? 'outage: ' : ''}${f.label}${period[1] - period[0] >= 1e3 ? `, ${duration(period[1] - period[0])}` : ''}`;
      if (f.outage) c.area('outage', period, bandsHeight, foot - bandsHeight);
      const [left, right] = c.band(period, top + 2, bandHeight - 4, colorOf(f.cause), 2);
      if (right <= left) continue;
      // A lone band that is too short for its label has it alongside.
      const lone = f.bands.length === 1;
      if (!c.label(text, [left, right], top + 14, '--card') && lone && !c.label(text, [right, c.width], top + 14, '--text')) {
        c.label(text, [Math.max(0, left - c.ctx.measureText(text).width - 9), left], top + 14, '--text');
      }
      c.causes.add(f.cause);
      c.targets.push({left, right, y: top + bandHeight / 2, tip: () => `${text}. ${shortened(f.title)}`, click: () => explorePeriod(period)});
    }
  });
  if (banded.length) c.band(c.period, bandsHeight - 1, 1, '--line');
}

/**
 * @param {TimeCanvas} c
 * @param {number} first the top of the first lane
 */
export function drawEvents(c, first) {
  const marks = events.map((event, index) => ({...event, index, x: c.xOf(event.period[0])}))
    .filter(({lane, weight, period, x}) => lane >= 0 && weight > 0 && x <= c.width && c.xOf(period[1]) >= 0)
    .sort((a, b) => a.x - b.x);
  for (const [i, {kind, text, period, lane, weight, index, x}] of marks.entries()) {
    const top = first + lane * laneHeight;
    const color = kind === 'leader-changed' ? '--leader' : weight >= 2 && kind !== 'member-reachable' ? '--bad' : '--soft';
    const [, right] = c.band(period, top + eventRoom - 2, 2, color);
    c.ctx.fillRect(Math.round(x) - 1, top + 2, 2, eventRoom - 2);
    const tip = () => `${stamp(period[0]).slice(11, 19)} ${shortened(text)}`;
    c.targets.push({left: x, right: Math.max(x, right), y: top + eventRoom / 2, tip, click: () => openEvent(index)});

    // Its label needs the room up to the next mark.
    const next = marks.find((other, j) => j > i && other.lane === lane);
    c.label(eventLabels[kind] ?? kind.replaceAll('-', ' '), [Math.max(x, 0), next?.x ?? c.width], top + 11, color);
  }
}
