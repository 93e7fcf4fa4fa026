// A machine with reel strips: the reels stop from left to right, and then each cascade falls.

import {
  amount, coins, drawSymbol, element, field, freeSpinsPrompt, gettext, pauseToRead, range, select, setTo, spinReels, stakesOf, table, tumbleReels,
} from "/static/client/sdk.js";
import { drawAllWins, drawStep, spinsOf, symbolsIn } from "./draw.js";

export const VERB = gettext("Spin");
export const HAS_AUTOPLAY = true;
export const hasBonus = (rules) => Object.keys(rules.scatter?.spins ?? {}).length > 0;

export function open({ rules }, { signal, say, mayBuyBonus }) {
  const [stage, aside, price] = [element("div", { class: "stage reels" }), element("aside", { class: "panel" }), element("span", {})];
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const [buy, symbolOf] = [rules.free_spins?.buy, symbolsIn(rules)];
  const buying = field(price, { name: "buy", type: "checkbox" });
  let showing = rules.strips.map((strip) => range(0, rules.rows).map((stop) => strip[stop % strip.length]));
  let [shown, freeShown, nextFreeSpin] = [0, 0, null];

  const reels = (place = stage) => place.querySelector(".reel-window");

  async function play({ steps }, title, strips) {
    for (const [number, step] of steps.entries()) {
      const moving = drawStep(rules, { grid: step.grid, multiplier: step.multiplier }, title, number);
      if (number) {
        await pauseToRead(signal);
        await tumbleReels(reels(), reels(moving), signal);
      } else {
        stage.replaceChildren(moving);
        await spinReels(reels(), { from: showing, strips, symbolOf }, signal);
      }
      stage.replaceChildren(drawStep(rules, step, title, number));
    }
  }

  async function show(outcome, { atOnce = false } = {}) {
    for (const { spin, title } of spinsOf(outcome).slice(shown)) {
      if (atOnce) stage.replaceChildren(drawStep(rules, spin.steps.at(-1), title, spin.steps.length - 1));
      else await play(spin, title, (spin !== outcome.spin && rules.free_spins.strips) || rules.strips);
      [shown, showing] = [shown + 1, spin.steps.at(-1).grid];
    }
    freeShown = outcome.free_spins.length;
    // The reels show only the last step, so the wins of a round with several steps are listed under them.
    const allWins = drawAllWins(rules, outcome);
    if (allWins) stage.querySelector(".spin > :is(.wins, details)").replaceWith(allWins);
  }

  async function ask(next, until) {
    await nextFreeSpin(next, until);
    return { type: "spins", through: freeShown + 1 };
  }

  function bet() {
    const chosen = Number(stake.control.value);
    return buying.control.checked ? { stake: chosen * buy.cost, selection: { buy: true } } : { stake: chosen };
  }

  function showPrizes() {
    const chosen = Number(stake.control.value);
    const paying = rules.symbols.filter(({ pays }) => Object.keys(pays).length);
    const lengths = range(1, rules.strips.length).filter((length) => paying.some(({ pays }) => length in pays));
    const named = (id, text = symbolOf(id).name) => element("span", { class: "named" }, drawSymbol(symbolOf(id)), text);
    const heading = rules.lines ? gettext("A line pays, at {stake}", { stake: amount(chosen) }) : gettext("A way pays, at {stake}", { stake: amount(chosen) });
    const rows = paying.map(({ id, pays }) => [named(id), ...lengths.map((length) => (length in pays ? amount(pays[length] * (chosen / rules.credits)) : "–"))]);
    aside.replaceChildren(table([heading, ...lengths.map((length) => `×${length}`)], rows), element("div", {},
      rules.wild && named(rules.wild.symbol, gettext("{name} is wild.", symbolOf(rules.wild.symbol))),
      rules.scatter && named(rules.scatter.symbol, gettext("{name} is the scatter.", symbolOf(rules.scatter.symbol)))));
    if (buy) price.textContent = gettext("Buy {spins} free spins for {price}", { spins: buy.spins, price: coins(chosen * buy.cost) });
  }

  function reset(placed) {
    [shown, freeShown, nextFreeSpin] = [0, 0, freeSpinsPrompt(say)];
    setTo(stake, placed.stake / (placed.selection?.buy ? buy.cost : 1));
    buying.control.checked = false; // each purchase is chosen anew
    if (placed.selection?.buy) stage.replaceChildren(drawStep(rules, { grid: showing }, gettext("Ready")));
  }

  stake.control.addEventListener("change", showPrizes);
  showPrizes();
  stage.append(drawStep(rules, { grid: showing }, gettext("Ready")));
  return { stage, controls: buy && mayBuyBonus ? [buying, stake] : [stake], aside, bet, reset, show, ask };
}
