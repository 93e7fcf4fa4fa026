// A keno outcome: the board with the picks, the numbers drawn and the hits. While balls are still being drawn, it has no `payout`.

import { coins, element, gettext, ngettext, range } from "/static/client/sdk.js";

export const board = (cells) => element("ol", { class: "numbers" }, ...cells.map((cell) => element("li", {}, cell)));

export const lookOf = (number, picks, { balls }) => `${picks.includes(number) ? "picked" : ""} ${balls.includes(number) ? "drawn" : ""}`;

export function summaryOf({ hits: { length }, payout }) {
  const hits = length ? ngettext("{count} hit", "{count} hits", length) : gettext("No hits");
  return payout === undefined ? gettext("{hits} so far", { hits })
    : payout ? gettext("{hits}: pays {coins}", { hits, coins: coins(payout) }) : gettext("{hits}: pays nothing", { hits });
}

export function draw(rules, outcome, { selection: { numbers: picks, risk } }) {
  const numbers = board(range(1, rules.numbers));
  [...numbers.children].forEach((cell, index) => { cell.className = lookOf(index + 1, picks, outcome); });
  const inOrder = (list) => list.toSorted((one, other) => one - other).join(", ");
  return element("div", { class: "keno" }, element("p", { class: "summary" }, summaryOf(outcome)), numbers,
    element("p", {}, gettext("Picked, at {risk} risk: {picks}. Drawn: {balls}.", { risk: gettext(risk), picks: inOrder(picks), balls: inOrder(outcome.balls) })));
}
