// A window of reels: drawn, spun and tumbled. A grid is a list of reels, each a list of symbols' ids from the top. Its style is in reels.css.

import { element, shape } from "./elements.js";
import { sound } from "./sound.js";
import { gettext } from "./strings.js";
import { CELL, face } from "./symbols.js";
import { animated, beat } from "./timing.js";

// In milliseconds. They are the same whatever the reels stop on, so nothing builds suspense.
const FIRST_STOP = 650;
const NEXT_STOP = 170;
const BURST = 300;
const FALL = 450;
const PER_SYMBOL = 60;
const SETTLE = "cubic-bezier(.3, .1, .45, 1.08)";

export const lineColour = (index) => `hsl(${(45 + index * 137) % 360} 95% 62%)`;

const cell = (symbol, row, look = "") => shape("g", { class: `cell ${symbol ? look : "blank"}`, transform: `translate(0 ${row * CELL})` },
  shape("g", {}, shape("rect", { class: "tile", x: 2, y: 2, width: CELL - 4, height: CELL - 4, rx: 9 }), symbol && face(symbol)));

// `symbolOf` may give null, for a blank. Each of `lines` is the row that a win takes on each of its reels.
export function drawReels(grid, symbolOf, { isWinning = () => false, lines = [] } = {}) {
  const [width, height] = [grid.length * CELL, grid[0].length * CELL];
  const reels = grid.map((ids, reel) => shape("g", { transform: `translate(${reel * CELL} 0)` },
    shape("rect", { class: "reel", x: 1, width: CELL - 2, height, rx: 6 }),
    shape("g", { class: "strip" }, ...ids.map((id, row) => cell(symbolOf(id), row, isWinning(reel, row) ? "winning" : "")))));
  const traces = lines.map((rows, index) => rows && shape("polyline", {
    class: "line", pathLength: 1, stroke: lineColour(index), points: [[0, rows[0]], ...rows.map((row, reel) => [reel + 0.5, row])].map(([x, row]) => [x * CELL, (row + 0.5) * CELL]).join(" "),
  }));
  const label = grid[0].map((_, row) => grid.map((ids) => symbolOf(ids[row])?.name ?? gettext("blank")).join(", ")).join("; ");
  return shape("svg", { class: "reel-window", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, ...reels, ...traces);
}

// The reels of `drawing` turn from the grid `from`, and stop in turn, after `before` others. What passes by is picked from each one's strip, for show.
export async function spinReels(drawing, { from, strips, symbolOf, before = 0 }, signal) {
  if (!animated(1)) return;
  drawing.setAttribute("aria-label", gettext("Turning"));
  await Promise.all([...drawing.querySelectorAll(".strip")].map(async (strip, reel) => {
    const [duration, rows] = [FIRST_STOP + (before + reel) * NEXT_STOP, strip.children.length];
    const any = () => strips[reel][Math.floor(Math.random() * strips[reel].length)];
    const passing = [...Array.from({ length: Math.round(duration / PER_SYMBOL) }, any), ...from[reel]];
    strip.append(...passing.map((id, index) => cell(symbolOf(id), rows + index)));
    strip.animate({ transform: [`translateY(${-passing.length * CELL}px)`, "none"] }, { duration, easing: SETTLE });
    await beat(duration, signal);
    sound("stop");
  }));
}

// The winning symbols of `drawing` go. Then `next` takes its place, with the rest falling and new ones sliding in from above.
export async function tumbleReels(drawing, next, signal) {
  const gone = [...drawing.querySelectorAll(".strip")].map((strip) => [...strip.children].map((each) => each.matches(".winning")));
  drawing.querySelectorAll(".winning > g, .line").forEach((each) => each.animate({ opacity: 0 }, { duration: animated(BURST), fill: "forwards" }));
  await beat(BURST, signal);
  drawing.replaceWith(next);
  next.querySelectorAll(".strip").forEach((strip, reel) => {
    const kept = [...gone[reel].keys()].filter((row) => !gone[reel][row]);
    const added = gone[reel].length - kept.length;
    [...strip.children].forEach((each, row) => each.firstChild.animate(
      { transform: [`translateY(${((kept[row - added] ?? row - added) - row) * CELL}px)`, "none"] }, { duration: animated(FALL), easing: "cubic-bezier(.5, 0, .7, 1.2)" }));
  });
  await beat(FALL, signal);
  sound("stop");
}

// Small numbered grids, each with one line through it. A line is a list of [column, row].
export function lineDiagrams(columns, rows, lines) {
  const diagrams = lines.map((line, index) => {
    const cells = Array.from({ length: columns * rows }, (_, place) => [place % columns, Math.floor(place / columns)]);
    const squares = cells.map(([x, y]) => shape("rect", {
      class: line.some(([column, row]) => column === x && row === y) ? "on" : "", x: x + 0.06, y: y + 0.06, width: 0.88, height: 0.88,
    }));
    const label = gettext("Line {line}, by row: {rows}", { line: index + 1, rows: line.map(([, row]) => row + 1).join(", ") });
    return element("li", {}, shape("svg", { viewBox: `0 0 ${columns} ${rows}`, role: "img", "aria-label": label }, ...squares), index + 1);
  });
  return element("ol", { class: "line-diagrams" }, ...diagrams);
}
