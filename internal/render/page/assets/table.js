// The filters, and the table of requests. Only the rows in sight exist.

function setUpFilters() {
  const counts = new Map();
  for (const cause of rows.cause) counts.set(cause, (counts.get(cause) ?? 0) + 1);
  const chips = [...counts].sort((a, b) => b[1] - a[1]).map(([cause, n]) =>
    [cause, button('', () => update({cause: state.cause === cause ? -1 : cause}), ...causeTag(cause), ' ', el('span', 'soft', number(n)))]);
  byId('legend').append(...chips.map(([, chip]) => chip));
  if (report.incidents.length) byId('legend').append(el('span', 'key', el('span', 'swatch'), 'incident'));

  const search = byId('search'), failed = byId('failed'), reset = byId('reset');
  search.addEventListener('input', () => update({search: search.value}));
  failed.addEventListener('change', () => update({failed: failed.checked}));
  failed.parentElement.hidden = !failedRows.size;
  reset.addEventListener('click', () => {
    update(noFilters);
    byId('table').focus({preventScroll: true});
  });
  document.addEventListener('keydown', (e) => {
    if (e.key !== '/' || e.target === search || byId('detail').open) return;
    e.preventDefault();
    search.focus();
  });

  views.push(() => {
    for (const [cause, chip] of chips) chip.setAttribute('aria-pressed', cause === state.cause);
    if (search.value !== state.search) search.value = state.search;
    failed.checked = state.failed;
    reset.disabled = Object.keys(noFilters).every((key) => state[key] === noFilters[key]);
    byId('count').textContent = `${reset.disabled ? '' : `${number(shown.length)} of `}${counted(rowCount, 'request')}` +
      (state.range ? `, ${period(...state.range)}` : '');
  });
}

function setUpTable() {
  const rowHeight = 30, inSight = 12; // as in the style sheet
  const table = byId('table'), body = byId('rows');
  let current = 0, drawn = new Map();

  const columns = [
    ['start', 'Start (UTC)', (row) => [el('span', 'date', stamp(rows.start[row]).slice(0, 11)), stamp(rows.start[row]).slice(11)]],
    ['duration', 'Duration', (row) => [duration(rows.duration[row])]],
    ['name', 'Operation', (row) => [failedRows.has(row) ? el('span', 'bad', 'failed ') : '', nameOf(row)]],
    ['object', 'Object', (row) => [objectOf(row).replace(/^\/(api|apis\/[^/]+)\/v\w+\//, '…/')]],
    ['client', 'Client', (row) => [clientOf(row)]],
    ['cause', 'Main cause', (row) => causeTag(rows.cause[row])],
  ];
  const headings = columns.map(([key, label]) => {
    const sort = () => update({sort: key, descending: state.sort === key ? !state.descending : key === 'duration'});
    const heading = el('div', '', button('', sort, label));
    heading.setAttribute('role', 'columnheader');
    return heading;
  });
  byId('head').append(...headings);

  function rowElement(row, position) {
    const e = el('div', 'row', ...columns.map(([, , content]) => {
      const cell = el('div', '', ...content(row));
      cell.setAttribute('role', 'gridcell');
      cell.title = cell.textContent;
      return cell;
    }));
    e.id = `row-${position}`;
    e.style.top = `${position * rowHeight}px`;
    e.setAttribute('role', 'row');
    e.setAttribute('aria-rowindex', position + 2);
    e.addEventListener('click', () => {
      current = position;
      draw();
      openDetail(row);
    });
    return e;
  }

  // Rows that stay in sight are kept, since a click is lost if its row is replaced under the button.
  function draw() {
    const first = Math.max(0, Math.floor(table.scrollTop / rowHeight) - inSight), before = drawn;
    drawn = new Map(shown.slice(first, first + 3 * inSight + 1).map((row, i) => [first + i, before.get(first + i) ?? rowElement(row, first + i)]));
    for (const [position, e] of before) if (!drawn.has(position)) e.remove();
    let next = null;
    for (const [position, e] of [...drawn].reverse()) {
      if (!e.isConnected) body.insertBefore(e, next);
      e.setAttribute('aria-selected', position === current);
      next = e;
    }
    table.setAttribute('aria-activedescendant', `row-${current}`);
  }

  table.addEventListener('scroll', draw);
  table.addEventListener('keydown', (e) => {
    const by = {ArrowDown: 1, ArrowUp: -1, PageDown: inSight, PageUp: -inSight, Home: -rowCount, End: rowCount, Enter: 0}[e.key];
    if (by === undefined || e.target !== table || !shown.length) return;
    e.preventDefault();
    current = clamp(current + by, 0, shown.length - 1);
    table.scrollTop = clamp(table.scrollTop, (current + 2) * rowHeight - table.clientHeight, current * rowHeight);
    draw();
    if (e.key === 'Enter') openDetail(shown[current]);
  });

  views.push(() => {
    columns.forEach(([key], i) => headings[i].setAttribute('aria-sort', key !== state.sort ? 'none' : state.descending ? 'descending' : 'ascending'));
    table.setAttribute('aria-rowcount', shown.length + 1);
    body.style.height = `${shown.length * rowHeight}px`;
    byId('none').hidden = shown.length > 0;
    table.scrollTop = current = 0;
    body.replaceChildren();
    drawn.clear();
    draw();
  });
}
