// What happened: the events and the incidents, in the order of time.
import {data, periodOf, report, shortPlace, stamp, timeOf} from './data.js';
import {button, byId, el, refill} from './dom.js';
import {counted, duration} from './format.js';
import {evidenceLink, explorePeriod, filterLink, shortened, subjectLink} from './names.js';
import {state, watch} from './state.js';

/** @typedef {{period: Period, around: Period, minor: boolean, content: () => Child[]}} Happening */

/**
 * @param {Incident} incident
 * @returns {Happening}
 */
function ofIncident(incident) {
  const period = periodOf(incident);
  const count = `${counted(incident.requests, 'slow request')}${incident.failed ? ` (${incident.failed} failed)` : ''}`;
  const content = () => [
    button('link incident', () => explorePeriod(period), count), ` in ${duration(period[1] - period[0])}: `, filterLink('cause', incident.cause),
    ...incident.subject ? [', ', subjectLink(incident.subject, incident.cause)] : [],
    '; up to ', evidenceLink(incident.members[0], duration(incident.max_ns / 1e3)),
  ];
  return {period, around: period, minor: false, content};
}

/**
 * @param {Entry} entry
 * @param {number} i
 * @returns {Happening}
 */
function ofEntry(entry, i) {
  const [from, to] = [timeOf(entry.time), timeOf(entry.end)];
  const content = () => {
    const text = el('span', '', shortened(entry.text));
    text.title = shortPlace(entry);
    return [text];
  };
  return {period: [from, to], around: [from - 1e6, to + 15e6], minor: data.marks[i][1] < 2, content};
}

const happenings = [...report.incidents.map(ofIncident), ...report.timeline.map(ofEntry)].sort((a, b) => a.period[0] - b.period[0]);

/** Returns what overlaps the selection. */
export function selectedHappenings() {
  const [from, to] = state.selection ?? [-Infinity, Infinity];
  return happenings.filter(({period}) => period[0] <= to && period[1] >= from);
}

export function setUpStory() {
  watch((s) => s.selection, () => {
    const lines = selectedHappenings().map(({period, around, minor, content}) => el('li', minor ? 'soft' : '',
      button('link quiet when', () => explorePeriod(around), stamp(period[0]).slice(0, 19)), el('span', '', ...content())));
    refill(byId('story'), lines);
    byId('story-section').hidden = !lines.length;
  });
}
