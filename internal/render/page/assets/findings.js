// The findings, each with its effects, its evidence and what to do.
import {colorOf} from './colors.js';
import {around, data, describePeriod, events, findings, stamp} from './data.js';
import {button, byId, colored, definitions, el, meter, withCommands} from './dom.js';
import {counted, duration, number} from './format.js';
import {citationElement, eventLink, explore, explorePeriod, shortened, subjectLink} from './names.js';
import {countOf} from './query.js';

/** @param {Finding} f */
function showButton(f) {
  const held = countOf('cause', f.cause);
  const text = held < f.requests ? `Show ${number(held)} of its ${counted(f.requests, 'request')}` : `Show its ${counted(held, 'request')}`;
  return held ? button('show', () => explore({filters: [['cause', f.cause]], zoom: around([f.period])}), text) : '';
}

/** @param {Finding} f */
function findingBody(f) {
  const effects = f.effects.map((i) => el('div', 'effect', el('span', 'soft', stamp(events[i].period[0]).slice(11, 19)), eventLink(i)));
  const subjects = f.subjects.flatMap((subject, i) => [i ? ', ' : '', subjectLink(subject, f.period)]).filter(Boolean);
  return el('div', 'body', el('p', '', shortened(f.detail)), definitions([
    ['Effects', ...effects],
    ['When', button('link when', () => explorePeriod(f.period), `${describePeriod(f.period)} UTC`)],
    ['Look at', ...subjects],
    ['Evidence', ...f.evidence.map(citationElement)],
    ['Next', f.next && el('div', 'advice', ...withCommands(f.next))],
  ]), showButton(f));
}

/**
 * @param {Finding} f
 * @param {number} rank
 */
function findingCard(f, rank) {
  const title = el('span', 'title', shortened(f.title));
  if (f.outage) title.append(' ', el('span', 'badge outage', 'outage'));
  if (f.inferred) title.append(' ', el('span', 'badge', 'inferred'));
  if (f.chain && f.chain !== data.reason) title.append(el('span', 'chain', shortened(f.chain)));
  const figures = f.time ? el('span', 'figures', el('b', '', f.percent), ` of slow time (${duration(f.time)})`, meter(f.share)) : el('span', 'figures');
  const card = el('details', 'card finding', el('summary', '', title, figures), findingBody(f));
  card.open = rank === 0;
  return colored(card, colorOf(f.cause));
}

export function showFindings() {
  byId('findings').append(...findings.map(findingCard));
  byId('findings-section').hidden = !findings.length;
}
