// Drawing the lanes: what each log covers, who led, what happened, and the requests.
import {data, failedRows, lanes, report, rowCount, rows, termOf, termValues, timeOf} from './data.js';
import {duration} from './format.js';
import {causeColors, processOf} from './names.js';

/** @typedef {import('./canvas.js').TimeCanvas} TimeCanvas */
/** @typedef {{left: number, right: number, y: number, row?: number, entry?: Entry}} Target */

export const laneHeight = lanes.length > 8 ? 44 : 60;
/** The top of a lane is for its events, and its foot for the leader's stripe. */
const eventRoom = 15;
const stripeRoom = 4;

/** @type {Record<string, string | undefined>} */
const eventLabels = {
  'member-started': 'starts', 'apiserver-started': 'starts', 'member-stopped': 'stops', 'apiserver-stopped': 'stops',
  'member-unreachable': '', 'member-reachable': 'back', 'leader-changed': 'becomes leader', 'leader-known': '',
};

const laneOfTerm = new Int16Array(termValues.length).fill(-1);
lanes.forEach((lane, i) => {
  laneOfTerm[termOf('process', processOf(lane))] = i;
});
const laneOfTag = new Int16Array(rows.tags.length).map((_, i) => laneOfTerm[rows.tags[i]]);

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
    if (start > reached) gaps.push([reached, start]);
    reached = Math.max(reached, end);
  }
  return gaps;
}

/** @param {TimeCanvas} c */
export function drawLanes(c) {
  lanes.forEach((lane, i) => {
    const top = i * laneHeight;
    const middle = top + laneHeight / 2 + 8;
    for (const gap of without(c.period, [...lane.covered, ...lane.away])) {
      c.label(lane.covered.length ? 'no log' : 'no log that shows requests', c.band(gap, top, laneHeight, '--unknown'), middle, '--soft');
    }
    for (const away of lane.away) {
      const length = away[1] - away[0];
      c.label(length < 1e15 ? `away ${duration(length)}` : 'away', c.band(away, top, laneHeight, '--away'), middle, '--bad');
    }
    for (const led of lane.led.flatMap((period) => without(period, lane.away).map(([from, to]) => /** @type {Period} */ ([from, Math.min(to, period[1])])))) {
      c.label('leader', c.band(led, top + laneHeight - stripeRoom, stripeRoom - 1, '--leader'), top + laneHeight - stripeRoom - 3, '--leader');
    }
    c.band(c.period, top + laneHeight - 1, 1, '--line');
  });
}

/**
 * @param {TimeCanvas} c
 * @param {Target[]} targets gets what can be pointed at
 */
export function drawEvents(c, targets) {
  const marks = report.timeline.map((entry, i) => ({entry, lane: data.marks[i][0], weight: data.marks[i][1], x: c.xOf(timeOf(entry.time))}))
    .filter(({entry, lane, weight, x}) => lane >= 0 && weight > 0 && entry.kind !== 'leader-known' && x <= c.width && c.xOf(timeOf(entry.end)) >= 0);
  for (const [i, {entry, lane, weight, x}] of marks.entries()) {
    const top = lane * laneHeight;
    const color = entry.kind === 'leader-changed' ? '--leader' : weight >= 2 && entry.kind !== 'member-reachable' ? '--bad' : '--soft';
    const [, right] = c.band([timeOf(entry.time), timeOf(entry.end)], top + eventRoom - 2, 2, color);
    c.ctx.fillRect(Math.round(x) - 1, top + 2, 2, eventRoom - 2);
    targets.push({left: x, right: Math.max(x, right), y: top + eventRoom / 2, entry});

    // Its label needs the room up to the next mark.
    const next = marks.find((other, j) => j > i && other.lane === lane);
    c.label(eventLabels[entry.kind] ?? entry.kind.replaceAll('-', ' '), [Math.max(x, 0), next?.x ?? c.width], top + 11, color);
  }
}

/** The durations at the foot and at the top of a lane. */
export const durationRange = [Math.max(rows.duration[rowCount - 1] ?? 0, 1e3), Math.max(rows.duration[0] ?? 0, 1e3)];

const [lowest, highest] = durationRange.map(Math.log);
/** How far down in its lane each row is drawn. */
const depths = new Float32Array(rowCount).map((_, row) => {
  const part = highest > lowest ? (highest - Math.max(Math.log(rows.duration[row]), lowest)) / (highest - lowest) : 0.5;
  return eventRoom + 4 + part * (laneHeight - eventRoom - stripeRoom - 8);
});

/**
 * Draws each request as a bar, as high as it was slow. Of those that begin on one spot, only one is drawn.
 * @param {TimeCanvas} c
 * @param {number[]} some
 * @param {Target[]} targets gets what can be pointed at
 */
export function drawRequests(c, some, targets) {
  const {start, duration: lengths, tagEnds} = rows;
  const [from, scale] = [c.period[0], c.width / (c.period[1] - c.period[0])];
  const columns = (c.width >> 1) + 1;
  const taken = new Uint8Array(columns * ((c.height >> 1) + 1));
  const colors = causeColors.map((name) => c.color(name));
  const failure = c.color('--text');
  /** @type {number[][]} */
  const barsByCause = colors.map(() => []);
  const thickness = some.length > 2000 ? 2 : 4;
  c.ctx.globalAlpha = 0.75;
  for (const row of some) {
    const left = Math.max((start[row] - from) * scale, 0);
    const right = Math.min((start[row] + lengths[row] - from) * scale, c.width);
    // A row's processes are its last tags.
    for (let i = tagEnds[row] - 1; right >= left && laneOfTag[i] >= 0; i--) {
      const y = laneOfTag[i] * laneHeight + depths[row];
      const spot = (y >> 1) * columns + (left >> 1);
      if (taken[spot]) continue;
      taken[spot] = 1;
      const width = Math.max(right - left, thickness);
      barsByCause[rows.cause[row]].push(targets.push({left, right: left + width, y, row}) - 1);
    }
  }
  barsByCause.forEach((bars, cause) => {
    c.ctx.fillStyle = colors[cause];
    for (const {left, right, y} of bars.map((i) => targets[i])) {
      c.ctx.fillRect(Math.round(left), Math.round(y - thickness / 2), Math.round(right - left), thickness);
    }
  });
  c.ctx.fillStyle = failure;
  for (const {right, y, row} of targets) {
    if (row !== undefined && failedRows.has(row)) c.ctx.fillRect(right - 1, y - 4, 2, 8);
  }
  c.ctx.globalAlpha = 1;
}
