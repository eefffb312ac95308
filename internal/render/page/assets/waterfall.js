// One request: its facts, its waterfall, and the attributes of the span that is chosen.

function attributeList(span) {
  const facts = [['starts at', `${span.s < 0 ? '−' : '+'}${duration(Math.abs(span.s))}`], ['duration', duration(span.e - span.s)]];
  if (span.b) facts.push(['end is estimated', `it lasted from ${duration(Math.max(0, span.b[0] - span.s))} to ${duration(span.b[1] - span.s)}`]);
  if (span.g) facts.push(['meaning', 'No printed step covers this time. Logs leave out short steps.']);
  for (let i = 0; i < (span.a?.length ?? 0); i += 2) facts.push([strings[span.a[i]], strings[span.a[i + 1]]]);
  return [el('h3', '', strings[span.n]), pairs(facts)];
}

function waterfall({spans, omitted}) {
  const from = Math.min(...spans.map((s) => s.s)), length = Math.max(...spans.map((s) => s.e)) - from || 1;
  const bar = (className, start, end) => {
    const b = el('span', className);
    b.style.left = `${((start - from) / length) * 100}%`;
    b.style.width = `${((Math.min(end, from + length) - start) / length) * 100}%`;
    return b;
  };
  const attributes = el('div');
  attributes.id = 'attributes';

  const lines = spans.map((span, i) => {
    const sure = span.b ? clamp(span.b[0], span.s, span.e) : span.e;
    const lane = el('span', 'lane', bar('bar', span.s, sure), span.b ? bar('bar unsure', sure, span.b[1]) : '');
    const name = el('span', span.f ? 'bad' : '', span.f ? '! ' : '', strings[span.n]);
    name.style.paddingLeft = `${Math.min(span.d, 12)}em`;
    const line = button(span.g ? 'span gap' : 'span', () => choose(i), name, el('span', '', span.b ? '~' : '', duration(span.e - span.s)), lane);
    line.addEventListener('keydown', (e) => {
      const next = lines[i + {ArrowDown: 1, ArrowUp: -1}[e.key]];
      if (!next) return;
      e.preventDefault();
      next.focus();
      next.click();
    });
    return colored(line, span.f ? '--bad' : span.t ? '--etcd' : '--api');
  });
  function choose(chosen) {
    lines.forEach((line, i) => line.setAttribute('aria-pressed', i === chosen));
    attributes.replaceChildren(...attributeList(spans[chosen]));
  }
  choose(0);

  const list = el('div', '', ...lines);
  list.id = 'spans';
  const key = 'Choose a span for its attributes. Hatched: no printed step covers it. ~ and pale: the end is estimated. Green: etcd. !: failed.';
  return [list, el('p', 'soft', omitted ? `${counted(omitted, 'more row')} left out. ` : '', key), attributes];
}

function openDetail(row) {
  const id = idOf(row), detail = data.details[row], file = strings[rows.file[row]];
  const trace = [el('code', '', id)];
  if (data.ui) {
    const link = el('a', '', 'Open in Jaeger');
    Object.assign(link, {href: `${data.ui}/trace/${id}`, target: '_blank', rel: 'noopener noreferrer'});
    trace.push(' ', link);
  }
  const causes = detail?.causes?.toSorted((a, b) => b[1] - a[1]).flatMap(([cause, share]) => [el('span', 'part', ...causeTag(cause), ` ${share}%`), ' ']);
  byId('detail-title').textContent = `${duration(rows.duration[row])} ${nameOf(row)}`;
  byId('detail-body').replaceChildren(
    pairs([
      ['Start', `${stamp(rows.start[row])} UTC, in ${strings[rows.service[row]]}`], ['Object', objectOf(row)], ['Client', clientOf(row)],
      ['Cause', ...(causes ?? causeTag(rows.cause[row]))], ['Log', el('code', '', `${file}:${rows.line[row]}`)], ['Trace', ...trace],
    ]),
    ...(detail ? waterfall(detail) : [el('h3', '', 'Its waterfall was left out to keep this page small'), el('code', '', `log2span show PATH... --trace ${id}`)]));
  byId('detail').showModal();
  byId('spans')?.firstChild.focus();
}

function setUpDetail() {
  const dialog = byId('detail');
  byId('close').addEventListener('click', () => dialog.close());
  dialog.setAttribute('closedby', 'any');
}
