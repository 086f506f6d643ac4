// A squarified treemap of two levels (Bruls, Huizing and van Wijk, 2000).

/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/**
 * @typedef {object} Tile
 * @property {string} label
 * @property {number} value
 * @property {number} [colour] A place in the stylesheet's palette; grey without one.
 * @property {() => Tile[]} [children] Asked for only if there is room to show them.
 * @property {() => void} [select]
 */

/**
 * Divides `box` in proportion to `values`, which are positive, into boxes that are close to square.
 * @param {number[]} values The shapes are best if the largest come first.
 * @param {Box} box
 */
function squarify(values, { x, y, width, height }) {
  const scale = (width * height) / sum(values, (value) => value);
  const areas = values.map((value) => value * scale);
  /** @type {Box[]} */
  const boxes = [];
  for (let start = 0, end = 0; start < areas.length; start = end) {
    // A strip along the shorter side takes boxes for as long as that improves its worst shape.
    const side = Math.min(width, height);
    let [strip, least, most] = [0, Infinity, 0];
    for (let best = Infinity; end < areas.length; strip += areas[end++]) {
      const square = ((strip + areas[end]) / side) ** 2;
      [least, most] = [Math.min(least, areas[end]), Math.max(most, areas[end])];
      const worst = Math.max(most / square, square / least);
      if (worst > best) break;
      best = worst;
    }
    const depth = strip / side;
    const upright = width >= height;
    let along = 0;
    for (const area of areas.slice(start, end)) {
      const length = area / depth;
      boxes.push(
        upright ? { x, y: y + along, width: depth, height: length } : { x: x + along, y, width: length, height: depth },
      );
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return boxes;
}

/**
 * Largest first, with those too small to see merged, so that the screen bounds the number of elements.
 * @param {Tile[]} tiles
 * @param {number} area In square pixels.
 * @param {(rest: Tile[]) => void} [selectRest] Without it, tiles are not buttons and may be smaller.
 * @returns {Tile[]}
 */
function withSmallMerged(tiles, area, selectRest) {
  const [smallestArea, leastShown] = [selectRest ? 450 : 100, Math.min(Math.ceil(area / 3000), 60)];
  const sorted = tiles.filter((tile) => tile.value > 0).sort((a, b) => b.value - a.value);
  const least = (sum(sorted, (tile) => tile.value) * smallestArea) / area;
  const shown = sorted.filter((tile, rank) => rank < leastShown || tile.value >= least);
  const rest = sorted.slice(shown.length);
  if (rest.length < 2) return sorted;
  const value = sum(rest, (tile) => tile.value);
  const merged = { label: `${whole(rest.length)} more`, value, select: () => selectRest?.(rest) };
  return [...shown, merged];
}

/**
 * An element that fills its CSS size with the tiles last given to `show`. Each top-level tile is a button.
 * @param {(value: number) => string} describe
 * @param {(rest: Tile[]) => void} selectRest Called with the tiles behind "N more".
 */
function treemap(describe, selectRest) {
  const element = el("div", { class: "treemap", role: "group", "aria-label": "Treemap; arrow keys move" });
  const headingHeight = 22;
  /** @type {Tile[]} */
  let current = [];

  /**
   * Lays out in pixels but places in percent, which still fits when printing changes the size.
   * @type {(tiles: Tile[], width: number, height: number, draw: (tile: Tile, box: Box) => HTMLElement) => HTMLElement[]}
   */
  const place = (tiles, width, height, draw) => {
    const shown = withSmallMerged(tiles, width * height, draw === drawTile ? selectRest : undefined);
    const values = shown.map((tile) => tile.value);
    return squarify(values, { x: 0, y: 0, width, height }).map((box, at) => {
      const placed = draw(shown[at], box);
      placed.title = `${shown[at].label}: ${describe(shown[at].value)}`;
      Object.assign(placed.style, {
        left: `${(100 * box.x) / width}%`,
        top: `${(100 * box.y) / height}%`,
        width: `${(100 * box.width) / width}%`,
        height: `${(100 * box.height) / height}%`,
      });
      return placed;
    });
  };

  /** As much of a label and its value as fits. @type {(tile: Tile, box: Box, heading?: boolean) => Child} */
  const caption = (tile, { width, height }, heading) => {
    const lines = Math.floor((height - 6) / 15);
    if (width < 52 || lines < 1) return null;
    const words = tile.label.split(/(?<=_)|(?<=[a-z])(?=[A-Z])/);
    const label = el("b", {}, lines > 2 && !heading ? words.flatMap((word) => [word, el("wbr")]) : tile.label);
    label.style.maxHeight = `${Math.max(lines - 1, 1) * 15}px`;
    label.style.webkitLineClamp = `${lines - 1}`;
    return el("span", { class: "caption" }, label, lines > 1 && el("i", {}, compact(tile.value)));
  };

  /** @type {(tile: Tile, box: Box) => HTMLElement} */
  const drawChild = (tile, box) => el("span", { class: "cell" }, caption(tile, box));

  /** @type {(tile: Tile, box: Box) => HTMLElement} */
  const drawTile = (tile, box) => {
    const children = box.width > 70 && box.height > 60 && tile.children?.();
    const inside = children && place(children, box.width, box.height - headingHeight, drawChild);
    const colour = tile.colour === undefined ? "" : `colour-${tile.colour % 8}`;
    return button([caption(tile, box, Boolean(inside)), inside && el("span", { class: "cells" }, inside)], () => tile.select?.(), {
      class: `tile ${colour} ${inside ? "open" : ""}`,
      tabindex: "-1",
      "aria-label": `${tile.label}: ${describe(tile.value)}`,
    });
  };

  function draw() {
    if (!element.clientWidth) return;
    const hadFocus = element.contains(document.activeElement);
    const tiles = place(current, element.clientWidth, element.clientHeight, drawTile);
    fill(element, tiles);
    // One stop for Tab, however many tiles there are.
    tiles[0]?.setAttribute("tabindex", "0");
    if (hadFocus) tiles[0]?.focus({ preventScroll: true });
  }

  element.addEventListener("keydown", (event) => {
    const tile = document.activeElement;
    const forward = { ArrowRight: true, ArrowDown: true, ArrowLeft: false, ArrowUp: false }[event.key];
    const next = forward ? tile?.nextElementSibling : tile?.previousElementSibling;
    if (forward === undefined) return;
    event.preventDefault();
    if (!(next instanceof HTMLElement)) return;
    tile?.setAttribute("tabindex", "-1");
    next.setAttribute("tabindex", "0");
    next.focus();
  });
  new ResizeObserver(draw).observe(element);

  return {
    element,
    focus: () => element.querySelector("button")?.focus(),
    /** @param {Tile[]} tiles */
    show(tiles) {
      current = tiles;
      draw();
    },
  };
}
