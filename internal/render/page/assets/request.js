// One request: why it was slow, its facts, its layers, its waterfall and its lines.
import {colorOf} from './colors.js';
import {causeOf, data, eventsOf, failedRows, rows, spansOf, stamp, traceOf, valueOf, valuesOf} from './data.js';
import {colored, definitions, el} from './dom.js';
import {duration} from './format.js';
import {citationElement, eventCitation, explore, nameButton, shortened} from './names.js';
import {quotedLines, traceLink} from './quotes.js';
import {layerBar, waterfall} from './waterfall.js';

/**
 * Returns the parts of a request, as the page and its Markdown show them.
 * @param {number} row
 */
export function requestOf(row) {
  const all = spansOf(row);
  const why = all.find((span) => span.explanation);
  const spans = all.filter((span) => !span.layer && !span.explanation);
  /** @type {(from: Span[], key: string) => string[]} */
  const values = (from, key) => from.flatMap((span) => span.attributes).filter(([one]) => one === key).map(([, value]) => value);
  /** @param {string} key */
  const said = (key) => values(why ? [why] : [], key);
  return {
    spans, layers: all.filter((span) => span.layer), places: values(spans, 'log'), quotes: data.quotes[row] ?? [],
    sentence: why?.name ?? '', inferred: said('certainty').length > 0, also: said('also'), orElse: said('or else'),
    evidence: said('evidence')[0] ?? '', cited: said('log')[0] ?? '', error: failedRows.has(row) ? values(spans, 'error')[0] ?? 'failed' : '',
  };
}

/**
 * @param {number} row
 * @param {ReturnType<typeof requestOf>} request
 */
function explanation(row, {sentence, inferred, evidence, cited, also, orElse}) {
  /** @param {string[]} texts */
  const lines = (texts) => texts.map((text) => el('div', '', shortened(text)));
  const lead = el('p', 'lead', shortened(sentence), ' ', el('code', 'badge cause', causeOf(row)), inferred ? el('span', 'badge', 'inferred') : '');
  const box = el('div', '', lead, definitions([
    ['Evidence', ...eventsOf(row).map(eventCitation), citationElement({text: evidence, place: cited, row: -1, event: -1})],
    ['Also', ...lines(also)],
    ['Or else', ...lines(orElse)],
  ]));
  box.id = 'why';
  return colored(box, colorOf(causeOf(row)));
}

/**
 * @param {number} row
 * @returns {{title: Child[], body: Child[]}}
 */
export function requestDetail(row) {
  const request = requestOf(row);
  // The request need not pass the filters that are set, so a name here drops them.
  /** @type {(key: string, value: string, className: string) => Child} */
  const link = (key, value, className) => nameButton(key, value, className, () => explore({filters: [[key, value]]}));
  /** @param {string} key */
  const links = (key) => valuesOf(row, key).flatMap((value) => [link(key, value, 'link part'), ' ']);
  const {list, attributes} = waterfall(request.spans);
  const facts = definitions([
    ['Failed', request.error && el('span', 'bad', request.error)],
    ['Start', `${stamp(rows.start[row])} UTC`], ['Logged by', ...links('process')], ['Object', ...links('object')],
    ['Client', ...links('client'), ...links('user')], ['Held up by', ...links('cause')], ['Trace', ...traceLink(traceOf(row))],
  ]);
  const lines = quotedLines(request.quotes, request.places, request.cited);
  return {
    title: [`${duration(rows.duration[row])} `, link('operation', valueOf(row, 'operation'), 'link quiet')],
    body: [explanation(row, request), facts, ...layerBar(request.layers), ...list, el('div', 'beside', attributes, lines)],
  };
}
