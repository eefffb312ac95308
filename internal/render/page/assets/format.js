// Writing numbers as the terminal's report does.

/** @param {number} n */
const twoDigits = (n) => String(n).padStart(2, '0');

/**
 * Rounds a half down, as text.Duration does, so that the two always agree.
 * @param {number} us
 */
export function duration(us) {
  /** @param {number} unit */
  const rounded = (unit) => Math.ceil(us / unit - 0.5);
  const seconds = Math.round(us / 1e6);
  if (us === 0) return '0';
  if (us < 995) return `${(rounded(10) / 100).toFixed(2)}ms`;
  if (us < 9950) return `${(rounded(100) / 10).toFixed(1)}ms`;
  if (us < 999.5e3) return `${rounded(1e3)}ms`;
  if (us < 9995e3) return `${(rounded(1e4) / 100).toFixed(2)}s`;
  if (us < 99950e3) return `${(rounded(1e5) / 10).toFixed(1)}s`;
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

/**
 * Writes a count in some time as a rate.
 * @param {number} count
 * @param {number} us
 */
export function rate(count, us) {
  const perSecond = (count * 1e6) / us;
  return `${perSecond > 0 && perSecond < 10 ? perSecond.toFixed(1 - Math.floor(Math.log10(perSecond))) : number(Math.round(perSecond))}/s`;
}
