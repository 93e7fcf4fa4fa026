// Bingo: the balls are called one at a time, at a steady pace.

import { beat, element, gettext, select, setTo, sound, stakesOf } from "/static/client/sdk.js";
import { draw } from "./draw.js";

export const VERB = gettext("Buy a card");

const BLANK = { card: Array(25).fill("").with(12, 0), balls: [], lines: 0, line_cells: [] };

export function open({ rules }, { signal }) {
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const stage = element("div", { class: "stage" }, draw(rules, BLANK));
  async function show(outcome, { atOnce = false } = {}) {
    for (let called = 0; !atOnce && called < outcome.balls.length; called++) {
      stage.replaceChildren(draw(rules, after(called, outcome)));
      await beat(200, signal);
      sound("ball");
    }
    stage.replaceChildren(draw(rules, outcome));
  }
  return { stage, controls: [stake], bet: () => ({ stake: Number(stake.control.value) }), reset: (bet) => setTo(stake, bet.stake), show };
}

function after(called, { card, balls, line_cells: lines }) {
  const marked = new Set([0, ...balls.slice(0, called)]);
  const complete = lines.filter((line) => line.every((cell) => marked.has(card[cell])));
  return { card, balls: balls.slice(0, called), lines: complete.length, line_cells: complete };
}
