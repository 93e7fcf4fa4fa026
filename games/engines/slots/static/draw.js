// A slots outcome: each spin's reels with its winning lines, and the bonus's cases.

import { coins, drawReels, drawSymbol, element, gettext, lineColour, lineDiagrams, ngettext, symbolLegend, symbolsOf } from "/static/client/sdk.js";

const LINES_LISTED = 4;
const SPRITES = {
  "dragons-gold": ["dragon", "crown", "diamond", "castle", "swords", "shield", "scroll", "key", "candle"],
  "fruit-fiesta": ["golden-pear", "pineapple", "watermelon", "grapes", "peach", "strawberry", "orange", "lemon", "cherries"],
  "golden-tiger": ["golden-tiger", "panda", "peacock", "koi", "lantern", "red-envelope", "lotus", "tea", "bamboo"],
  "wild-west-riches": ["sheriff", "gold", "locomotive", "horse", "dynamite", "boots", "whiskey", "snake", "cactus"],
};
// Every machine has these, and its rules do not list them.
const WILD = { id: "wild", name: gettext("Wild"), icon: "★", tag: gettext("Wild") };
const SCATTER = { id: "scatter", name: gettext("Scatter"), icon: "✦", tag: gettext("Bonus") };
const CASE = { id: "case", name: gettext("Case"), icon: "?" };

const ART = new URL("art/", import.meta.url);

export const symbolsIn = (rules) => symbolsOf(rules.symbols, SPRITES, ART, [WILD, SCATTER, CASE]);
export const windowsIn = (rules) => (isScatter) => (isScatter ? symbolsIn(rules)("scatter") : null);

export function draw(rules, outcome) {
  const { bonus } = outcome;
  const freeSpins = (bonus?.spins ?? []).map((spin, index) => drawSpin(rules, spin, spinTitle(index + 1)));
  return element("div", { class: bonus ? "slots full-width" : "slots" },
    element("div", { class: "spins" }, drawSpin(rules, outcome.spin, spinTitle(0)), bonus && drawCases(rules, bonus), ...freeSpins),
    element("p", { class: "summary" }, gettext("Pays in all: {coins}", { coins: coins(outcome.payout) })));
}

export const drawLayout = (rules) => element("div", {},
  symbolLegend([...rules.symbols, WILD, SCATTER].map(({ id }) => symbolsIn(rules)(id))),
  lineDiagrams(rules.reels, rules.rows, rules.lines.map((rows) => rows.map((row, reel) => [reel, row]))));

export const spinTitle = (number) => (number ? gettext("Free spin {number}", { number }) : gettext("This spin"));

export function drawCases(rules, bonus) {
  const boxes = [0, 1, 2].map((index) => element("li", { class: index === bonus.choice ? "chosen" : "" },
    drawSymbol(symbolsIn(rules)("case")), bonus.cases?.[index]));
  const caption = bonus.cases
    ? ngettext("The case chosen held {count} free spin", "The case chosen held {count} free spins", bonus.cases[bonus.choice]) : gettext("Three sealed cases");
  return element("figure", { class: "bonus" }, element("figcaption", {}, caption), element("ol", { class: "cases" }, ...boxes));
}

// While the reels are still turning, the spin has no `win` and no `line_wins`.
export function drawSpin(rules, { grid, scatters, multiplier, win, line_wins: wins = [] }, title) {
  const multiplied = multiplier > 1 ? gettext("{title} at ×{multiplier}", { title, multiplier }) : title;
  const isCapped = wins.reduce((total, line) => total + line.win, 0) > win;
  const nothing = scatters.every(Boolean) ? gettext("three scatters") : gettext("no win");
  const paid = !win ? nothing : isCapped ? gettext("{coins}, the most a spin pays", { coins: coins(win) }) : coins(win);
  const lines = wins.map(({ line, length }) => rules.lines[line].slice(0, length));
  const machine = element("div", { class: "machine" },
    drawReels(grid, symbolsIn(rules), { lines, isWinning: (reel, row) => lines.some((rows) => rows[reel] === row) }), drawReels([scatters], windowsIn(rules)));
  machine.style.setProperty("--reels", rules.reels);
  machine.style.setProperty("--shape", (rules.reels + 1) / rules.rows);
  return element("figure", { class: "spin" }, element("figcaption", {}, win === undefined ? multiplied : `${multiplied}: ${paid}`), machine, winList(rules, wins));
}

function winList(rules, wins) {
  const items = wins.map((win, index) => {
    const item = element("li", {}, [
      gettext("Line {line}: {length} × {symbol}", { line: win.line + 1, length: win.length, symbol: symbolsIn(rules)(win.symbol).name }),
      win.wilds && ngettext("{count} wild", "{count} wilds", win.wilds), coins(win.win), win.jackpot && gettext("{jackpot} jackpot", win),
    ].filter(Boolean).join(", "));
    item.style.borderColor = lineColour(index);
    return item;
  });
  const list = element("ul", { class: "wins" }, ...items);
  return wins.length > LINES_LISTED
    ? element("details", {}, element("summary", {}, gettext("{lines} winning lines", { lines: wins.length })), list)
    : list;
}
