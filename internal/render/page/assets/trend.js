// The trend of long logs: a column for each minute, hour or day, as high as the part of it that was slow.
import {colorOf} from './colors.js';
import {causeLabel, data, describePeriod, stamp} from './data.js';
import {button, byId, colored, el} from './dom.js';
import {counted, duration, percent} from './format.js';
import {explorePeriod} from './names.js';

/** With fewer columns, the timeline shows as much. */
const leastColumns = 15;

export function showTrend() {
  const {trend} = data;
  const isShown = trend.some((row) => row.cause) && (trend.length >= leastColumns || trend[0].period[1] - trend[0].period[0] > 60e6);
  byId('trend-section').hidden = !isShown;
  if (!isShown) return;
  const [from, to] = [trend[0].period[0], trend[trend.length - 1].period[1]];
  const highest = Math.max(...trend.map((row) => row.part));
  byId('trend').append(...trend.map((row) => {
    const fill = colored(el('span'), colorOf(row.cause));
    fill.style.height = row.cause ? `max(3px, ${(100 * row.part) / (highest || 1)}%)` : '0';
    const column = button('', () => explorePeriod(row.period), fill);
    const what = row.cause ? `${duration(row.slow)} of slow time, mostly ${causeLabel(row.cause)}; ${counted(row.requests, 'slow request')} ended` : 'nothing slow';
    column.title = `${describePeriod(row.period)}: ${what}`;
    column.tabIndex = row.cause ? 0 : -1;
    Object.assign(column.style, {left: `${(100 * (row.period[0] - from)) / (to - from)}%`, width: `${(100 * (row.period[1] - row.period[0])) / (to - from)}%`});
    return column;
  }));
  const causes = [...new Set(trend.map((row) => row.cause).filter(Boolean))];
  byId('trend-key').append(el('span', 'first', `The highest column was slow for ${percent(highest)} of its time.`),
    ...causes.map((cause) => el('span', 'part', colored(el('span', 'dot'), colorOf(cause)), causeLabel(cause))));
  byId('trend-axis').append(...[from, to].map((time) => el('span', '', stamp(time).slice(0, 16))));
  byId('patterns').textContent = data.patterns.join(' ');
}
