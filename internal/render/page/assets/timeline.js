// The timeline: its lanes' labels, and what the mouse and the keys do on it.
import {TimeCanvas} from './canvas.js';
import {data, lanes, periodOf, report, rowCount, rows, stamp, timeOf, valueOf} from './data.js';
import {button, byId, el} from './dom.js';
import {clamp, duration} from './format.js';
import {drawEvents, drawLanes, drawRequests, durationRange, laneHeight} from './lanes.js';
import {causeOf, openRow, processOf, shortened} from './names.js';
import {causeLabel, result} from './query.js';
import {state, toggleFilter, update, watch} from './state.js';

/** @typedef {import('./lanes.js').Target} Target */

/**
 * Returns the least period that holds all, with a margin.
 * @param {Period[]} periods
 * @returns {Period}
 */
function around(periods) {
  let [from, to] = periods[0] ?? [0, 0];
  for (const [start, end] of periods) [from, to] = [Math.min(from, start), Math.max(to, end)];
  const margin = Math.max((to - from) * 0.06, 1e5);
  return [from - margin, to + margin];
}

/** @type {Period[]} */
const trouble = report.timeline.filter((_, i) => data.marks[i][1] >= 3).map(({time, end}) => periodOf({start: time, end}));
if (rowCount) trouble.push(periodOf(report));
const wholePeriod = around([around(trouble.length ? trouble : report.coverage.map(periodOf)), ...report.coverage.map(periodOf)]);
const firstPeriod = trouble.length ? around(trouble) : wholePeriod;
const periodInSight = () => state.zoom ?? firstPeriod;

const plot = /** @type {HTMLCanvasElement} */ (byId('plot'));
/** @type {TimeCanvas} */
let drawing;
/** @type {Target[]} */
let pointable = [];

function drawTimeline() {
  const foot = lanes.length * laneHeight;
  drawing = new TimeCanvas(plot, periodInSight());
  pointable = [];
  drawLanes(drawing);
  drawing.axis(foot);
  drawRequests(drawing, result().matching, pointable);
  drawEvents(drawing, pointable);
  byId('day').textContent = stamp(periodInSight()[0]).slice(0, 10);
  placeSelection();
}

function placeSelection() {
  const [left, right] = (state.selection ?? [0, 0]).map((time) => clamp(drawing.xOf(time), 0, drawing.width));
  byId('selected').hidden = right <= left;
  Object.assign(byId('selected').style, {left: `${left}px`, width: `${right - left}px`});
  byId('zoom-in').textContent = state.selection ? 'Zoom to selection' : 'Zoom in';
}

/** @param {MouseEvent} event */
function nearest({offsetX, offsetY}) {
  let best;
  let least = 7;
  for (const target of pointable) {
    const distance = Math.abs(clamp(offsetX, target.left, target.right) - offsetX) + Math.abs(target.y - offsetY);
    if (distance < least) [best, least] = [target, distance];
  }
  return best;
}

/** @param {Target} target */
function tipOf({row, entry}) {
  if (row !== undefined) return `${duration(rows.duration[row])} ${valueOf(row, 'operation')} · ${causeLabel(causeOf(row))}`;
  return entry ? `${stamp(timeOf(entry.time)).slice(11, 19)} ${shortened(entry.text)}` : '';
}

/**
 * Moves the two ends of the view, each by a part of its length.
 * @param {number} left
 * @param {number} right
 */
function moveView(left, right) {
  const [from, to] = periodInSight();
  const length = clamp((to - from) * (1 + right - left), 1e4, wholePeriod[1] - wholePeriod[0]);
  const start = clamp(from + (to - from) * left, wholePeriod[0], wholePeriod[1] - length);
  update({zoom: [start, start + length]}, 'zoom');
}

function listenToPointer() {
  const [brush, tip] = [byId('brush'), byId('tip')];
  let anchor = NaN;
  /** @param {MouseEvent} event */
  const dragged = (event) => Math.abs(event.offsetX - anchor) > 4;
  let selected = false;
  plot.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    anchor = event.offsetX;
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener('pointermove', (event) => {
    const x = clamp(event.offsetX, 0, plot.clientWidth);
    const target = Number.isNaN(anchor) ? nearest(event) : undefined;
    tip.hidden = !target;
    brush.hidden = !dragged(event);
    plot.classList.toggle('pointing', Boolean(target));
    Object.assign(brush.style, {left: `${Math.min(anchor, x)}px`, width: `${Math.abs(x - anchor)}px`});
    if (target) {
      tip.textContent = tipOf(target);
      Object.assign(tip.style, {left: `${clamp(x + 8, 0, plot.clientWidth - tip.offsetWidth)}px`, top: `${target.y + 12}px`});
    }
  });
  plot.addEventListener('pointerup', (event) => {
    selected = dragged(event);
    if (selected) update({selection: [drawing.timeAt(Math.min(anchor, event.offsetX)), drawing.timeAt(Math.max(anchor, event.offsetX))]});
  });
  plot.addEventListener('lostpointercapture', () => {
    anchor = NaN;
    brush.hidden = true;
  });
  plot.addEventListener('pointerleave', () => {
    tip.hidden = true;
  });
  // On the click and no sooner, or that same click would land outside the dialog and close it.
  plot.addEventListener('click', (event) => {
    const target = selected ? undefined : nearest(event);
    if (target?.row !== undefined) openRow(target.row);
    else if (target?.entry) update({selection: [timeOf(target.entry.time) - 1e6, timeOf(target.entry.end) + 15e6]});
  });
}

/** @param {KeyboardEvent} event */
function onTimelineKey(event) {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    '+': () => moveView(0.25, -0.25), '=': () => moveView(0.25, -0.25), '-': () => moveView(-0.5, 0.5),
    'ArrowLeft': () => moveView(-0.25, -0.25), 'ArrowRight': () => moveView(0.25, 0.25),
    'Enter': () => update({selection: periodInSight()}), 'Escape': () => update({selection: null, zoom: null}),
  };
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

export function setUpTimeline() {
  const labels = lanes.map((lane) => {
    const label = button('lane-label', () => toggleFilter('process', processOf(lane)), el('small', '', lane.service), el('span', '', lane.short));
    label.title = `Filter by ${processOf(lane)} ${lane.version}`;
    label.style.height = `${laneHeight}px`;
    return label;
  });
  byId('lane-labels').prepend(...labels);
  plot.style.height = `${lanes.length * laneHeight + 22}px`;
  if (rowCount) byId('scale').textContent = `A bar is a request: the higher in its lane, the slower, from ${durationRange.map(duration).join(' to ')}.`;

  byId('zoom-in').addEventListener('click', () => (state.selection ? update({zoom: around([state.selection])}) : moveView(0.25, -0.25)));
  byId('zoom-out').addEventListener('click', () => moveView(-0.5, 0.5));
  byId('zoom-all').addEventListener('click', () => update({zoom: wholePeriod}));
  plot.addEventListener('keydown', onTimelineKey);
  listenToPointer();

  watch((s) => [s.filters, s.search, s.failed, s.zoom, document.documentElement.dataset.theme], () => {
    labels.forEach((label, i) => label.setAttribute('aria-pressed', String(state.filters.process === processOf(lanes[i]))));
    drawTimeline();
  });
  watch((s) => s.selection, placeSelection);
  new ResizeObserver(() => plot.clientWidth !== drawing.width && drawTimeline()).observe(plot);
}
