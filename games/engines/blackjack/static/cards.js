// Draws playing cards, and names them for a screen reader. A card is 100 units wide and 140 high.

import { element, gettext, shape } from "/static/client/sdk.js";
import { rankOf, suitOf } from "./hands.js";

// Each outline is 20 units high, and is centred on the origin.
const SUIT_OUTLINES = {
  d: "M0-10Q3.5-4.5 8 0 3.5 4.5 0 10-3.5 4.5-8 0-3.5-4.5 0-10",
  h: "M0 10C-3 4-9.5 0-9.5-4.8-9.5-10.5-2-11.5 0-5 2-11.5 9.5-10.5 9.5-4.8 9.5 0 3 4 0 10",
  s: "M0-10C3-5 9-2 9 2.5 9 7 3 8 1 4Q1 8 3.5 10H-3.5Q-1 8-1 4C-3 8-9 7-9 2.5-9-2-3-5 0-10",
  c: "M2.8-2A4.5 4.5 0 1 0-2.8-2 4.5 4.5 0 1 0-1 4.2Q-1 8-3.5 10H3.5Q1 8 1 4.2A4.5 4.5 0 1 0 2.8-2",
};

// The heights of a number card's pips: first those that come in pairs, one on each side, and then those in the middle.
const PIP_HEIGHTS = {
  2: [[], [32, 108]],
  3: [[], [32, 70, 108]],
  4: [[32, 108], []],
  5: [[32, 108], [70]],
  6: [[32, 70, 108], []],
  7: [[32, 70, 108], [51]],
  8: [
    [32, 70, 108],
    [51, 89],
  ],
  9: [[26, 55, 85, 114], [70]],
  10: [
    [26, 55, 85, 114],
    [40.5, 99.5],
  ],
};

// The upper half of each picture card's figure, as pairs of a colour and an outline, from the back to the front.
const FACE = ["skin", "M42 37H58V46A8 8.5 0 0 1 42 46Z"];
const EYES = ["ink", "M45.5 42.5h1.5v1h-1.5zM53 42.5h1.5v1H53z"];
const ROBE = ["robe", "M30 70V64Q32 56 43 54H57Q68 56 70 64V70Z"];
const FIGURES = {
  J: [
    ["gold", "M39 36H61V48Q64 52 59 53H41Q36 52 39 48Z"],
    ROBE,
    ["gold", "M36 56 41 54 64 70H54Z"],
    FACE,
    ["robe", "M39 37 36 28Q50 23 64 28L61 37Z"],
    ["white", "M56 33Q57 22 67 20 67 29 56 33"],
    EYES,
  ],
  Q: [
    ["gold", "M40 36H60Q61 48 66 57H34Q39 48 40 36"],
    ROBE,
    ["skin", "M43 53H57Q56 62 50 64 44 62 43 53"],
    FACE,
    ["gold", "M41 37 38 27 44 31 50 23 56 31 62 27 59 37Z"],
    ["ink", "M50 63l2.5 3-2.5 3-2.5-3z"],
    EYES,
  ],
  K: [
    ["white", "M39 36H61V53H39Z"],
    ROBE,
    ["gold", "M38 55H44L47 70H41ZM62 55H56L53 70H59Z"],
    FACE,
    ["white", "M42 46Q46 50 50 47 54 50 58 46 58 57 50 61 42 57 42 46"],
    ["gold", "M39 37 37 23 43.5 30 50 21 56.5 30 63 23 61 37Z"],
    EYES,
  ],
};

export function nameOfCard(card) {
  const pictures = { J: gettext("jack"), Q: gettext("queen"), K: gettext("king"), A: gettext("ace") };
  const values = { rank: pictures[rankOf(card)] ?? rankOf(card) };
  return {
    d: gettext("{rank} of diamonds", values),
    h: gettext("{rank} of hearts", values),
    s: gettext("{rank} of spades", values),
    c: gettext("{rank} of clubs", values),
  }[suitOf(card)];
}

export function drawCard(card) {
  const [rank, suit] = [rankOf(card), suitOf(card)];
  const corner = () => [drawRank(rank), drawPip(suit, 16, 46, 1.05)];
  const face = shape("svg", { viewBox: "0 0 100 140" }, ...bothWaysUp(corner), ...drawMiddle(rank, suit));
  const colour = suit === "d" || suit === "h" ? "blackjack-red" : "blackjack-black";
  return element("span", { class: `blackjack-card ${colour}`, role: "img", "aria-label": nameOfCard(card) }, face);
}

export function drawHoleCard() {
  const attributes = { class: "blackjack-card blackjack-back", role: "img", "aria-label": gettext("face-down card") };
  return element("span", attributes);
}

function bothWaysUp(drawHalf) {
  return [shape("g", {}, ...drawHalf()), shape("g", { transform: "rotate(180 50 70)" }, ...drawHalf())];
}

function drawRank(rank) {
  // "10" is narrowed to the width of the other ranks, so that the next card of a hand does not cover it.
  const narrowing = rank === "10" ? { textLength: 26, lengthAdjust: "spacingAndGlyphs" } : {};
  return shape("text", { x: 16, y: 30, ...narrowing }, rank);
}

function drawPip(suit, x, y, scale) {
  const turn = y > 70 ? 180 : 0;
  return shape("path", { d: SUIT_OUTLINES[suit], transform: `translate(${x} ${y}) rotate(${turn}) scale(${scale})` });
}

function drawMiddle(rank, suit) {
  if (rank === "A") return [drawPip(suit, 50, 70, 2.2)];
  if (rank in FIGURES) {
    const half = () => FIGURES[rank].map(([colour, d]) => shape("path", { class: `blackjack-${colour}`, d }));
    const frame = shape("rect", { x: 30, y: 16, width: 40, height: 108, rx: 2 });
    return [shape("g", { class: "blackjack-figure" }, frame, ...bothWaysUp(half))];
  }
  const [paired, central] = PIP_HEIGHTS[rank];
  const places = [...paired.flatMap((y) => [38, 62].map((x) => [x, y])), ...central.map((y) => [50, y])];
  return places.map(([x, y]) => drawPip(suit, x, y, 0.85));
}
