// What the reader has chosen. The address holds all of it, so a link, a reload and Back all work.

export const filterKeys = ['process', 'cause', 'operation', 'step', 'resource', 'prefix', 'client', 'user', 'webhook', 'object'];
export const sortKeys = ['start', 'duration', 'operation', 'object', 'client', 'cause'];
export const noFilters = {filters: {}, search: '', failed: false, selection: null};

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
    filters: Object.fromEntries(filterKeys.filter(text).map((key) => [key, text(key)])),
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
  const parts = Object.entries({
    ...s.filters, search: s.search, failed: s.failed ? '1' : '', selection: written(s.selection), zoom: written(s.zoom),
    sort: s.sort === 'duration' ? '' : s.sort, ascending: s.ascending ? '1' : '', open: s.open, theme: s.theme,
  });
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

/**
 * Changes the state, as a step that Back undoes. The changes of one gesture, such as typing, are one step.
 * @param {Partial<State>} change
 */
export function update(change, gesture = '') {
  const address = addressOf({...state, ...change});
  if (address === (location.hash || '#')) return;
  if (gesture && gesture === lastGesture) history.replaceState(null, '', address);
  else history.pushState(null, '', address);
  lastGesture = gesture;
  redraw();
}

addEventListener('popstate', () => {
  lastGesture = '';
  redraw();
});

/**
 * Sets a filter or, if it is set already, removes it.
 * @param {string} key
 * @param {string} value
 */
export function toggleFilter(key, value) {
  update({filters: {...state.filters, [key]: state.filters[key] === value ? '' : value}, open: ''});
}

/**
 * Returns the part of the state that decides which requests are shown.
 * @param {State} s
 */
export const filtersOf = (s) => [s.filters, s.search, s.failed, s.selection];
