// The parts that no filter changes: the heading, the warnings, the findings and the notes.
import {data, describePeriod, periodOf, report, rowCount, shortPlace} from './data.js';
import {button, byId, colored, definitions, el, meter} from './dom.js';
import {counted, duration, number, percent} from './format.js';
import {colorOf, evidenceLink, explore, explorePeriod, pathElement, shortened, subjectLink} from './names.js';

/**
 * @param {Finding} f
 * @param {number} rank
 */
function findingCard(f, rank) {
  const title = el('span', 'title', shortened(f.title));
  if (f.inferred) title.append(' ', el('span', 'badge', 'inferred'));
  // Events come first, and must not crowd out every request.
  const cited = [...f.evidence.filter((e) => e.kind === 'event').slice(0, 2), ...f.evidence.filter((e) => e.kind !== 'event')].slice(0, 3);
  const evidence = cited.map((e) => el('div', 'evidence', evidenceLink(e, shortened(e.text)), ' ', pathElement(shortPlace(e))));
  const subjects = f.subjects.flatMap((s, i) => [i ? ', ' : '', subjectLink(s.name, f.cause)]).filter(Boolean);
  const body = el('div', 'body', el('p', '', shortened(f.detail)), definitions([
    ['When', button('link', () => explorePeriod(periodOf(f)), `${describePeriod(periodOf(f))} UTC`)],
    ['Look at', ...subjects],
    ['Evidence', ...evidence],
    ['Check next', f.next],
  ]));
  if (f.requests) body.append(button('show', () => explore({filters: {cause: f.cause}}), `Show its ${counted(f.requests, 'request')}`));
  const figures = f.time_ns ? `${duration(f.time_ns / 1e3)} · ${counted(f.requests, 'request')}` : '';
  const card = el('details', 'card finding',
    el('summary', '', el('span', 'share', f.time_ns ? percent(f.share) : 'outage', meter(f.share)), title, el('span', 'soft', figures)), body);
  card.open = rank === 0;
  return colored(card, colorOf(f.cause));
}

export function notes() {
  const all = [...data.remarks];
  if (rowCount < report.requests) {
    all.unshift(`The timeline, the table and the totals hold the slowest ${number(rowCount)} of ${number(report.requests)} requests. Findings count them all.`);
  }
  return all;
}

export function showFindings() {
  byId('headline').textContent = data.headline;
  byId('findings').append(...report.findings.map(findingCard));
  byId('findings-section').hidden = !report.findings.length;
  if (report.findings.length) document.title = `${shortened(report.findings[0].title)} · log2span`;

  const warnings = data.warnings.map((warning) => (data.folder ? warning.split(data.folder).join('') : warning));
  byId('warnings').hidden = !warnings.length;
  byId('first-warning').textContent = warnings.length > 1 ? `${counted(warnings.length, 'warning')} about the input. ${warnings[0]}` : warnings[0];
  byId('more-warnings').append(...warnings.slice(1).map((warning) => el('li', '', warning)));

  const colophon = `${data.folder ? `Paths are in ${data.folder}. ` : ''}Times are in UTC. Made by log2span ${data.version}.`;
  byId('notes').append(...[...notes(), colophon].map((text) => el('p', '', text)));
}
