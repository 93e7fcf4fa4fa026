// Keno: pick numbers on the board, and see the balls drawn one at a time.

import { amount, beat, element, gettext, select, stakesOf, table } from "/static/client/sdk.js";
import { draw } from "./draw.js";

export const VERB = gettext("Draw");

export function open({ rules }, { signal }) {
  const [stage, aside] = [element("div", { class: "stage" }), element("aside", { class: "panel" })];
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const risk = select(gettext("Risk"), "risk", rules.risks.map(({ id }) => [id, id]));
  const paytable = () => rules.risks.find(({ id }) => id === risk.control.value).pay100;
  let [picks, placed] = [[], null];

  function offerPicks(outcome = { balls: [], hits: [] }) {
    stage.replaceChildren(draw(rules, outcome, { selection: { numbers: picks } }));
    stage.querySelectorAll("li").forEach((cell, index) => cell.replaceChildren(
      element("button", { type: "button", "aria-pressed": String(picks.includes(index + 1)), onclick: () => toggle(index + 1) }, index + 1)));
    const rows = paytable()[picks.length - 1]?.map((pay100, hits) => [hits, amount(pay100 * stake.control.value / 100)]);
    aside.replaceChildren(rows ? table([gettext("Hits"), gettext("Pays")], rows)
      : gettext("Pick 1 to {most} numbers to see what they pay.", { most: paytable().length }));
  }

  function toggle(picked) {
    picks = (picks.includes(picked) ? picks.filter((each) => each !== picked) : [...picks, picked]).slice(0, paytable().length);
    offerPicks();
    stage.querySelectorAll("button")[picked - 1].focus();
  }

  function bet() {
    if (!picks.length) throw new Error(gettext("Pick at least one number first."));
    return { stake: Number(stake.control.value), selection: { numbers: picks, risk: risk.control.value } };
  }

  async function show(outcome) {
    for (const drawn of outcome.balls.keys()) {
      const balls = outcome.balls.slice(0, drawn + 1);
      stage.replaceChildren(draw(rules, { balls, hits: outcome.hits.filter((hit) => balls.includes(hit)) }, placed));
      await beat(250, signal);
    }
    offerPicks(outcome);
  }

  for (const control of [stake, risk]) control.addEventListener("change", () => offerPicks());
  offerPicks();
  return { stage, aside, controls: [stake, risk], bet, reset: (taken) => (placed = taken), show };
}
