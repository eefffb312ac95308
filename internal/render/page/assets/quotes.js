// Lines of a log.
import {data} from './data.js';
import {el} from './dom.js';
import {pathElement} from './names.js';

/**
 * Shows lines or, if the page has none, where they are.
 * @param {Quote[]} quotes
 * @param {string[]} places
 * @param {string} cited the place of the line to mark
 */
export function quotedLines(quotes, places, cited) {
  const all = el('div', '', el('h3', '', 'Log lines'));
  all.id = 'lines';
  for (const {file, lines} of quotes) {
    all.append(el('p', 'soft', pathElement(file)), el('div', 'quote', ...lines.flatMap((line) => [
      el('span', 'soft', line.Number ? String(line.Number) : ''), el(`${file}:${line.Number}` === cited ? 'mark' : 'span', '', line.Text)])));
  }
  if (!quotes.length) {
    const why = data.redacted ? 'A redacted page quotes no line, since a name can be anywhere in one.' : 'Its lines are not in this page.';
    all.append(el('p', 'soft', why), ...places.map((place) => el('p', '', el(place === cited ? 'mark' : 'span', '', pathElement(place)))));
  }
  return all;
}

/**
 * Shows a trace's ID, with a link to Jaeger if the page knows of one.
 * @param {string} trace
 * @returns {Child[]}
 */
export function traceLink(trace) {
  if (!trace) return [];
  const link = el('a', '', 'Open in Jaeger');
  Object.assign(link, {href: `${data.ui}/trace/${trace}`, target: '_blank', rel: 'noopener noreferrer'});
  return [el('code', '', trace), ' ', data.ui ? link : ''];
}
