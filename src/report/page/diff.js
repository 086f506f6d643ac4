// What two sequences have in common, in order.

/** Past this many comparisons, all between the common start and the common end counts as changed. */
const mostComparisons = 4_000_000;

/**
 * For each item of `before` and of `after`, whether it is outside a longest common subsequence of the two.
 * @param {string[]} before
 * @param {string[]} after
 */
function differences(before, after) {
  const [removed, added] = [before, after].map((items) => items.map(() => true));
  const keep = (/** @type {number} */ i, /** @type {number} */ j) => (removed[i] = added[j] = false);
  let [start, endBefore, endAfter] = [0, before.length, after.length];
  const hasBoth = () => start < endBefore && start < endAfter;
  for (; hasBoth() && before[start] === after[start]; start++) keep(start, start);
  while (hasBoth() && before[endBefore - 1] === after[endAfter - 1]) keep(--endBefore, --endAfter);

  const [height, width] = [endBefore - start, endAfter - start];
  if (height * width > mostComparisons) return { removed, added };
  // The length of what the two have in common from each pair of places on.
  const common = new Uint16Array((height + 1) * (width + 1));
  const at = (/** @type {number} */ i, /** @type {number} */ j) => i * (width + 1) + j;
  const isSame = (/** @type {number} */ i, /** @type {number} */ j) => before[start + i] === after[start + j];
  for (let i = height - 1; i >= 0; i--) {
    for (let j = width - 1; j >= 0; j--) {
      common[at(i, j)] = isSame(i, j) ? common[at(i + 1, j + 1)] + 1 : Math.max(common[at(i + 1, j)], common[at(i, j + 1)]);
    }
  }
  for (let i = 0, j = 0; i < height && j < width; ) {
    if (isSame(i, j)) keep(start + i++, start + j++);
    else if (common[at(i + 1, j)] >= common[at(i, j + 1)]) i++;
    else j++;
  }
  return { removed, added };
}

/** Words, each with the space after it, and single marks. A camelCase hump starts a word. @param {string} text */
const diffPieces = (text) => visible(text).match(/(?:\p{Lu}+\p{Ll}*|[\p{Ll}\p{Lo}\p{M}]+|\p{N}+|\S)\s*|\s+/gu) ?? [];

/**
 * Two texts, each with the runs that the other lacks marked. Letter case, punctuation and order count.
 * @type {(left: string, right: string) => Child[][]}
 */
function markedTexts(left, right) {
  const sides = [left, right].map(diffPieces);
  const [before, after] = sides.map((pieces) => pieces.map((piece) => piece.trim()));
  const { removed, added } = differences(before, after);
  return [removed, added].map((isChanged, side) => {
    /** @type {Child[]} */
    const runs = [];
    let run = "";
    sides[side].forEach((piece, at) => {
      run += piece;
      if (isChanged[at] === isChanged[at + 1]) return;
      const words = run.trimEnd();
      runs.push(...(isChanged[at] && words ? [el("mark", {}, words), run.slice(words.length)] : [run]));
      run = "";
    });
    return runs;
  });
}
