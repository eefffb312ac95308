// What the reader has chosen. The address holds all of it, so a link, a reload and Back all work.

export const filterKeys = [
  'process', 'cause', 'incident', 'operation', 'verb', 'status', 'step', 'resource', 'namespace', 'prefix', 'client', 'user', 'webhook', 'object',
];
export const sortKeys = ['start', 'duration', 'operation', 'object', 'client', 'cause'];
export const noFilters = {filters: [], search: '', failed: false, selection: null};

/**
 * @param {string | null} text milliseconds, as "1200~3400"
 * @returns {Period | null}
 */
function readPeriod(text) {
  const [from, to] = (text ?? '').split('~').map((ms) => Number(ms) * 1e3);
  return from < to && Math.abs(from) + Math.abs(to) < 1e16 ? [from, to] : null;
}

/** @returns {State} */
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  /** @param {string} key */
  const text = (key) => given.get(key) ?? '';
  return {
    filters: [...given].filter(([key, value]) => value && filterKeys.includes(key)),
    search: text('search'),
    failed: given.has('failed'),
    selection: readPeriod(given.get('selection')),
    zoom: readPeriod(given.get('zoom')),
    sort: sortKeys.includes(text('sort')) ? text('sort') : 'duration',
    ascending: given.has('ascending'),
    open: text('open'),
    theme: ['light', 'dark'].includes(text('theme')) ? text('theme') : '',
  };
}

/** @param {State} s */
function addressOf(s) {
  /** @param {Period | null} period */
  const written = (period) => (period ? `${Math.floor(period[0] / 1e3)}~${Math.ceil(period[1] / 1e3)}` : '');
  const parts = [...s.filters, ...Object.entries({
    search: s.search, failed: s.failed ? '1' : '', selection: written(s.selection), zoom: written(s.zoom),
    sort: s.sort === 'duration' ? '' : s.sort, ascending: s.ascending ? '1' : '', open: s.open, theme: s.theme,
  })];
  return `#${parts.filter(([, value]) => value).map(([key, value]) => `${key}=${encodeURIComponent(value.toWellFormed())}`).join('&')}`;
}

export const state = readAddress();

/** @type {{partOf: (s: State) => unknown, draw: () => void, drawn?: string}[]} */
const watchers = [];

/**
 * Has draw called whenever a part of the state has changed.
 * @param {(s: State) => unknown} partOf
 * @param {() => void} draw
 */
export function watch(partOf, draw) {
  watchers.push({partOf, draw});
}

export function redraw() {
  Object.assign(state, readAddress());
  for (const watcher of watchers) {
    const part = JSON.stringify(watcher.partOf(state));
    if (part !== watcher.drawn) {
      watcher.drawn = part;
      watcher.draw();
    }
  }
}

let lastGesture = '';
/** The state of an entry of the history that has been shown. One that comes from a link has none. */
const visited = true;

/**
 * Changes the state, as a step that Back undoes. The changes of one gesture, such as typing, are one step.
 * @param {Partial<State>} change
 */
export function update(change, gesture = '') {
  const address = addressOf({...state, ...change});
  if (address === (location.hash || '#')) return;
  if (gesture && gesture === lastGesture) history.replaceState(visited, '', address);
  else history.pushState(visited, '', address);
  lastGesture = gesture;
  redraw();
}

/** Draws the view that the address holds and, if it has come from a link, scrolls to what that is about. */
export function followAddress() {
  lastGesture = '';
  redraw();
  const isNarrowed = state.selection || state.zoom || state.filters.length || state.search || state.failed;
  if (history.state !== visited && isNarrowed) document.getElementById('explore')?.scrollIntoView();
  history.replaceState(visited, '');
}

/**
 * @param {string} key
 * @param {string} value
 */
export const isSet = (key, value) => state.filters.some((filter) => filter[0] === key && filter[1] === value);

/**
 * Adds a filter or, if it is set already, removes it. A request can have several causes, steps or
 * processes, and a count is of the requests that are shown. So a filter narrows them, and replaces no other.
 * @param {string} key
 * @param {string} value
 */
export function toggleFilter(key, value) {
  const others = state.filters.filter((filter) => filter[0] !== key || filter[1] !== value);
  update({filters: isSet(key, value) ? others : [...others, [key, value]], open: ''});
}

/**
 * Is toggleFilter for a name that has no count, and takes the place of the other filters of its key.
 * @param {string} key
 * @param {string} value
 */
export function switchFilter(key, value) {
  const others = state.filters.filter((filter) => filter[0] !== key);
  update({filters: isSet(key, value) ? others : [...others, [key, value]], open: ''});
}

/**
 * Returns the part of the state that decides which requests are shown.
 * @param {State} s
 */
export const filtersOf = (s) => [s.filters, s.search, s.failed, s.selection];
