// What happened: the events and the incidents, in the order of time.
import {data, events, rows, stamp, touches} from './data.js';
import {button, byId, el, keyed, refill} from './dom.js';
import {counted, duration, number} from './format.js';
import {eventLink, explore, exploreEvent, explorePeriod, nameButton, openRow, subjectLink} from './names.js';
import {countOf} from './query.js';
import {state, watch} from './state.js';

/** @typedef {{period: Period, minor: boolean, show: () => void, content: () => Child[]}} Happening */

/**
 * Two incidents can go on at once, so a click filters by the incident, and not only by its time.
 * @param {Incident} incident
 * @param {number} i
 * @returns {Happening}
 */
function ofIncident({period, cause, subject, requests, failed, slowest}, i) {
  const id = String(i + 1);
  const content = () => {
    const held = countOf('incident', id);
    const count = `${held < requests ? `${number(held)} of ` : ''}${counted(requests, 'slow request')}`;
    return [
      keyed(`incident=${id}`, button('link incident', () => explorePeriod(period, [['incident', id]]), count)),
      `${failed ? ` (${number(failed)} failed)` : ''} in ${duration(period[1] - period[0])}: `,
      nameButton('cause', cause, 'link', () => explore({filters: [['cause', cause]]})),
      ...subject.name ? [', ', subjectLink(subject, period)] : [],
      '; up to ', button('link', () => openRow(slowest), duration(rows.duration[slowest])),
    ];
  };
  return {period, minor: false, show: () => explorePeriod(period), content};
}

/** @type {Happening[]} */
const happenings = [
  ...data.incidents.map(ofIncident),
  ...events.flatMap((event, i) => (event.weight < 0 ? [] :
    [{period: event.period, minor: event.weight < 2, show: () => exploreEvent(event), content: () => [eventLink(i, 'link quiet')]}])),
].sort((a, b) => a.period[0] - b.period[0]);

/** In a longer story than this, what is routine is shown only on request. */
const mostLines = 14;
let showsRoutine = false;

function drawStory() {
  const selected = happenings.filter(({period}) => !state.selection || touches(period, state.selection));
  const major = selected.filter(({minor}) => !minor);
  const canFold = selected.length > mostLines && major.length > 0 && major.length < selected.length;
  const toggle = () => {
    showsRoutine = !showsRoutine;
    drawStory();
  };
  const lines = (canFold && !showsRoutine ? major : selected).map(({period, minor, show, content}) => el('li', minor ? 'soft' : '',
    keyed(`when=${period}`, button('link quiet when', show, stamp(period[0]).slice(0, 19))), el('span', '', ...content())));
  const text = `${showsRoutine ? 'Hide' : 'Show'} ${counted(selected.length - major.length, 'routine event')}`;
  refill(byId('story'), [canFold ? el('li', '', keyed('routine', button('link more', toggle, text))) : '', ...lines]);
  byId('story-scope').textContent = state.selection ? 'in the selection' : 'choose a time to select it, or an event to read its line';
  byId('story-section').hidden = !selected.length;
}

export const setUpStory = () => watch((s) => s.selection, drawStory);
