// Slots: the reels stop from left to right, and then the bonus windows.

import { amount, beat, choose, element, gettext, ngettext, select, stakesOf, table, untilLeft } from "/static/client/sdk.js";
import { drawCases, drawSpin, spinTitle, symbolOf } from "./draw.js";

export const VERB = gettext("Spin");
export const HAS_AUTOPLAY = true;
export const hasBonus = () => true;

export function open({ rules }, { signal, say, gameAt }) {
  const [reels, cases, aside] = [element("div", {}), element("div", {}), element("aside", { class: "panel" })];
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  let shown = 0; // spins, the base spin included
  let playsAll = false;

  async function turn(spin, title, atOnce) {
    for (let stopped = 0; !atOnce && stopped < rules.reels + 3; stopped++) {
      const partly = withStopped(stopped, spin);
      reels.replaceChildren(drawSpin(rules, partly, title));
      // The only suspense: the last window is slow when the two on screen are scatters.
      await beat(partly.scatters[0] && partly.scatters[1] ? 1200 : 120, signal);
    }
    reels.replaceChildren(drawSpin(rules, spin, title));
    reels.querySelector("details")?.setAttribute("open", "");
  }

  async function show(outcome, { atOnce = false } = {}) {
    const spins = [outcome.spin, ...(outcome.bonus?.spins ?? [])];
    for (; shown < spins.length; shown++) {
      if (shown) cases.replaceChildren(drawCases(outcome.bonus));
      await turn(spins[shown], spinTitle(shown), atOnce);
    }
    if (outcome.bonus) cases.replaceChildren(drawCases(outcome.bonus));
  }

  async function askForCase() {
    say(gettext("Bonus! Make your choice."));
    const choice = await choose(cases.querySelector(".cases"), gettext("Case"), signal);
    say("");
    return { type: "pick", choice };
  }

  async function askForSpin({ spins_left: left, won_so_far: won }) {
    playsAll ||= await untilLeft(signal, (answer) => {
      const one = element("button", { onclick: () => answer(false) }, gettext("Next free spin"));
      say(ngettext("{count} free spin left, and {won} won so far.", "{count} free spins left, and {won} won so far.", left, { won: amount(won) }),
        " ", one, element("button", { class: "quiet", onclick: () => answer(true) }, gettext("Play them all")));
      one.focus();
    });
    say(gettext("{left} more to come.", { left: left - 1 }));
    await beat(playsAll ? 600 : 0, signal);
    return { type: "spins", through: shown };
  }

  async function showPrizes() {
    const coins = Number(stake.control.value);
    const { jackpots } = await gameAt(coins);
    const lengths = Object.keys(rules.symbols[0].pays);
    const pays = rules.symbols.map(({ id, pays: lineBets }) =>
      [`${symbolOf(rules, id).face} ${symbolOf(rules, id).name}`, ...lengths.map((length) => amount(lineBets[length] * coins / rules.lines.length))]);
    aside.replaceChildren(
      element("ul", { class: "jackpots" }, ...jackpots.map(({ name, value }) => element("li", {}, name, element("b", {}, amount(value))))),
      table([gettext("A line pays, at {stake}", { stake: amount(coins) }), ...lengths.map((length) => `×${length}`)], pays));
  }

  const idle = Array.from({ length: rules.reels }, (_, reel) =>
    Array.from({ length: rules.rows }, (__, row) => rules.symbols[(reel * rules.rows + row) % rules.symbols.length].id));
  reels.append(drawSpin(rules, { grid: idle, scatters: [false, false, false], multiplier: 1, line_wins: [] }, gettext("Ready")));
  stake.addEventListener("change", showPrizes);
  showPrizes();
  return {
    stage: element("div", { class: "stage slots" }, reels, cases),
    controls: [stake],
    aside,
    bet: () => ({ stake: Number(stake.control.value) }),
    reset() {
      [shown, playsAll] = [0, false];
      cases.replaceChildren();
    },
    show,
    ask: (next) => (next.spins_left === null ? askForCase() : askForSpin(next)),
  };
}

const withStopped = (stopped, { grid, scatters, multiplier }) => ({
  grid: grid.map((cells, reel) => cells.map((cell) => (reel < stopped ? cell : null))),
  scatters: scatters.map((scatter, window) => (grid.length + window < stopped ? scatter : null)),
  multiplier,
  line_wins: [],
});
