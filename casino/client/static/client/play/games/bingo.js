// Bingo: the balls are called one at a time, at a steady pace.

import { draw } from "../../drawing/bingo.js";
import { element } from "../../drawing/elements.js";
import { beat, select, stakesOf } from "../ui.js";

export const VERB = "Buy a card";

export function open({ rules }, signal) {
  const stake = select("Stake", "stake", stakesOf(rules.stake));
  const stage = element("div", { class: "stage" }, draw(rules, { card: Array(25).fill("").with(12, 0), balls: [], lines: 0, line_cells: [] }));
  async function show(outcome) {
    for (let called = 0; outcome && called <= outcome.balls.length; called++) {
      stage.replaceChildren(draw(rules, called < outcome.balls.length ? after(called, outcome) : outcome));
      await beat(110, signal);
    }
  }
  return { stage, controls: [stake], bet: () => ({ stake: Number(stake.control.value) }), reset() {}, show };
}

function after(called, { card, balls, line_cells: lines }) {
  const marked = new Set([0, ...balls.slice(0, called)]);
  const complete = lines.filter((line) => line.every((cell) => marked.has(card[cell])));
  return { card, balls: balls.slice(0, called), lines: complete.length, line_cells: complete };
}
