// An outcome of a machine with reel strips: each step's grid, with what it won.

import { coins, element, gettext, lineDiagrams, ngettext, shape, sum } from "/static/client/sdk.js";
import { isWinning } from "./recompute.js";

const CELL = 48;
const WINS_LISTED = 4;

const centre = (reel, row) => [(reel + 0.5) * CELL, (row + 0.5) * CELL];
const colour = (index) => `hsl(${(35 + index * 137) % 360} 85% 50%)`;

export function draw(rules, outcome) {
  const spins = spinsOf(outcome);
  const figures = spins.flatMap(({ spin, title }) => spin.steps.map((step, number) => drawStep(rules, step, title, number)));
  const total = sum(spins.map(({ spin }) => spin.win)) > outcome.payout
    ? gettext("Won in all: {coins}, the most that a round pays", { coins: coins(outcome.payout) })
    : gettext("Won in all: {coins}", { coins: coins(outcome.payout) });
  return element("div", { class: figures.length > 1 ? "reels full-width" : "reels" },
    !outcome.spin && element("p", {}, gettext("The free spins were bought.")),
    element("div", { class: "spins" }, ...figures), element("p", { class: "summary" }, total));
}

export const drawLayout = (rules) => (rules.lines
  ? lineDiagrams(rules.strips.length, rules.rows, rules.lines.map((rows) => rows.map((row, reel) => [reel, row])))
  : element("div", {}));

export const spinsOf = ({ spin, free_spins: freeSpins }) => [
  ...spin ? [{ spin, title: gettext("Spin") }] : [],
  ...freeSpins.map((each, index) => ({ spin: each, title: gettext("Free spin {number}", { number: index + 1 }) })),
];

export function symbolOf(rules, id) {
  if (id === null) return { name: gettext("Turning"), face: "" };
  const symbol = rules.symbols.find((each) => each.id === id);
  return { name: symbol.name ?? id, face: symbol.icon ?? [...symbol.name ?? id].slice(0, 7).join("") };
}

// While reels are still turning, their cells are null. Then, and before the first spin, there is only a grid.
export function drawStep(rules, step, spinTitle, number = 0) {
  const title = number ? gettext("{title}, cascade {number}", { title: spinTitle, number }) : spinTitle;
  const nothing = number ? gettext("no more wins") : gettext("no win");
  const won = step.wins && step.scatter_win + sum(step.wins.map((each) => each.win));
  const multiplied = step.multiplier > 1 ? gettext("{title} at ×{multiplier}", { title, multiplier: step.multiplier }) : title;
  const caption = step.wins ? `${multiplied}: ${won ? coins(won) : step.spins_won ? gettext("free spins") : nothing}` : multiplied;
  return element("figure", { class: "spin" },
    element("figcaption", {}, caption), grid(rules, step, caption), step.wins && winList(rules, step));
}

function grid(rules, step, label) {
  const places = step.grid.flatMap((cells, reel) => cells.map((id, row) => ({ id, reel, row })));
  const look = (id) => (id === null ? "turning" : id === rules.wild?.symbol ? "wild" : id === rules.scatter?.symbol ? "scatter" : "");
  const tiles = places.map(({ id, reel, row }) => shape("rect", {
    class: `tile ${look(id)} ${step.wins && isWinning(rules, step, reel, row) ? "winning" : ""}`,
    x: reel * CELL + 2, y: row * CELL + 2, width: CELL - 4, height: CELL - 4, rx: 6,
  }));
  const lines = (step.wins ?? []).map(({ line, length }, index) => line !== null && shape("polyline", {
    class: "line", stroke: colour(index), points: rules.lines[line].slice(0, length).map((row, reel) => centre(reel, row)).join(" "),
  }));
  const faces = places.map(({ id, reel, row }) => {
    const [[x, y], { name, face }] = [centre(reel, row), symbolOf(rules, id)];
    return shape("text", { class: /[\p{L}\p{N}]{3}/u.test(face) ? "word" : "", x, y }, face, shape("title", {}, name));
  });
  return shape("svg", { viewBox: `0 0 ${step.grid.length * CELL} ${rules.rows * CELL}`, role: "img", "aria-label": label },
    ...tiles, ...lines, ...faces);
}

function winList(rules, { wins, scatters, scatter_win: scatterWin, spins_won: spinsWon }) {
  const items = wins.map(({ symbol, length, line, ways, win }, index) => {
    const where = line === null ? ngettext("{count} way", "{count} ways", ways) : gettext("Line {line}", { line: line + 1 });
    const item = element("li", {}, `${where}: ${length} × ${symbolOf(rules, symbol).name}, ${coins(win)}`);
    item.style.borderColor = colour(index);
    return item;
  });
  const awards = [scatterWin && coins(scatterWin), spinsWon && ngettext("{count} free spin", "{count} free spins", spinsWon)].filter(Boolean);
  if (awards.length) items.unshift(element("li", {}, `${ngettext("{count} scatter", "{count} scatters", scatters)}: ${awards.join(", ")}`));
  const list = element("ul", { class: "wins" }, ...items);
  return items.length > WINS_LISTED
    ? element("details", {}, element("summary", {}, gettext("{wins} wins", { wins: items.length })), list)
    : list;
}
