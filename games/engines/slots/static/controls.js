// Slots: the reels stop from left to right, and the bonus reel last.

import { amount, choose, drawSymbol, element, freeSpinsPrompt, gettext, range, select, setTo, spinReels, stakesOf, table } from "/static/client/sdk.js";
import { drawCases, drawSpin, spinTitle, symbolsIn, windowsIn } from "./draw.js";

export const VERB = gettext("Spin");
export const HAS_AUTOPLAY = true;
export const hasBonus = () => true;

export function open({ rules }, { signal, say, gameAt }) {
  const [jackpots, reels, cases, aside] = [element("ul", { class: "jackpots" }), element("div", {}), element("div", {}), element("aside", { class: "panel" })];
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const [ids, symbolOf] = [rules.symbols.map(({ id }) => id), symbolsIn(rules)];
  const idle = range(0, rules.reels).map((reel) => range(0, rules.rows).map((row) => ids[(reel * rules.rows + row) % ids.length]));
  let showing = { grid: idle, scatters: [false, false, false] };
  let shown = 0; // spins, the base spin included
  let nextFreeSpin;

  async function turn({ grid, scatters, multiplier }, title) {
    reels.replaceChildren(drawSpin(rules, { grid, scatters, multiplier }, title));
    const [main, windows] = reels.querySelectorAll(".reel-window");
    await Promise.all([
      spinReels(main, { from: showing.grid, strips: grid.map(() => ids), symbolOf }, signal),
      // No scatter passes by for show, since that would make a bonus look nearer than it was.
      spinReels(windows, { from: [showing.scatters], strips: [[false]], symbolOf: windowsIn(rules), before: rules.reels }, signal),
    ]);
  }

  async function show(outcome, { atOnce = false } = {}) {
    const spins = [outcome.spin, ...(outcome.bonus?.spins ?? [])];
    for (; shown < spins.length; shown++) {
      if (shown) cases.replaceChildren(drawCases(rules, outcome.bonus));
      if (!atOnce) await turn(spins[shown], spinTitle(shown));
      reels.replaceChildren(drawSpin(rules, showing = spins[shown], spinTitle(shown)));
    }
    if (outcome.bonus) cases.replaceChildren(drawCases(rules, outcome.bonus));
  }

  async function ask(next, until) {
    if (next.spins_left !== null) {
      await nextFreeSpin(next, until);
      return { type: "spins", through: shown };
    }
    say(gettext("Bonus! Choose a case."));
    const choice = await choose(cases.querySelector(".cases"), gettext("Case"), until);
    say();
    return { type: "pick", choice };
  }

  async function showPrizes() {
    const chosen = Number(stake.control.value);
    const lengths = Object.keys(rules.symbols[0].pays);
    const rows = rules.symbols.map(({ id, pays }) => [
      element("span", { class: "named" }, drawSymbol(symbolOf(id)), symbolOf(id).name), ...lengths.map((length) => amount(pays[length] * chosen / rules.lines.length))]);
    aside.replaceChildren(table([gettext("A line pays, at {stake}", { stake: amount(chosen) }), ...lengths.map((length) => `×${length}`)], rows));
    jackpots.querySelectorAll("b").forEach((value) => value.replaceChildren("…"));
    const game = await gameAt(chosen);
    if (chosen !== Number(stake.control.value)) return;
    jackpots.replaceChildren(...game.jackpots.map(({ name, value }) => element("li", {}, name, element("b", {}, amount(value)))));
  }

  reels.append(drawSpin(rules, showing, gettext("Ready")));
  stake.control.addEventListener("change", showPrizes);
  showPrizes();
  return {
    stage: element("div", { class: "stage slots" }, jackpots, reels, cases),
    controls: [stake],
    aside,
    bet: () => ({ stake: Number(stake.control.value) }),
    reset(bet) {
      [shown, nextFreeSpin] = [0, freeSpinsPrompt(say)];
      setTo(stake, bet.stake);
      cases.replaceChildren();
    },
    show,
    ask,
  };
}
