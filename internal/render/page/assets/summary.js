// The parts that do not change: findings, incidents, totals and notes.

// traceLink opens the waterfall of a piece of evidence. etcd's events have none here.
function traceLink(evidence, text) {
  const row = rowOf(evidence.trace_id);
  return row < 0 ? text : button('link', () => openDetail(row), text);
}

function findingCard(f, rank) {
  const cause = causeNumber(f.cause);
  const title = el('span', 'title', f.title);
  if (f.inferred) title.append(' ', el('span', 'badge', 'inferred'));
  const evidence = f.evidence.slice(0, 4).map((e) => el('div', 'evidence', traceLink(e, e.text), ' ', el('code', '', `${e.file}:${e.line}`)));
  const body = el('div', 'body', el('p', '', f.detail), pairs([
    ['When', `${period(timeOf(f.start), timeOf(f.end))} UTC`],
    ['Affects', f.subjects.length > 1 && f.subjects.map((s) => `${s.name} (${percent(s.share)})`).join(', ')],
    ['Evidence', ...evidence],
    ['Check next', f.next],
  ]));
  if (rows.cause?.includes(cause)) body.append(button('', () => explore({cause}), 'Show the requests with this main cause'));
  const card = el('details', 'card finding', el('summary', '',
    el('span', 'share', percent(f.share), meter(f.share)), title,
    el('span', 'soft', `${nanos(f.time_ns)} · ${counted(f.requests, 'request')}`)), body);
  card.open = rank === 0;
  return colored(card, causeColors[cause]);
}

// plainTable takes columns as [heading, cell of an item, class].
function plainTable(items, columns) {
  const line = (cells) => el('tr', '', ...cells);
  return el('table', '',
    el('thead', '', line(columns.map(([heading, , className]) => el('th', className, heading)))),
    el('tbody', '', ...items.map((item) => line(columns.map(([, cell, className]) => {
      const td = el('td', className, ...[cell(item)].flat());
      if (td.textContent.length > 24) td.title = td.textContent;
      return td;
    })))));
}

const shareColumns = [['Slow time', (x) => nanos(x.time_ns)], ['Share', (x) => [percent(x.share), meter(x.share)]]];

function incidentTable() {
  // Times were cut to milliseconds on the way here.
  const range = (i) => [timeOf(i.start) - 1e3, timeOf(i.end) + 1e3];
  return plainTable(report.incidents, [
    ['When (UTC)', (i) => button('link', () => explore({range: range(i)}), period(timeOf(i.start), timeOf(i.end)))],
    ['Mostly', (i) => causeTag(causeNumber(i.cause)), 'text'],
    ['Requests', (i) => number(i.requests)], ['Failed', (i) => number(i.failed)], ['Stalls', (i) => number(i.stalls)],
    ['Slowest', (i) => traceLink(i.members[0], nanos(i.max_ns))], ...shareColumns,
  ]);
}

function totalTables() {
  const latency = (heading, items) => {
    const several = items.some((x) => x.service !== items[0].service);
    return [items, [
      [heading, (x) => (several ? [el('span', 'soft', x.service.replace('kube-', '')), ' ', x.name] : x.name)], ['Count', (x) => number(x.count)],
      ['p50', (x) => nanos(x.p50_ns)], ['p99', (x) => nanos(x.p99_ns)], ['Max', (x) => nanos(x.max_ns)], ['Share', (x) => percent(x.share)],
    ]];
  };
  const cost = (heading, items) => [items, [[heading, (x) => x.name], ['Requests', (x) => number(x.requests)], ...shareColumns]];
  return [
    latency('Operation', report.operations), latency('Step', report.steps), cost('Resource', report.resources),
    cost('Key prefix', report.key_prefixes), cost('Client', report.clients), cost('Webhook', report.webhooks),
  ].filter(([items]) => items.length).map(([items, columns]) => el('div', 'card scroll', plainTable(items, columns)));
}

function leftOut() {
  const notes = [], waterfalls = Object.keys(data.details).length;
  if (rowCount < report.requests) {
    notes.push(`The plot and the table hold the slowest ${number(rowCount)} of ${number(report.requests)} requests. Findings and totals count them all.`);
  }
  if (waterfalls < rowCount) {
    notes.push(`To keep this page small, ${number(waterfalls)} of ${number(rowCount)} requests have a waterfall: the slowest overall, the slowest of each cause, and those cited. “log2span show --trace” draws any other.`);
  }
  return notes;
}

function showSummary() {
  byId('headline').textContent = data.headline;
  byId('findings').append(...report.findings.map(findingCard));
  byId('incidents').append(incidentTable());
  byId('incidents-note').textContent = 'bursts of slow requests' +
    (report.incident_count > report.incidents.length ? `; the largest ${report.incidents.length} of ${number(report.incident_count)}` : '');
  byId('tables').append(...totalTables());
  byId('notes').append(...[...leftOut(), ...data.remarks, `Made by log2span ${data.version}. Times are in UTC.`].map((text) => el('p', '', text)));
  byId('findings-section').hidden = !report.findings.length;
  byId('incidents-section').hidden = !report.incidents.length;
  byId('explore').hidden = byId('tables-section').hidden = !rowCount;
}
