// A request's layers, and its spans with their attributes.
import {paletteSize} from './colors.js';
import {button, colored, definitions, el} from './dom.js';
import {clamp, duration} from './format.js';
import {explore} from './names.js';

/** @param {Span[]} layers */
export function layerBar(layers) {
  if (!layers.length) return [];
  /** @param {number} i */
  const color = (i) => (layers[i].name.startsWith('other') ? '--rest' : `--c${(i + 1) % paletteSize}`);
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
  for (const [key, value] of span.attributes) facts.push([key, button('link quiet', () => explore({search: value}), value)]);
  return [el('h3', '', span.name), definitions(facts)];
}

/** @param {Span[]} spans */
export function waterfall(spans) {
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
    name.title = span.name;
    name.style.paddingLeft = `${Math.min(span.depth, 12)}em`;
    const line = button(`span${span.gap ? ' gap' : ''}${span.cited ? ' cited' : ''}`, () => choose(i), name, el('span', '', span.bounds ? '~' : '', duration(span.length)), track);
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
  const key = el('p', 'soft', 'Choose a span for its attributes. Yellow: cited above. Green: etcd. Hatched: no printed step. ' +
    '~ and pale: the end is estimated. !: failed.');
  return {list: [list, key], attributes};
}
