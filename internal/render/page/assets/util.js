// Making elements, and writing numbers.

const byId = (id) => document.getElementById(id);

// el makes an element. A child that is a string becomes a text node, never markup.
function el(tag, className, ...children) {
  const e = document.createElement(tag);
  if (className) e.className = className;
  e.append(...children);
  return e;
}

function button(className, onClick, ...children) {
  const b = el('button', className, ...children);
  b.type = 'button';
  b.addEventListener('click', onClick);
  return b;
}

function colored(e, color) {
  e.style.setProperty('--color', `var(${color})`);
  return e;
}

// pairs makes a definition list of [term, ...content], without those that have no content.
function pairs(list) {
  return el('dl', '', ...list.filter(([, first]) => first).flatMap(([term, ...content]) => [el('dt', '', term), el('dd', '', ...content)]));
}

function meter(share) {
  const fill = el('span');
  fill.style.width = `${share * 100}%`;
  return el('span', 'meter', fill);
}

// duration writes microseconds as the terminal's report does.
function duration(us) {
  const ms = us / 1e3, s = Math.round(us / 1e6), two = (n) => String(n).padStart(2, '0');
  if (us === 0) return '0';
  if (ms < 999.5) return `${ms.toFixed(ms < 0.995 ? 2 : ms < 9.95 ? 1 : 0)}ms`;
  if (ms < 99950) return `${(ms / 1e3).toFixed(ms < 9995 ? 2 : 1)}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m${two(s % 60)}s`;
  const minutes = Math.round(s / 60);
  return `${Math.floor(minutes / 60)}h${two(minutes % 60)}m`;
}

const nanos = (ns) => duration(ns / 1e3);
const number = (n) => n.toLocaleString('en-US');
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
const clamp = (v, low, high) => Math.min(Math.max(v, low), high);

function percent(share) {
  if (share > 0 && share < 0.005) return '<1%';
  return share >= 0.995 && share < 0.99999 ? '>99%' : `${Math.round(share * 100)}%`;
}
