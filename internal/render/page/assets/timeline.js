// The timeline: its labels and its legend, and what the mouse and the keys do on it.
import {drawRequests, durationRange} from './bars.js';
import {TimeCanvas} from './canvas.js';
import {colorOf} from './colors.js';
import {around, causeLabel, data, events, findings, lanes, rowCount, rows, stamp} from './data.js';
import {button, byId, colored, el, refill, tail} from './dom.js';
import {clamp, duration, number} from './format.js';
import {bandsHeight, drawBands, drawEvents, drawLanes, laneHeight} from './lanes.js';
import {filterLink} from './names.js';
import {countOf, result} from './query.js';
import {filtersOf, isSet, state, switchFilter, update, watch} from './state.js';
import {drawTraffic, latencyHeight, rateHeight, trafficAt} from './traffic.js';

/** @type {Period[]} */
const trouble = [...events.filter(({weight}) => weight >= 3), ...findings].map(({period}) => period);
if (rowCount) trouble.push([rows.start.reduce((a, b) => Math.min(a, b)), rows.start.reduce((end, start, row) => Math.max(end, start + rows.duration[row]), -Infinity)]);
const wholePeriod = around(data.logged[0] < data.logged[1] ? [data.logged, ...trouble] : trouble);

/** Returns the time in which something happened. Where the logs count all requests, it has some of the calm around that too. */
function periodOfTrouble() {
  const [from, to] = around(trouble);
  const calm = data.traffic ? Math.max((to - from) / 2, 5 * data.traffic.step) : 0;
  return /** @type {Period} */ ([Math.max(from - calm, wholePeriod[0]), Math.min(to + calm, wholePeriod[1])]);
}

const firstPeriod = trouble.length ? periodOfTrouble() : wholePeriod;

/** Returns what the timeline shows. A selection is in sight unless the reader has zoomed away from it. */
function periodInSight() {
  const {zoom, selection} = state;
  const isOutside = selection && (selection[0] < firstPeriod[0] - 1e3 || selection[1] > firstPeriod[1] + 1e3);
  return zoom ?? (isOutside ? around([firstPeriod, selection]) : firstPeriod);
}

const lanesTop = bandsHeight + rateHeight + latencyHeight;
const lanesFoot = lanesTop + lanes.length * laneHeight;
const axisHeight = 22;

const plot = /** @type {HTMLCanvasElement} */ (byId('plot'));
/** @type {TimeCanvas} */
let drawing;

function drawTimeline() {
  drawing = new TimeCanvas(plot, periodInSight());
  drawLanes(drawing, lanesTop);
  drawing.axis(lanesFoot);
  drawBands(drawing, lanesFoot);
  drawTraffic(drawing, bandsHeight);
  drawEvents(drawing, lanesTop);
  drawRequests(drawing, lanesTop, result().matching);
  byId('day').textContent = stamp(periodInSight()[0]).slice(0, 10);
  for (const part of document.querySelectorAll('[data-mark]')) part.toggleAttribute('hidden', !drawing.marks.has(part.getAttribute('data-mark') ?? ''));
  placeSelection();
  drawLegend();
}

/** The legend has the causes that are drawn, each with the requests that a click on it gives. */
function drawLegend() {
  const counts = new Map(result().totals.filter(({key}) => key === 'cause').map(({value, requests}) => [value, requests]));
  const causes = [...drawing.causes].map((cause) => ({cause, count: counts.get(cause) ?? 0})).sort((a, b) => b.count - a.count);
  // A cause that held no request up has only its band, and nothing to filter.
  refill(byId('legend'), causes.map(({cause, count}) => (countOf('cause', cause) ?
    filterLink('cause', cause, 'chip', el('span', 'soft count', number(count))) :
    el('span', 'chip', colored(el('span', 'dot'), colorOf(cause)), causeLabel(cause)))));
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
  for (const target of drawing.targets) {
    const distance = Math.abs(clamp(offsetX, target.left, target.right) - offsetX) + Math.abs(target.y - offsetY);
    if (distance < least) [best, least] = [target, distance];
  }
  return best;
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
    const overTraffic = Number.isNaN(anchor) && event.offsetY >= bandsHeight && event.offsetY < lanesTop;
    tip.textContent = target?.tip() ?? (overTraffic ? trafficAt(drawing.timeAt(x)) : '');
    tip.hidden = !tip.textContent;
    brush.hidden = !dragged(event);
    plot.classList.toggle('pointing', Boolean(target));
    Object.assign(brush.style, {left: `${Math.min(anchor, x)}px`, width: `${Math.abs(x - anchor)}px`});
    if (!tip.hidden) Object.assign(tip.style, {left: `${clamp(x + 8, 0, plot.clientWidth - tip.offsetWidth)}px`, top: `${event.offsetY + 16}px`});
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
    if (!selected) nearest(event)?.click();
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
    const label = button('lane-label', () => switchFilter('process', lane.id), el('small', '', lane.service), tail(lane.label));
    label.title = `Filter by ${lane.id}`;
    label.style.height = `${laneHeight}px`;
    return label;
  });
  byId('day').before(...labels);
  for (const [id, height] of Object.entries({'bands-label': bandsHeight, 'rate-label': rateHeight, 'latency-label': latencyHeight})) {
    byId(id).style.height = `${height}px`;
    byId(id).hidden = !height;
  }
  plot.style.height = `${lanesFoot + axisHeight}px`;
  const scale = durationRange[0] < durationRange[1] ? `: the higher, the slower, from ${durationRange.map(duration).join(' to ')}` : '';
  if (rowCount) byId('scale').textContent = `A bar is a request's time in that process${scale}.`;

  byId('zoom-in').addEventListener('click', () => (state.selection ? update({zoom: around([state.selection])}) : moveView(0.25, -0.25)));
  byId('zoom-out').addEventListener('click', () => moveView(-0.5, 0.5));
  byId('zoom-all').addEventListener('click', () => update({zoom: wholePeriod}));
  plot.addEventListener('keydown', onTimelineKey);
  listenToPointer();

  watch((s) => [s.filters, s.search, s.failed, periodInSight(), document.documentElement.dataset.theme], () => {
    labels.forEach((label, i) => label.setAttribute('aria-pressed', String(isSet('process', lanes[i].id))));
    drawTimeline();
  });
  watch((s) => s.selection, placeSelection);
  watch(filtersOf, drawLegend);
  new ResizeObserver(() => plot.clientWidth !== drawing.width && drawTimeline()).observe(plot);
}
