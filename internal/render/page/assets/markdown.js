// Copying as Markdown, for a ticket or a chat. The report's is that of --markdown, word for word.
import {causeOf, data, describeTime, events, eventsOf, rows, stamp, traceOf, valueOf} from './data.js';
import {closeOnBackdrop, whatIsOpen} from './detail.js';
import {byId} from './dom.js';
import {duration} from './format.js';
import {requestOf} from './request.js';

/**
 * Returns paragraphs as an indented block. That is code whatever it holds, so text from a log stays text.
 * @param {string[][]} paragraphs
 */
const codeBlock = (paragraphs) => `${paragraphs.filter((lines) => lines.length).map((lines) => lines.map((line) => `    ${line}`).join('\n')).join('\n\n')}\n`;

/** @param {[string, ...string[]][]} list of labels, each with its texts */
const labelled = (list) => list.flatMap(([label, ...texts]) => texts.filter(Boolean).map((text) => label.padEnd(10) + text));

/** @param {Quote[]} quotes */
const quoteParagraphs = (quotes) => quotes.map(({file, lines}) => [`${file}:${lines[0].Number}`, ...lines.map((line) => line.Text)]);

/**
 * Has the labels of "log2span show".
 * @param {number} row
 */
function requestMarkdown(row) {
  const r = requestOf(row);
  const heading = `${duration(rows.duration[row])} ${valueOf(row, 'operation')} at ${stamp(rows.start[row])} UTC`;
  const facts = labelled([
    ['why', `${r.sentence} (${causeOf(row)}${r.inferred ? ', inferred' : ''})`],
    ['evidence', ...eventsOf(row).map((i) => `${events[i].place}: ${events[i].text}`), `${r.cited}: ${r.evidence}`],
    ['also', ...r.also], ['or else', ...r.orElse], ['object', valueOf(row, 'object')], ['client', valueOf(row, 'client')],
    ['user', valueOf(row, 'user')], ['failed', r.error], ['trace', traceOf(row)], ['log', ...r.places],
  ]);
  const spans = r.spans.map((s) => `${`${s.bounds ? '~' : ''}${duration(s.length)}`.padStart(8)}  ${'  '.repeat(s.depth)}${s.failed ? '! ' : ''}${s.name}`);
  const layers = labelled([['layers', r.layers.map((layer) => `${layer.name} ${duration(layer.length)}`).join(', ')]]);
  return codeBlock([[heading, ...facts], spans, layers, ...quoteParagraphs(r.quotes)]);
}

/** @param {LogEvent} event */
const eventMarkdown = (event) => codeBlock([
  [event.text, ...labelled([['when', `${describeTime(event.period)} UTC`], ['log', event.place], ['trace', event.trace]])], ...quoteParagraphs(event.quotes),
]);

/** @param {HTMLElement} pressed */
async function copyMarkdown(pressed) {
  const {row, event} = whatIsOpen();
  let text = row !== undefined ? requestMarkdown(row) : event ? eventMarkdown(event) : data.markdown;
  const view = location.hash.replace(/&?theme=\w+/, '').replaceAll('`', '%60');
  if (view.length > 1) text += `\nFor this view, add \`${view}\` to the page's address.\n`;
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
  closeOnBackdrop(/** @type {HTMLDialogElement} */ (byId('by-hand')));
}
