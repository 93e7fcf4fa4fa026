// The dice walk: a ring of squares, with the token on one, and the dice and the total in the middle.

import { element, gettext, number, shape } from "/static/client/sdk.js";
import { movesOf } from "./recompute.js";

const CELL = 30;
const PIPS = { 1: [4], 2: [0, 8], 3: [0, 4, 8], 4: [0, 2, 6, 8], 5: [0, 2, 4, 6, 8], 6: [0, 2, 3, 5, 6, 8] };

export const START = { square: 0, factor: 1, total: 0, inJail: false };

// Clockwise from the top left corner. With a number of squares that does not fill the ring, the last places stay empty.
function ring(count) {
  const [across, down] = [Math.ceil(count / 4), Math.ceil(count / 2) - Math.ceil(count / 4)];
  const placeOf = (index) => (index < across ? [index, 0] : index < across + down ? [across, index - across]
    : index < 2 * across + down ? [2 * across + down - index, down] : [0, 2 * (across + down) - index]);
  return { width: (across + 1) * CELL, height: (down + 1) * CELL, centreOf: (index) => placeOf(index).map((each) => (each + 0.5) * CELL) };
}

// `at` is a move, and `roll` the dice that are showing, if any.
export function drawBoard({ squares, jail }, at, roll, visited = [], isOver = false) {
  const { width, height, centreOf } = ring(squares.length);
  const places = squares.map((square, index) => {
    const [x, y] = centreOf(index);
    const look = square === "jail" ? "jail" : typeof square === "string" ? "tax" : index === 0 ? "start" : index === jail && squares.includes("jail") ? "cell" : "";
    const face = square === "jail" ? gettext("jail") : String(square).replace("-", "−");
    return shape("g", { class: `square ${look} ${visited.includes(index) ? "visited" : ""}` },
      shape("rect", { x: x - CELL / 2 + 1, y: y - CELL / 2 + 1, width: CELL - 2, height: CELL - 2, rx: 4 }),
      shape("text", { x, y, "font-size": face.length > 3 ? 9 : 12 }, face));
  });
  const [cx, cy] = centreOf(at.square);
  const total = isOver ? gettext("Prize {total}", { total: number(at.total) }) : gettext("Total {total}", { total: number(at.total) });
  const below = isOver ? [] : [at.factor > 1 && gettext("Squares now pay ×{factor}", at), at.inJail && gettext("In jail")].filter(Boolean);
  const scale = Math.min(width, height) / 330;
  return shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": gettext("The token is on square {square}. {total}", { square: at.square, total }) },
    ...places, shape("circle", { class: "token", cx, cy, r: CELL / 2 - 1 }),
    shape("g", { transform: `translate(${width / 2} ${height / 2}) scale(${scale})` },
      ...(roll ?? []).map(die), shape("text", { class: "total", y: 45 }, total), ...below.map((line, index) => shape("text", { class: "total small", y: 72 + 22 * index }, line))));
}

const die = (face, index) => shape("g", { class: "die", transform: `translate(${index ? 6 : -54} -40)` },
  shape("rect", { width: 48, height: 48, rx: 8 }),
  ...PIPS[face].map((pip) => shape("circle", { cx: 12 + 12 * (pip % 3), cy: 12 + 12 * Math.floor(pip / 3), r: 4 })));

// As it stands after these rolls, which may be none.
export function drawWalk(game, dice, isOver) {
  const moves = movesOf(game, dice);
  const lines = moves.map(({ steps, square, factor, total, inJail }, index) => {
    const before = moves[index - 1] ?? START;
    const values = { first: dice[index][0], second: dice[index][1], square, factor, total: number(total), change: number(Math.abs(total - before.total)) };
    const landing = !steps ? gettext("{first} and {second}: still in jail", values)
      : inJail ? gettext("{first} and {second}: sent to jail", values)
        : typeof game.squares[square] === "string" ? gettext("{first} and {second}: a tax of {tax} takes {change}, total {total}", { ...values, tax: game.squares[square].slice(1) })
          : gettext("{first} and {second}: square {square} adds {change}, total {total}", values);
    return element("li", {}, landing, factor > before.factor && `. ${gettext("Passing the start doubled the squares, to ×{factor}", values)}`);
  });
  return [drawBoard(game, moves.at(-1) ?? START, dice.at(-1), moves.map((move) => move.square), isOver), element("ul", { class: "notes" }, ...lines)];
}
