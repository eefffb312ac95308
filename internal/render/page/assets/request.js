// One request: its facts, its layers, its waterfall and its lines.
import {data, rows, spansOf, stamp, traceOf, valueOf, valuesOf} from './data.js';
import {button, byId, colored, definitions, el} from './dom.js';
import {clamp, duration} from './format.js';
import {filterLink, pathElement, rowAt} from './names.js';
import {state, update, watch} from './state.js';

/** @param {Span[]} layers */
function layerBar(layers) {
  if (!layers.length) return [];
  /** @param {number} i */
  const color = (i) => (layers[i].name.startsWith('other') ? '--rest' : `--c${(i + 1) % 8}`);
  const bar = el('div', 'stack', ...layers.map((layer, i) => {
    const part = colored(el('span'), color(i));
    part.style.flexGrow = String(layer.length);
    return part;
  }));
  const key = layers.map((layer, i) => el('span', 'part', colored(el('span', 'dot'), color(i)), `${layer.name} ${duration(layer.length)}`));
  const all = el('div', '', bar, el('p', 'parts', ...key));
  all.id = 'layers';
  return [el('h3', '', 'Layers ', el('small', '', 'amounts, in no order')), all];
}

/** @param {Span} span */
function attributeList(span) {
  /** @type {[string, Child][]} */
  const facts = [['starts at', `${span.start < 0 ? '−' : '+'}${duration(Math.abs(span.start))}`], ['duration', duration(span.length)]];
  if (span.bounds) facts.push(['end is estimated', `it lasted from ${duration(Math.max(0, span.bounds[0]))} to ${duration(span.bounds[1])}`]);
  if (span.gap) facts.push(['meaning', 'No printed step covers this time. Logs leave out short steps.']);
  for (const [key, value] of span.attributes) facts.push([key, button('link quiet', () => update({search: value, open: ''}), value)]);
  return [el('h3', '', span.name), definitions(facts)];
}

/** @param {Span[]} spans */
function waterfall(spans) {
  const from = Math.min(...spans.map((s) => s.start));
  const to = Math.max(from + 1, ...spans.map((s) => s.start + s.length));
  /** @type {(className: string, start: number, end: number) => HTMLElement} */
  const bar = (className, start, end) => {
    const b = el('span', className);
    b.style.left = `${((start - from) / (to - from)) * 100}%`;
    b.style.width = `${((Math.min(end, to) - start) / (to - from)) * 100}%`;
    return b;
  };
  const attributes = el('div');
  attributes.id = 'attributes';

  /** @type {HTMLButtonElement[]} */
  const lines = spans.map((span, i) => {
    const sure = span.start + clamp(span.bounds?.[0] ?? span.length, 0, span.length);
    const track = el('span', 'track', bar('bar', span.start, sure), span.bounds ? bar('bar unsure', sure, span.start + span.bounds[1]) : '');
    const name = el('span', span.failed ? 'bad' : '', span.failed ? '! ' : '', span.name);
    name.style.paddingLeft = `${Math.min(span.depth, 12)}em`;
    const line = button(span.gap ? 'span gap' : 'span', () => choose(i), name, el('span', '', span.bounds ? '~' : '', duration(span.length)), track);
    line.addEventListener('keydown', (event) => {
      const next = lines[i + Number(event.key === 'ArrowDown') - Number(event.key === 'ArrowUp')];
      if (!next || next === line) return;
      event.preventDefault();
      next.focus();
      next.click();
    });
    return colored(line, span.etcd ? '--etcd' : '--api');
  });
  /** @param {number} chosen */
  function choose(chosen) {
    lines.forEach((line, i) => line.setAttribute('aria-pressed', String(i === chosen)));
    attributes.replaceChildren(...attributeList(spans[chosen]));
  }
  choose(0);

  const list = el('div', '', ...lines);
  list.id = 'spans';
  const key = el('p', 'soft', 'Choose a span for its attributes. Green: etcd. Hatched: no printed step. ~ and pale: the end is estimated. !: failed.');
  return {list: [list, key], attributes};
}

/** @param {number} row */
function quotedLines(row) {
  const all = el('div', '', el('h3', '', 'Log lines'));
  all.id = 'lines';
  for (const {file, lines} of data.quotes[row] ?? []) {
    all.append(el('p', 'soft', pathElement(file)), el('div', 'quote', ...lines.flatMap((line) => [
      el('span', 'soft', line.Number ? String(line.Number) : ''), el('span', '', line.Text)])));
  }
  if (!data.quotes[row]) {
    const why = data.redacted ? 'A redacted page quotes no line, since a name can be anywhere in one.' : 'Its lines are not in this page.';
    const places = spansOf(row).flatMap((span) => span.attributes).filter(([key]) => key === 'log');
    all.append(el('p', 'soft', why), ...places.map(([, place]) => el('p', '', pathElement(place))));
  }
  return all;
}

/** @param {number} row */
function showRequest(row) {
  /** @type {Child[]} */
  const trace = [el('code', '', traceOf(row))];
  if (data.ui) {
    const link = el('a', '', 'Open in Jaeger');
    Object.assign(link, {href: `${data.ui}/trace/${traceOf(row)}`, target: '_blank', rel: 'noopener noreferrer'});
    trace.push(' ', link);
  }
  /** @param {string} key */
  const links = (key) => valuesOf(row, key).flatMap((value) => [filterLink(key, value, 'link part'), ' ']);
  const spans = spansOf(row);
  const {list, attributes} = waterfall(spans.filter((span) => !span.layer));
  byId('detail-title').replaceChildren(`${duration(rows.duration[row])} `, filterLink('operation', valueOf(row, 'operation'), 'link quiet'));
  byId('detail-body').replaceChildren(
    definitions([
      ['Start', `${stamp(rows.start[row])} UTC`], ['Logged by', ...links('process')], ['Object', ...links('object')],
      ['Client', ...links('client'), ...links('user')], ['Held up by', ...links('cause')], ['Trace', ...trace],
    ]),
    ...layerBar(spans.filter((span) => span.layer)), ...list, el('div', 'beside', attributes, quotedLines(row)));
}

export function setUpRequest() {
  const dialog = /** @type {HTMLDialogElement} */ (byId('detail'));
  byId('close').addEventListener('click', () => dialog.close());
  dialog.addEventListener('close', () => dialog.open || update({open: ''}));
  watch((s) => s.open, () => {
    const row = rowAt(state.open);
    if (row === undefined) {
      dialog.close();
      return;
    }
    showRequest(row);
    dialog.showModal();
    byId('spans').querySelector('button')?.focus({preventScroll: true});
  });
}
