// The current view as Markdown, for a ticket or a chat.
import {data, report, rows, shortPlace, spansOf, stamp, traceOf, valueOf} from './data.js';
import {byId, el} from './dom.js';
import {activeFilters, countInWords} from './filters.js';
import {notes} from './findings.js';
import {duration, number, percent} from './format.js';
import {causeOf, labelOf, rowAt} from './names.js';
import {causeLabel, result} from './query.js';
import {differences} from './selection.js';
import {state} from './state.js';
import {selectedHappenings} from './story.js';
import {sortedRows} from './table.js';
import {totalHeadings} from './totals.js';

/**
 * Makes text from a log stay text: no markup, no link, and no mention of anyone.
 * @param {string} text
 */
const escaped = (text) => text
  .replaceAll('@', '@\u2060') // a word joiner, since mentions and mail addresses are found after entities are decoded
  .replace(/[<>&@\u2060]|:(?=\/\/)|(?<=www)\./gi, (c) => `&${c.charCodeAt(0)};`)
  .replace(/[\\`*_[\]|~#$]/g, '\\$&')
  .replace(/&(\d+);/g, '&#$1;');

/**
 * @param {string} title
 * @param {string[]} headings
 * @param {string[][]} lines
 */
function markdownTable(title, headings, lines) {
  /** @param {string[]} cells */
  const line = (cells) => `| ${cells.map(escaped).join(' | ')} |`;
  return lines.length ? [`### ${escaped(title)}`, [line(headings), `|${'---|'.repeat(headings.length)}`, ...lines.map(line)].join('\n')] : [];
}

/** @param {number} row */
function requestMarkdown(row) {
  const facts = [`${stamp(rows.start[row])} UTC`, valueOf(row, 'object'), valueOf(row, 'client'), `trace ${traceOf(row)}`];
  const spans = spansOf(row).map((s) => (s.layer ? [`layer: ${s.name}`, '', duration(s.length)] :
    [`${'· '.repeat(s.depth)}${s.name}`, duration(s.start), `${s.bounds ? '~' : ''}${duration(s.length)}`]));
  // An indented block is code, whatever it holds.
  const quotes = (data.quotes[row] ?? []).flatMap(({file, lines}) =>
    [`From ${escaped(shortPlace({file, line: lines[0].Number}))}:`, lines.map((line) => `    ${line.Text}`).join('\n')]);
  return [
    `## ${duration(rows.duration[row])} ${escaped(valueOf(row, 'operation'))}`, escaped(facts.filter(Boolean).join(', ')),
    ...markdownTable('Spans', ['span', 'starts at', 'duration'], spans), ...quotes,
  ];
}

function viewMarkdown() {
  const filters = activeFilters().map(({text}) => text);
  const happened = selectedHappenings().filter(({minor}) => !minor).slice(0, 30)
    .map(({period, content}) => [stamp(period[0]).slice(0, 19), el('span', '', ...content()).textContent ?? '']);
  const apart = differences().slice(0, 10).map(({key, value, inside, outside}) => [key, labelOf(key, value), percent(inside), percent(outside)]);
  const requests = sortedRows().slice(0, 10).map((row) => [
    stamp(rows.start[row]), duration(rows.duration[row]), valueOf(row, 'operation'), valueOf(row, 'client'), causeLabel(causeOf(row)), traceOf(row)]);
  const totals = Object.entries(totalHeadings).flatMap(([key, heading]) => result().totals.filter((total) => total.key === key).slice(0, 2)
    .map((total) => [heading, labelOf(key, total.value), number(total.requests), duration(total.slow)]));
  return [
    `## ${escaped(data.headline)}`,
    report.findings.map((f, i) => `${i + 1}. **${escaped(f.title)}** (${percent(f.share)} of slow time). ${i ? '' : escaped(f.detail)}`).join('\n'),
    `Shown: ${countInWords()}${filters.length ? `, by ${escaped(filters.join('; '))}` : ''}.`,
    ...markdownTable('What happened', ['time (UTC)', 'what'], happened),
    ...markdownTable('What sets the selection apart', ['kind', 'name', 'of the selection', 'of the rest'], apart),
    ...markdownTable('The first requests', ['start (UTC)', 'duration', 'operation', 'client', 'main cause', 'trace'], requests),
    ...markdownTable('Where the time went', ['kind', 'name', 'requests', 'slow time'], totals),
    [...data.warnings.slice(0, 5), ...notes()].map((note) => `- ${escaped(note)}`).join('\n'),
  ];
}

/** @param {HTMLElement} pressed */
async function copyMarkdown(pressed) {
  const row = rowAt(state.open);
  const parts = row === undefined ? viewMarkdown() : requestMarkdown(row);
  if (location.hash.length > 1) parts.push(`For this view, add \`${location.hash.replaceAll('`', '%60')}\` to the page's address.`);
  const text = `${parts.filter(Boolean).join('\n\n')}\n`;
  try {
    await navigator.clipboard.writeText(text);
    pressed.textContent = 'Copied';
    setTimeout(() => {
      pressed.textContent = 'Copy as Markdown';
    }, 2000);
  } catch {
    // A page that is served without TLS has no clipboard.
    const area = /** @type {HTMLTextAreaElement} */ (byId('markdown'));
    area.value = text;
    /** @type {HTMLDialogElement} */ (byId('by-hand')).showModal();
    area.select();
  }
}

export function setUpMarkdown() {
  for (const pressed of [byId('copy'), byId('copy-request')]) pressed.addEventListener('click', () => copyMarkdown(pressed));
}
