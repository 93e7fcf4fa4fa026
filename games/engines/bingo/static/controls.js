// Bingo: the balls are called one at a time, at a steady pace.

import { beat, element, gettext, select, stakesOf } from "/static/client/sdk.js";
import { draw } from "./draw.js";

export const VERB = gettext("Buy a card");

export function open({ rules }, { signal }) {
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const stage = element("div", { class: "stage" }, draw(rules, { card: Array(25).fill("").with(12, 0), balls: [], lines: 0, line_cells: [] }));
  async function show(outcome) {
    for (let called = 0; called <= outcome.balls.length; called++) {
      stage.replaceChildren(draw(rules, called < outcome.balls.length ? after(called, outcome) : outcome));
      await beat(110, signal);
    }
  }
  return { stage, controls: [stake], bet: () => ({ stake: Number(stake.control.value) }), show };
}

function after(called, { card, balls, line_cells: lines }) {
  const marked = new Set([0, ...balls.slice(0, called)]);
  const complete = lines.filter((line) => line.every((cell) => marked.has(card[cell])));
  return { card, balls: balls.slice(0, called), lines: complete.length, line_cells: complete };
}
