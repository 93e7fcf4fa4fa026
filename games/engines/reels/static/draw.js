// An outcome of a machine with reel strips: each step's reels, with what it pays.

import { coins, drawReels, element, gettext, lineColour, lineDiagrams, ngettext, sum, symbolLegend, symbolsOf } from "/static/client/sdk.js";
import { isWinning } from "./recompute.js";

const WINS_LISTED = 4;
const SPRITES = {
  "gem-quarry": ["diamond", "ruby", "sapphire", "amber", "pickaxe", "rock", "coin", "candle", "dynamite", "map"],
  hanabi: ["chrysanthemum", "peony", "comet", "willow", "sparkler", "spark", "rocket", "night"],
  "harbour-lights": ["ship", "whale", "anchor", "compass", "crab", "fish", "shell", "wave", "lantern", "star"],
  "jade-paths": ["panda", "crane", "koi", "lotus", "teapot", "bamboo", "blossom", "leaf", "jade", "gate"],
};
const ART = new URL("art/", import.meta.url);

export function symbolsIn({ symbols, wild, scatter }) {
  const tagOf = (id) => (id === wild?.symbol ? gettext("Wild") : id === scatter?.symbol ? gettext("Scatter") : null);
  return symbolsOf(symbols.map((symbol) => ({ ...symbol, tag: tagOf(symbol.id) })), SPRITES, ART);
}

export function draw(rules, outcome) {
  const spins = spinsOf(outcome);
  const figures = spins.flatMap(({ spin, title }) => spin.steps.map((step, number) => drawStep(rules, step, title, number)));
  const total = sum(spins.map(({ spin }) => spin.win)) > outcome.payout
    ? gettext("Pays in all: {coins}, the most that a round pays", { coins: coins(outcome.payout) })
    : gettext("Pays in all: {coins}", { coins: coins(outcome.payout) });
  return element("div", { class: figures.length > 1 ? "reels full-width" : "reels" },
    !outcome.spin && element("p", {}, gettext("The free spins were bought.")),
    element("div", { class: "spins" }, ...figures), element("p", { class: "summary" }, total));
}

export const drawLayout = (rules) => element("div", {}, symbolLegend(rules.symbols.map(({ id }) => symbolsIn(rules)(id))),
  rules.lines && lineDiagrams(rules.strips.length, rules.rows, rules.lines.map((rows) => rows.map((row, reel) => [reel, row]))));

export const spinsOf = ({ spin, free_spins: freeSpins }) => [
  ...spin ? [{ spin, title: gettext("This spin") }] : [],
  ...freeSpins.map((each, index) => ({ spin: each, title: gettext("Free spin {number}", { number: index + 1 }) })),
];

// While the reels are still moving, and before the first spin, a step has no `wins`.
export function drawStep(rules, step, spinTitle, number = 0) {
  const title = number ? gettext("Cascade {number}", { number }) : spinTitle;
  const nothing = number ? gettext("no more wins") : gettext("no win");
  const won = step.wins && step.scatter_win + sum(step.wins.map((each) => each.win));
  const multiplied = step.multiplier > 1 ? gettext("{title} at ×{multiplier}", { title, multiplier: step.multiplier }) : title;
  const caption = step.wins ? `${multiplied}: ${won ? coins(won) : step.spins_won ? gettext("free spins") : nothing}` : multiplied;
  const reels = drawReels(step.grid, symbolsIn(rules), step.wins && {
    isWinning: (reel, row) => isWinning(rules, step, reel, row),
    lines: step.wins.map(({ line, length }) => rules.lines?.[line].slice(0, length)),
  });
  const figure = element("figure", { class: "spin" }, element("figcaption", {}, caption), reels, step.wins && winList(rules, step));
  figure.style.setProperty("--shape", step.grid.length / rules.rows);
  return figure;
}

// Lists every win of a round so far, each with its spin and cascade. It returns null for a round with only one step, or no win.
export function drawAllWins(rules, outcome) {
  const spins = spinsOf(outcome);
  const steps = spins.flatMap(({ spin, title }) => spin.steps.map((step, number) => {
    const cascade = gettext("Cascade {number}", { number });
    return { step, title: !number ? title : spins.length > 1 ? `${title} · ${cascade}` : cascade };
  }));
  const items = steps.flatMap(({ step, title }) => winItems(rules, step).map((item) => {
    item.prepend(`${title} · `);
    return item;
  }));
  if (steps.length < 2 || !items.length) return null;
  const summary = ngettext("{count} win in this round", "{count} wins in this round", items.length);
  return element("details", { open: items.length <= 2 * WINS_LISTED }, element("summary", {}, summary), element("ul", { class: "wins" }, ...items));
}

function winItems(rules, { wins, scatters, scatter_win: scatterWin, spins_won: spinsWon }) {
  const items = wins.map(({ symbol, length, line, ways, win }, index) => {
    const where = line === null ? ngettext("{count} way", "{count} ways", ways) : gettext("Line {line}", { line: line + 1 });
    const item = element("li", {}, `${where}: ${length} × ${symbolsIn(rules)(symbol).name}, ${coins(win)}`);
    item.style.borderColor = lineColour(index);
    return item;
  });
  const awards = [scatterWin && coins(scatterWin), spinsWon && ngettext("{count} free spin", "{count} free spins", spinsWon)].filter(Boolean);
  if (awards.length) items.unshift(element("li", {}, `${ngettext("{count} scatter", "{count} scatters", scatters)}: ${awards.join(", ")}`));
  return items;
}

function winList(rules, step) {
  const items = winItems(rules, step);
  const list = element("ul", { class: "wins" }, ...items);
  return items.length > WINS_LISTED
    ? element("details", {}, element("summary", {}, gettext("{wins} wins", { wins: items.length })), list)
    : list;
}
