// The search box, and the filters that are set.
import {describePeriod, failedRows, rowCount} from './data.js';
import {button, byId, el, keyed, refill} from './dom.js';
import {counted, number} from './format.js';
import {labelOf} from './names.js';
import {result} from './query.js';
import {allText} from './search.js';
import {filtersOf, noFilters, state, toggleFilter, update, watch} from './state.js';

/** Returns each filter that is set, in words, with what removes it. */
function activeFilters() {
  const active = state.filters.map(([key, value]) => ({text: `${key}: ${labelOf(key, value)}`, remove: () => toggleFilter(key, value)}));
  if (state.selection) active.push({text: describePeriod(state.selection), remove: () => update({selection: null})});
  if (state.search.trim()) active.push({text: `search: ${state.search}`, remove: () => update({search: ''})});
  if (state.failed) active.push({text: 'failed', remove: () => update({failed: false})});
  return active;
}

export function setUpFilters() {
  const search = /** @type {HTMLInputElement} */ (byId('search'));
  const failed = /** @type {HTMLInputElement} */ (byId('failed'));
  search.addEventListener('focus', allText);
  search.addEventListener('input', () => update({search: search.value}, 'search'));
  failed.addEventListener('change', () => update({failed: failed.checked}));
  byId('failed-label').hidden = !failedRows.size;
  byId('reset').addEventListener('click', () => {
    byId('table').focus({preventScroll: true});
    update(noFilters);
  });
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === search || state.open) return;
    event.preventDefault();
    search.focus();
  });

  watch(filtersOf, () => {
    const active = activeFilters();
    refill(byId('active'), active.map(({text, remove}) => keyed(text, button('chip set', remove, text, el('span', 'soft', ' ×')))));
    if (search.value !== state.search) search.value = state.search;
    failed.checked = state.failed;
    byId('reset').hidden = !active.length;
    byId('count').textContent = `${active.length ? `${number(result().shown.length)} of ` : ''}${counted(rowCount, 'request')}`;
  });
}
