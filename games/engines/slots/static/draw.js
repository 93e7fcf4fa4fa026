// A slots outcome: each spin's grid with its winning lines, and the bonus's cases.

import { coins, element, gettext, lineDiagrams, shape } from "/static/client/sdk.js";

const CELL = 48;
const LINES_LISTED = 4;

const centre = (reel, row) => [(reel + 0.5) * CELL, (row + 0.5) * CELL];
const colour = (index) => `hsl(${(35 + index * 137) % 360} 85% 50%)`;

export function draw(rules, outcome) {
  const { bonus } = outcome;
  const freeSpins = (bonus?.spins ?? []).map((spin, index) => drawSpin(rules, spin, spinTitle(index + 1)));
  return element("div", { class: bonus ? "slots full-width" : "slots" },
    element("div", { class: "spins" },
      drawSpin(rules, outcome.spin, gettext("Base spin")), ...(bonus ? [drawCases(bonus)] : []), ...freeSpins),
    element("p", { class: "summary" }, gettext("Won in all: {coins}", { coins: coins(outcome.payout) })));
}

export const drawLayout = (rules) =>
  lineDiagrams(rules.reels, rules.rows, rules.lines.map((rows) => rows.map((row, reel) => [reel, row])));

export const spinTitle = (number) => (number ? gettext("Free spin {number}", { number }) : gettext("Spin"));

export function drawCases(bonus) {
  const boxes = [0, 1, 2].map((index) =>
    element("li", { class: index === bonus.choice ? "chosen" : "" }, bonus.cases?.[index] ?? "?"));
  const caption = bonus.cases
    ? gettext("The case chosen held {spins} free spins", { spins: bonus.cases[bonus.choice] }) : gettext("Three sealed cases");
  return element("figure", {}, element("figcaption", {}, caption), element("ol", { class: "cases" }, ...boxes));
}

// While reels are still turning, their cells and windows are null, and the spin has no `win`.
export function drawSpin(rules, spin, title) {
  const lineTotal = spin.line_wins.reduce((total, line) => total + line.win, 0);
  const won = spin.win ? coins(spin.win) : spin.win === 0 ? gettext("no win") : "…";
  const caption = `${spin.multiplier > 1 ? gettext("{title} at ×{multiplier}", { title, multiplier: spin.multiplier }) : title}: `
    + (lineTotal > spin.win ? gettext("{won}, the most a spin pays", { won }) : won);
  return element("figure", { class: "spin" },
    element("figcaption", {}, caption), grid(rules, spin, caption), winList(rules, spin.line_wins));
}

export function symbolOf(rules, id) {
  if (id === null) return { name: gettext("Turning"), face: "" };
  const symbol = rules.symbols.find((each) => each.id === id) ?? { name: gettext("Wild"), icon: "W" };
  return { name: symbol.name ?? id, face: symbol.icon ?? id.slice(0, 2) };
}

function grid(rules, spin, label) {
  const runs = spin.line_wins.map((win) => rules.lines[win.line].slice(0, win.length));
  const lines = runs.map((rows, index) => shape("polyline", {
    class: "line", stroke: colour(index), points: rows.map((row, reel) => centre(reel, row)).join(" "),
  }));
  const places = spin.grid.flatMap((cells, reel) => cells.map((id, row) => ({ id, reel, row })));
  const tiles = places.map(({ id, reel, row }) => shape("rect", {
    class: `tile${id === "wild" ? " wild" : id === null ? " turning" : ""}${runs.some((rows) => rows[reel] === row) ? " winning" : ""}`,
    x: reel * CELL + 2, y: row * CELL + 2, width: CELL - 4, height: CELL - 4, rx: 6,
  }));
  const faces = places.map(({ id, reel, row }) => {
    const [x, y] = centre(reel, row);
    const { name, face } = symbolOf(rules, id);
    return shape("text", { class: "face", x, y }, face, shape("title", {}, name));
  });
  const height = rules.rows * CELL;
  const windows = spin.scatters.map((scatter, index) => shape("text",
    { class: scatter ? "scatter" : scatter === null ? "turning" : "blank", x: (rules.reels + 0.4) * CELL, y: (index + 0.5) * height / 3 }, "★"));
  return shape("svg", { viewBox: `0 0 ${(rules.reels + 0.8) * CELL} ${height}`, role: "img", "aria-label": label },
    ...tiles, ...lines, ...faces, ...windows);
}

function winList(rules, wins) {
  const items = wins.map((win, index) => {
    const item = element("li", {}, [
      gettext("Line {line}: {length} × {symbol}", { line: win.line + 1, length: win.length, symbol: symbolOf(rules, win.symbol).name }),
      win.wilds && gettext("{wilds} wild", win), coins(win.win), win.jackpot && gettext("{jackpot} jackpot", win),
    ].filter(Boolean).join(", "));
    item.style.borderColor = colour(index);
    return item;
  });
  const list = element("ul", { class: "wins" }, ...items);
  return wins.length > LINES_LISTED
    ? element("details", {}, element("summary", {}, gettext("{lines} winning lines", { lines: wins.length })), list)
    : list;
}
