// The colours of causes. Each that the page has gets its own, however many there are.
import {data, findings, keyOf, rows, termValues} from './data.js';

/** How many colours the style sheet has. */
export const paletteSize = 8;
/** Turning a hue by this many degrees, again and again, keeps the hues far apart. */
const goldenAngle = 137.5;

/** The findings come first, so that they get the style sheet's colours. */
const coloredCauses = [...new Set([
  ...findings.map((f) => f.cause),
  ...[...new Set(rows.cause)].map((cause) => data.causes[cause][0]),
  ...termValues.filter((_, term) => keyOf(term) === 'cause'),
  ...[...data.incidents, ...data.trend].map(({cause}) => cause).filter(Boolean),
])];

for (let i = paletteSize; i < coloredCauses.length; i++) {
  const lightness = `var(${i % 2 ? '--pale' : '--deep'})`;
  document.documentElement.style.setProperty(`--c${i}`, `oklch(${lightness} 0.11 ${(i * goldenAngle) % 360})`);
}

/**
 * Returns the property of the style sheet that has a cause's colour.
 * @param {string} cause
 */
export const colorOf = (cause) => (coloredCauses.includes(cause) ? `--c${coloredCauses.indexOf(cause)}` : '--rest');
