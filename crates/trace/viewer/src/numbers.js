// Small arithmetic that several modules need.

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** @param {number} from @param {number} to @param {number} share */
export function mix(from, to, share) {
  return from + (to - from) * share;
}

/**
 * The first index below `length` that passes a test which all later ones pass too, or `length`.
 * @param {number} length @param {(index: number) => boolean} passes
 */
export function firstIndex(length, passes) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * A number in [0, 1) that looks random, and is always the same for one integer.
 * @param {number} n
 */
export function scatter(n) {
  n = Math.imul(n ^ (n >>> 16) ^ 0x9e3779b9, 0x21f0aaad);
  n = Math.imul(n ^ (n >>> 15), 0x735a2d97);
  return ((n ^ (n >>> 15)) >>> 0) / 2 ** 32;
}

/** The least and the greatest. @param {Iterable<number>} values */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

/** The least of 1, 2, 5, 10, 20 and so on that reaches `least`. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  return power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
}

/**
 * Where each number below `length` stands in a list, or -1.
 * @param {number[]} list @param {number} length
 */
export function invert(list, length) {
  const places = new Int32Array(length).fill(-1);
  list.forEach((value, place) => (places[value] = place));
  return places;
}
