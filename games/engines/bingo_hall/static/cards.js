// Drawing a card, a ball, and the board of balls that have been called.

import { element, gettext, range } from "/static/client/sdk.js";

const LETTERS = "BINGO";

export const letterOf = (ball) => LETTERS[Math.floor((ball - 1) / 15)];

export const nameOf = (pattern) =>
  ({ line: gettext("Line"), corners: gettext("Corners"), blackout: gettext("Blackout") })[pattern];

// `look` is "won", "close" or nothing. The `wanted` numbers are those that would complete a pattern.
export function drawCard(card, place, { balls = [], caption = "", look, wanted = [] }) {
  const cells = card.map((number, cell) => {
    const state = number === 0 || balls.includes(number) ? "marked" : wanted.includes(number) && "wanted";
    return element("span", { "data-letter": LETTERS[cell % 5], class: state }, number || "★");
  });
  const label = gettext("By rows: {numbers}", { numbers: card.filter(Boolean).join(", ") });
  return element(
    "li",
    { class: "hall-card", "data-look": look },
    element(
      "p",
      {},
      element("span", {}, gettext("Card {number}", { number: place + 1 })),
      " ",
      element("b", {}, caption),
    ),
    element("div", { role: "img", "aria-label": label }, ...cells),
  );
}

export function drawBall(ball) {
  const letter = letterOf(ball);
  return element("span", { class: "hall-ball", "data-letter": letter }, element("small", {}, letter), ball);
}

export function drawBoard(balls) {
  const label = gettext("Balls called: {balls}", { balls: balls.join(", ") || "–" });
  const numbers = range(1, 75).map((ball) =>
    element("span", { "data-letter": letterOf(ball), class: balls.includes(ball) && "marked" }, ball),
  );
  return element("div", { class: "hall-board", role: "img", "aria-label": label }, ...numbers);
}
