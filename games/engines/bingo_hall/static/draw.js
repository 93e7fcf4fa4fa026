// A bet's outcome, or a table's, as a picture for the fairness page and the admin.

import { coins, element, gettext, ngettext } from "/static/client/sdk.js";
import { drawCard, letterOf, nameOf } from "./cards.js";

// A table's outcome has no bet.
export function draw(_rules, outcome, bet) {
  return element("div", { class: "hall" }, ...(bet ? drawBet(outcome) : drawTable(outcome)));
}

function drawTable({ balls }) {
  const inOrder = balls.map((ball) => element("li", { "data-letter": letterOf(ball), class: "marked" }, ball));
  const summary = balls.length
    ? ngettext("{count} ball was called.", "{count} balls were called, in this order.", balls.length)
    : gettext("No ball was called.");
  return [element("p", {}, summary), element("ol", { class: "hall-order" }, ...inOrder)];
}

function drawBet({ cards, wins, refunded }) {
  const facts = wins.map(({ pattern, card, call, amount }) => {
    const values = { prize: nameOf(pattern), number: card + 1, call, coins: coins(amount) };
    return element("p", {}, gettext("{prize}: card {number} won {coins}, on call {call}.", values));
  });
  const drawn = cards.map((card, place) => {
    const patterns = wins.filter((win) => win.card === place).map(({ pattern }) => nameOf(pattern));
    return drawCard(card, place, { caption: patterns.join(", "), look: patterns.length > 0 && "won" });
  });
  const refund = refunded && element("p", {}, gettext("There were too few players, so the stake came back."));
  return [...facts, refund, element("ul", { class: "hall-cards" }, ...drawn)];
}

export function drawPastSpin(_rules, { balls }) {
  const text = balls.length ? ngettext("{count} call", "{count} calls", balls.length) : gettext("No game");
  return element("li", { class: "hall-past" }, text);
}
