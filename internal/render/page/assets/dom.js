// Making elements.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Makes an element. A child that is a string becomes a text node, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function el(tag, className = '', ...children) {
  const e = document.createElement(tag);
  if (className) e.className = className;
  e.append(...children);
  return e;
}

/**
 * @param {string} className
 * @param {() => void} onClick
 * @param {Child[]} children
 */
export function button(className, onClick, ...children) {
  const b = el('button', className, ...children);
  b.type = 'button';
  b.addEventListener('click', (event) => {
    event.stopPropagation();
    onClick();
  });
  return b;
}

/**
 * @template {HTMLElement} E
 * @param {E} e
 * @param {string} color the name of a property of the style sheet
 */
export function colored(e, color) {
  e.style.setProperty('--color', `var(${color})`);
  return e;
}

/**
 * Makes a definition list of the terms that have content.
 * @param {[string, ...Child[]][]} list
 */
export function definitions(list) {
  const filled = list.filter(([, first]) => first);
  return el('dl', '', ...filled.flatMap(([term, ...content]) => [el('dt', '', term), el('dd', '', ...content)]));
}

/** @param {number} share */
export function meter(share) {
  const fill = el('span');
  fill.style.width = `${share * 100}%`;
  return el('span', 'meter', fill);
}

/**
 * Makes text that loses its start, and not its end, where it has no room. The end of a name is the part that tells.
 * @param {string} text
 */
export const tail = (text) => el('span', 'tail', el('bdi', '', text));

/**
 * Shows advice, with the commands between its backticks as code.
 * @param {string} advice
 */
export const withCommands = (advice) => advice.split('`').map((part, i, all) => (i % 2 && i < all.length - 1 ? el('code', 'command', part) : part));

/**
 * Gives a button the key by which it is found again after a redraw.
 * @param {string} key
 * @param {HTMLButtonElement} b
 */
export function keyed(key, b) {
  b.dataset.key = key;
  return b;
}

/**
 * Replaces an element's children. The focus goes to the button with the same key or, if that is gone, to one nearby.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function refill(parent, children) {
  const focused = document.activeElement;
  const hadFocus = focused instanceof HTMLElement && parent.contains(focused);
  parent.replaceChildren(...children);
  if (!hadFocus) return;
  // Focusing lays the page out, so it waits until all has been redrawn.
  queueMicrotask(() => {
    const buttons = [...parent.querySelectorAll('button')];
    const near = [buttons.find((b) => b.dataset.key === focused.dataset.key), buttons[0], byId('table'), byId('plot')];
    if (document.activeElement === document.body) near.find((e) => e?.checkVisibility())?.focus({preventScroll: true});
  });
}

/**
 * @param {Child[]} headings
 * @param {Child[][]} lines
 * @param {string[]} classes of the columns
 */
export function tableOf(headings, lines, classes = []) {
  /** @type {(tag: 'th' | 'td', cells: Child[]) => HTMLElement} */
  const line = (tag, cells) => el('tr', '', ...cells.map((cell, i) => el(tag, classes[i], cell)));
  const body = el('tbody');
  for (const cells of lines) body.append(line('td', cells));
  return el('table', '', el('thead', '', line('th', headings)), body);
}
