// Keno: pick numbers on the board, and see the balls drawn one at a time.

import { amount, beat, element, gettext, moveWithArrows, ngettext, range, select, setTo, sound, stakesOf, table } from "/static/client/sdk.js";
import { board, lookOf, summaryOf } from "./draw.js";

export const VERB = gettext("Draw");

const UNDRAWN = { balls: [], hits: [] };

export function open({ rules }, { signal, say }) {
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const risk = select(gettext("Risk"), "risk", rules.risks.map(({ id }) => [id, gettext(id)]));
  const buttons = range(1, rules.numbers).map((picked) => element("button", { type: "button", onclick: () => toggle(picked) }, picked));
  const [numbers, summary, balls, aside] = [board(buttons), element("p", { class: "summary" }), element("ol", { class: "balls" }), element("aside", { class: "panel" })];
  const stage = element("div", { class: "stage" }, element("div", { class: "keno" }, summary, numbers, balls));
  const paytable = () => rules.risks.find(({ id }) => id === risk.control.value).pay100;
  let picks = [];

  function paint(outcome = UNDRAWN) {
    buttons.forEach((button, index) => {
      button.parentNode.className = lookOf(index + 1, picks, outcome);
      button.setAttribute("aria-pressed", picks.includes(index + 1));
    });
    summary.textContent = outcome.balls.length ? summaryOf(outcome) : gettext("{picked} of up to {most} picked", { picked: picks.length, most: paytable().length });
    if (!outcome.balls.length) balls.replaceChildren();
    balls.append(...outcome.balls.slice(balls.children.length).map((ball) => element("li", { class: picks.includes(ball) && "hit" }, ball)));
    const rows = paytable()[picks.length - 1]?.map((pay100, hits) => [hits, amount(pay100 * stake.control.value / 100)]);
    aside.replaceChildren(rows ? table([gettext("Hits"), gettext("Pays")], rows) : gettext("Pick some numbers to see what they pay."));
  }

  function toggle(picked) {
    if (stage.classList.contains("in-play")) return;
    const most = paytable().length;
    if (!picks.includes(picked) && picks.length >= most) {
      return say(ngettext("You can pick {count} number at most. Take one off first.", "You can pick {count} numbers at most. Take one off first.", most));
    }
    picks = picks.includes(picked) ? picks.filter((each) => each !== picked) : [...picks, picked];
    sound("chip");
    say();
    paint();
  }

  function bet() {
    if (!picks.length) throw new Error(gettext("Pick at least one number first."));
    if (picks.length > paytable().length) throw new Error(gettext("That is too many numbers for this risk. Take some off."));
    return { stake: Number(stake.control.value), selection: { numbers: picks, risk: risk.control.value } };
  }

  function reset(placed) {
    picks = placed.selection.numbers;
    setTo(stake, placed.stake);
    setTo(risk, placed.selection.risk);
    paint();
  }

  async function show(outcome, { atOnce = false } = {}) {
    for (let drawn = 1; !atOnce && drawn <= outcome.balls.length; drawn++) {
      const called = outcome.balls.slice(0, drawn);
      paint({ balls: called, hits: outcome.hits.filter((hit) => called.includes(hit)) });
      sound("ball");
      await beat(280, signal);
    }
    paint(outcome);
  }

  for (const { control } of [stake, risk]) control.addEventListener("change", () => paint());
  balls.setAttribute("aria-label", gettext("Balls drawn"));
  moveWithArrows(buttons);
  paint();
  return { stage, aside, controls: [stake, risk], bet, reset, show };
}
