// The data, the filters, and the rows that pass them. Times are microseconds from data.origin.

const data = JSON.parse(byId('data').textContent);
const {report, rows, strings} = data;
const rowCount = rows.ids.length / 32;
const failedRows = new Set(rows.failed);

const idOf = (row) => rows.ids.substr(row * 32, 32);
const nameOf = (row) => strings[rows.name[row]];
const objectOf = (row) => strings[rows.folder[row]] + strings[rows.base[row]];
const clientOf = (row) => strings[rows.client[row]];
const causeNumber = (name) => data.causes.findIndex(([id]) => id === name);
const causeLabel = (cause) => data.causes[cause][1];

// stamp gives "2026-04-28 06:53:16.346", in UTC.
const stamp = (us) => new Date(data.origin + us / 1e3).toISOString().replace('T', ' ').slice(0, -1);
const timeOf = (text) => (Date.parse(text) - data.origin) * 1e3;
const period = (from, to) => {
  const a = stamp(from), b = stamp(to);
  return `${a.slice(0, 19)} to ${b.slice(a.slice(0, 10) === b.slice(0, 10) ? 11 : 0, 19)}`;
};

function rowOf(traceID) {
  let at = -1;
  do at = rows.ids.indexOf(traceID, at + 1); while (at > 0 && at % 32);
  return at < 0 ? -1 : at / 32;
}

// The largest findings get a colour each.
const causeColors = data.causes.map(([id]) => {
  const rank = report.findings.findIndex((f) => f.cause === id);
  return rank >= 0 && rank < 8 ? `--c${rank}` : '--rest';
});
const causeTag = (cause) => [colored(el('span', 'dot'), causeColors[cause]), causeLabel(cause)];

const noFilters = {range: null, cause: -1, search: '', failed: false};
const state = {...noFilters, sort: 'duration', descending: true};
const views = [];
let shown = [];

const sortKeys = {
  start: (row) => rows.start[row], duration: (row) => rows.duration[row],
  name: nameOf, object: objectOf, client: clientOf, cause: (row) => causeLabel(rows.cause[row]),
};
const orders = new Map();

// ordered returns all rows by a key, ascending.
function ordered(key) {
  if (!orders.has(key)) {
    const values = Array.from({length: rowCount}, (_, row) => sortKeys[key](row));
    // Rows come slowest first, and ties keep them so when the order is descending.
    orders.set(key, values.map((_, row) => row).sort((a, b) => (values[a] < values[b] ? -1 : values[a] > values[b] ? 1 : b - a)));
  }
  return orders.get(key);
}

const haystacks = [];

// matches reports whether a row has every word. An audit-id finds the trace ID that was made from it.
function matches(row, words) {
  haystacks[row] ??= [nameOf(row), objectOf(row), clientOf(row), causeLabel(rows.cause[row]), strings[rows.service[row]]].join(' ').toLowerCase();
  return words.every(({text, hex}) => haystacks[row].includes(text) || (hex.length >= 6 && rows.ids.startsWith(hex, row * 32)));
}

// update changes the state and redraws.
function update(change) {
  const {range, cause, search, failed, sort, descending} = Object.assign(state, change);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean).map((text) => ({text, hex: text.replaceAll('-', '')}));
  shown = ordered(sort).filter((row) =>
    (!range || (rows.start[row] >= range[0] && rows.start[row] <= range[1])) &&
    (cause < 0 || rows.cause[row] === cause) && (!failed || failedRows.has(row)) && (!words.length || matches(row, words)));
  if (descending) shown.reverse();
  for (const view of views) view();
}

// explore shows only what a finding or an incident is about.
function explore(filters) {
  update({...noFilters, ...filters});
  byId('explore').scrollIntoView();
  byId('table').focus({preventScroll: true});
}
