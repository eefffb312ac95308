// Writing numbers as the terminal's report does.

/** @param {number} n */
const twoDigits = (n) => String(n).padStart(2, '0');

/** @param {number} us */
export function duration(us) {
  const ms = us / 1e3;
  const seconds = Math.round(us / 1e6);
  if (us === 0) return '0';
  if (ms < 9.95) return `${ms.toFixed(ms < 0.995 ? 2 : 1)}ms`;
  if (ms < 999.5) return `${ms.toFixed(0)}ms`;
  if (ms < 99950) return `${(ms / 1e3).toFixed(ms < 9995 ? 2 : 1)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${twoDigits(seconds % 60)}s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)}h${twoDigits(minutes % 60)}m`;
}

const grouped = new Intl.NumberFormat('en-US');

/** @param {number} n */
export const number = (n) => grouped.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.005) return '<1%';
  return share >= 0.995 && share < 0.99999 ? '>99%' : `${Math.round(share * 100)}%`;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
