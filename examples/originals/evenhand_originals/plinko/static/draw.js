// An outcome as a picture, for the room, the fairness page and the admin. Lengths are in slots, from the first peg.

import { coins, element, gettext, number, range, shape, sum } from "/static/client/sdk.js";
import { riskName, rowsOf, tableFor } from "./tables.js";

const ROW = 0.7;
const PEG = 0.09;
const BALL = 0.2;

const times = (pay100) => `×${number(pay100 / 100)}`;
const place = (row, rights) => [rights - row / 2, row * ROW];

export const ball = (attributes) => shape("circle", { class: "plinko-ball", r: BALL, ...attributes });

// Where the ball touches each row's peg, and then where it rests.
export function trail(path) {
  return range(0, path.length + 1)
    .map((row) => place(row, sum(path.slice(0, row))))
    .map(([x, y]) => [x, y - PEG - BALL]);
}

// A table's pegs and slots, with the path of a ball if one has landed.
export function board(table, outcome) {
  const rows = rowsOf(table);
  const pegs = range(0, rows)
    .flatMap((row) => range(0, row + 1).map((rights) => place(row, rights)))
    .map(([cx, cy]) => shape("circle", { class: "plinko-peg", cx, cy, r: PEG }));
  const viewBox = [-(rows + 1) / 2, -ROW, rows + 1, (rows + 1) * ROW].join(" ");
  return element("div", { class: "plinko-board" },
    shape("svg", { viewBox, "aria-hidden": "true" }, ...pegs, ...(outcome ? landed(outcome.path) : [])),
    slots(table, outcome?.slot));
}

function landed(path) {
  const points = trail(path);
  const [cx, cy] = points.at(-1);
  return [shape("polyline", { class: "plinko-trail", points: points.join(" ") }), ball({ cx, cy })];
}

function slots({ pay100 }, landedIn) {
  const labels = pay100.map(times);
  const list = element("ol", { "aria-label": gettext("Slots") }, ...labels.map((label, slot) =>
    element("li", { class: pay100[slot] > 100 && "plinko-gain", "aria-current": slot === landedIn && "true" }, label)));
  list.style.setProperty("--letters", labels.length * Math.max(...labels.map((label) => label.length)));
  return list;
}

export function draw(rules, outcome, { selection }) {
  const facts = gettext("Risk: {risk} · Slot {slot} of {slots} · {multiplier} · Worth {coins}", {
    risk: riskName(selection.risk),
    slot: outcome.slot + 1,
    slots: selection.rows + 1,
    multiplier: times(outcome.pay100),
    coins: coins(outcome.payout),
  });
  return element("div", { class: "plinko-game" }, board(tableFor(rules, selection), outcome), element("p", {}, facts));
}
