// A bingo outcome: the card with its marked cells and complete lines, and the balls in the order called.
// While balls are still being called, it has no `payout`.

import { coins, element, gettext, lineDiagrams, ngettext, shape } from "/static/client/sdk.js";

const SIDE = 5;
const CELL = 60;
const FREE_STAR = 0;
const LETTERS = "BINGO";

const letterOf = (ball) => LETTERS[Math.floor((ball - 1) / 15)];

const centre = (cell) => ({ x: ((cell % SIDE) + 0.5) * CELL, y: (Math.floor(cell / SIDE) + 1.25) * CELL });

export function draw(rules, outcome) {
  const lines = outcome.lines ? ngettext("{count} line", "{count} lines", outcome.lines) : gettext("No line");
  const summary = outcome.payout === undefined ? gettext("{lines} so far", { lines })
    : outcome.payout ? gettext("{lines}: pays {coins}", { lines, coins: coins(outcome.payout) }) : gettext("{lines}: pays nothing", { lines });
  const balls = outcome.balls.map((ball) => element("li", { class: `${letterOf(ball)} ${outcome.card.includes(ball) ? "on-card" : ""}` }, ball));
  const last = outcome.balls.at(-1);
  return element("div", { class: "bingo" },
    card(outcome, summary),
    element("div", {},
      element("div", { class: "call" },
        element("span", { class: `called ${last ? letterOf(last) : ""}`, "aria-hidden": "true" }, last && element("small", {}, letterOf(last)), last),
        element("div", {}, element("p", { class: "summary" }, summary),
          element("p", {}, gettext("{called} of {balls} balls called", { called: balls.length, balls: rules.balls })))),
      element("ol", { class: "balls" }, ...balls)));
}

export function drawLayout() {
  const steps = [...Array(SIDE).keys()];
  const line = (place) => steps.map(place);
  return lineDiagrams(SIDE, SIDE, [
    ...steps.map((row) => line((step) => [step, row])), ...steps.map((column) => line((step) => [column, step])),
    line((step) => [step, step]), line((step) => [SIDE - 1 - step, step]),
  ]);
}

function card(outcome, summary) {
  const marked = new Set([FREE_STAR, ...outcome.balls]);
  const inLine = new Set(outcome.line_cells.flat());
  const letters = [...LETTERS].map((letter, column) => shape("g", { class: `letter ${letter}` },
    shape("rect", { x: column * CELL, width: CELL, height: CELL * 0.72 }), shape("text", { x: centre(column).x, y: CELL * 0.38 }, letter)));
  const lines = outcome.line_cells.map((cells) => {
    const [from, to] = [centre(cells[0]), centre(cells.at(-1))];
    return shape("line", { class: "line", x1: from.x, y1: from.y, x2: to.x, y2: to.y });
  });
  const cells = outcome.card.map((number, cell) => {
    const { x, y } = centre(cell);
    const state = `${marked.has(number) ? " marked" : ""}${inLine.has(cell) ? " in-line" : ""}`;
    return shape("g", { class: `cell ${LETTERS[cell % SIDE]}${state}` },
      shape("circle", { cx: x, cy: y, r: CELL * 0.42 }),
      shape("text", { x, y }, number === FREE_STAR ? "★" : number));
  });
  const viewBox = `0 0 ${SIDE * CELL} ${(SIDE + 0.75) * CELL}`;
  const label = gettext("Bingo card, by rows: {numbers}. {summary}", { numbers: outcome.card.filter(Boolean).join(", "), summary });
  return shape("svg", { viewBox, role: "img", "aria-label": label },
    ...letters, ...lines, ...cells);
}
