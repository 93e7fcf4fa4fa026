// Slots: the reels stop from left to right, and then the bonus windows.

import { element } from "../../drawing/elements.js";
import { drawCases, drawSpin, symbolOf } from "../../drawing/slots.js";
import * as api from "../api.js";
import { beat, choose, number, select, stakesOf, table } from "../ui.js";

export const VERB = "Spin";
export const HAS_AUTOPLAY = true;
export const hasBonus = () => true;

export function open(game, signal) {
  const { rules } = game;
  const [reels, cases, aside] = [element("div", {}), element("div", {}), element("aside", { class: "panel" })];
  const stake = select("Stake", "stake", stakesOf(rules.stake));
  let shown = 0; // spins, the base spin included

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
    const spins = outcome ? [outcome.spin, ...(outcome.bonus?.spins ?? [])] : [];
    for (; shown < spins.length; shown++) {
      if (shown) cases.replaceChildren(drawCases(outcome.bonus));
      await turn(spins[shown], shown ? `Free spin ${shown}` : "Spin", atOnce);
    }
    if (outcome?.bonus) cases.replaceChildren(drawCases(outcome.bonus));
  }

  async function showPrizes() {
    const coins = Number(stake.control.value);
    const { jackpots } = await api.get(`games/${game.slug}/versions/${game.version}?stake=${coins}`);
    const lengths = Object.keys(rules.symbols[0].pays);
    const pays = rules.symbols.map(({ id, pays: lineBets }) =>
      [`${symbolOf(rules, id).face} ${symbolOf(rules, id).name}`, ...lengths.map((length) => number(lineBets[length] * coins / rules.lines.length))]);
    aside.replaceChildren(
      element("ul", { class: "jackpots" }, ...jackpots.map(({ name, value }) => element("li", {}, name, element("b", {}, number(value))))),
      table([`A line pays, at ${number(coins)}`, ...lengths.map((length) => `×${length}`)], pays));
  }

  const idle = Array.from({ length: rules.reels }, (_, reel) =>
    Array.from({ length: rules.rows }, (__, row) => rules.symbols[(reel * rules.rows + row) % rules.symbols.length].id));
  reels.append(drawSpin(rules, { grid: idle, scatters: [false, false, false], multiplier: 1, line_wins: [] }, "Ready"));
  stake.addEventListener("change", showPrizes);
  showPrizes();
  return {
    stage: element("div", { class: "stage slots" }, reels, cases),
    controls: [stake],
    aside,
    bet: () => ({ stake: Number(stake.control.value) }),
    reset() {
      shown = 0;
      cases.replaceChildren();
    },
    show,
    pick: () => choose(cases.querySelector(".cases"), "Case", signal),
    spinsShown: () => shown - 1,
  };
}

const withStopped = (stopped, { grid, scatters, multiplier }) => ({
  grid: grid.map((cells, reel) => cells.map((cell) => (reel < stopped ? cell : null))),
  scatters: scatters.map((scatter, window) => (grid.length + window < stopped ? scatter : null)),
  multiplier,
  line_wins: [],
});

export function upTo(rules, _bet, { spin, bonus }, { picked, spins: played }) {
  if (!bonus || (picked && played >= bonus.spins.length)) return {};
  if (!picked) return { status: "awaiting_pick", outcome: { spin, bonus: { cases: null, choice: null, spins: [] } } };
  const spins = bonus.spins.slice(0, played);
  const extra = rules.free_spins.extra_spins * spins.filter((each) => each.scatters.every(Boolean)).length;
  const awarded = Math.min(bonus.cases[bonus.choice] + extra, rules.free_spins.max_spins);
  const won = [spin, ...spins].reduce((total, each) => total + each.win, 0);
  return { status: "awaiting_spins", outcome: { spin, bonus: { ...bonus, spins } }, next: { spins_left: awarded - played, won_so_far: won } };
}
