// Drawing the requests. Each process gets a bar for what it logged itself: an apiserver the whole request, a member its call.
import {colorOf} from './colors.js';
import {causeLabel, data, failedRows, firstOf, lanes, partSize, rowCount, rows, valueOf} from './data.js';
import {duration} from './format.js';
import {eventRoom, laneHeight, stripeRoom} from './lanes.js';
import {openRow} from './names.js';

/** @typedef {import('./canvas.js').TimeCanvas} TimeCanvas */

/** The durations at the foot and at the top of a lane. Shorter ones are at the foot too. */
export const durationRange = [Math.max(rows.duration[rowCount - 1] ?? 0, 1e3), Math.max(rows.duration[0] ?? 0, 1e3)];
for (let i = 2; i < rows.parts.length; i += partSize) durationRange[0] = Math.min(durationRange[0], Math.max(rows.parts[i], 1e5));

const [lowest, highest] = durationRange.map(Math.log);

/**
 * Returns how far down in its lane a bar of some length is drawn.
 * @param {number} length
 */
function depthOf(length) {
  const part = highest > lowest ? Math.max(0, highest - Math.max(Math.log(length), lowest)) / (highest - lowest) : 0.5;
  return eventRoom + 4 + part * (laneHeight - eventRoom - stripeRoom - 8);
}

const rowDepths = new Float32Array(rowCount).map((_, row) => depthOf(rows.duration[row]));
const rowFailed = new Uint8Array(rowCount);
for (const row of rows.failed) rowFailed[row] = 1;

/** A bar is also what can be pointed at. There can be tens of thousands, so they share their methods. */
class Bar {
  left = 0;
  right = 0;
  y = 0;

  /**
   * @param {number} row
   * @param {number} lane
   * @param {number} length
   * @param {number} cause or -1, if none held the request up there
   */
  constructor(row, lane, length, cause) {
    this.row = row;
    this.lane = lane;
    this.length = length;
    this.cause = cause;
  }

  tip() {
    const {row, lane, length, cause} = this;
    const request = `${duration(rows.duration[row])} ${valueOf(row, 'operation')}${failedRows.has(row) ? ', failed' : ''}`;
    const whose = lane === rows.lane[row] ? request : `${duration(length)} in ${lanes[lane].service}, of ${request}`;
    return cause < 0 ? whose : `${whose} · ${causeLabel(data.causes[cause][0])}`;
  }

  click() {
    openRow(this.row);
  }
}

/**
 * Returns the bars that are in sight. Of those that begin on one spot it returns one, and also one that failed.
 * @param {TimeCanvas} c
 * @param {number} first the top of the first lane
 * @param {number[]} some
 */
function barsOf(c, first, some) {
  const {parts, partEnds} = rows;
  const [from, scale] = [c.period[0], c.width / (c.period[1] - c.period[0])];
  const columns = (c.width >> 1) + 1;
  const taken = new Uint8Array(columns * ((c.height >> 1) + 1));
  /** @type {{bars: Bar[], failed: Bar[]}} */
  const found = {bars: [], failed: []};
  /** @type {(row: number, lane: number, start: number, length: number, depth: number, cause: number, failed: boolean) => void} */
  const add = (row, lane, start, length, depth, cause, failed) => {
    const left = Math.max((start - from) * scale, 0);
    const right = Math.min((start + length - from) * scale, c.width);
    const y = first + lane * laneHeight + depth;
    const spot = (y >> 1) * columns + (left >> 1);
    const kind = failed ? 2 : 1;
    if (lane < 0 || right < left || taken[spot] & kind) return;
    taken[spot] |= kind;
    const bar = new Bar(row, lane, length, cause);
    bar.left = left;
    bar.right = right;
    bar.y = y;
    found.bars.push(bar);
    if (failed) found.failed.push(bar);
  };
  for (const row of some) {
    add(row, rows.lane[row], rows.start[row], rows.duration[row], rowDepths[row], rows.cause[row], rowFailed[row] === 1);
    for (let i = firstOf(partEnds, row); i < partEnds[row]; i += partSize) {
      add(row, parts[i], parts[i + 1], parts[i + 2], depthOf(parts[i + 2]), parts[i + 3], parts[i + 4] === 1);
    }
  }
  return found;
}

/**
 * Draws each request as a bar, as high as it was slow, and a cross where one failed.
 * @param {TimeCanvas} c
 * @param {number} first the top of the first lane
 * @param {number[]} some
 */
export function drawRequests(c, first, some) {
  const {bars, failed} = barsOf(c, first, some);
  const thickness = some.length > 2000 ? 2 : 4;
  c.ctx.globalAlpha = 0.75;
  // The commonest cause goes first, so that it hides no other.
  for (const [cause, same] of [...Map.groupBy(bars, (bar) => bar.cause)].sort((a, b) => b[1].length - a[1].length)) {
    const name = data.causes[cause]?.[0] ?? '';
    if (name) c.causes.add(name);
    else c.marks.add('minor');
    c.ctx.fillStyle = c.color(colorOf(name));
    for (const bar of same) {
      bar.right = Math.max(bar.right, bar.left + thickness);
      c.ctx.fillRect(Math.round(bar.left), Math.round(bar.y - thickness / 2), Math.round(bar.right - bar.left), thickness);
    }
  }
  c.ctx.globalAlpha = 1;
  drawCrosses(c, failed);
  c.targets = c.targets.concat(failed, bars);
}

/**
 * @param {TimeCanvas} c
 * @param {Bar[]} failed
 */
function drawCrosses(c, failed) {
  const arm = 3;
  c.ctx.beginPath();
  for (const {right, y} of failed) {
    c.marks.add('failed');
    for (const slope of [-1, 1]) {
      c.ctx.moveTo(right - arm, y - arm * slope);
      c.ctx.lineTo(right + arm, y + arm * slope);
    }
  }
  // A rim keeps them apart from the bars below.
  for (const {color, width} of [{color: '--card', width: 4}, {color: '--text', width: 2}]) {
    Object.assign(c.ctx, {strokeStyle: c.color(color), lineWidth: width, lineCap: 'round'});
    c.ctx.stroke();
  }
}
