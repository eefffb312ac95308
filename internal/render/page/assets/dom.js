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
 * Replaces an element's children, and keeps the focus on the button with the same data-key.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function refill(parent, children) {
  const focused = document.activeElement;
  const key = focused instanceof HTMLElement && parent.contains(focused) ? focused.dataset.key : undefined;
  parent.replaceChildren(...children);
  // Focusing lays the page out, so it waits until all has been redrawn.
  if (key) queueMicrotask(() => [...parent.querySelectorAll('button')].find((b) => b.dataset.key === key)?.focus({preventScroll: true}));
}
