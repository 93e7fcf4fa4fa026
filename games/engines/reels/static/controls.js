// A machine with reel strips: the reels stop from left to right, and then each cascade falls.

import { amount, beat, coins, element, field, gettext, ngettext, range, select, stakesOf, table, untilLeft } from "/static/client/sdk.js";
import { drawStep, spinsOf, symbolOf } from "./draw.js";

export const VERB = gettext("Spin");
export const HAS_AUTOPLAY = true;
export const hasBonus = (rules) => Object.keys(rules.scatter?.spins ?? {}).length > 0;

export function open({ rules }, { signal, say, mayBuyBonus }) {
  const [reels, aside, price] = [element("div", {}), element("aside", { class: "panel" }), element("span", {})];
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const buy = mayBuyBonus && rules.free_spins?.buy;
  const buying = field(price, { name: "buy", type: "checkbox" });
  const idle = { grid: rules.strips.map((strip) => range(0, rules.rows).map((stop) => strip[stop % strip.length])) };
  let [shown, freeShown, playsAll] = [0, 0, false];

  async function turn(spin, title, atOnce) {
    const [{ grid, multiplier }] = spin.steps;
    for (let stopped = 0; !atOnce && stopped < grid.length; stopped++) {
      const partly = grid.map((cells, reel) => cells.map((cell) => (reel < stopped ? cell : null)));
      reels.replaceChildren(drawStep(rules, { grid: partly, multiplier }, title));
      await beat(150, signal);
    }
    for (const [number, step] of spin.steps.entries()) {
      if (number && !atOnce) await beat(1100, signal);
      reels.replaceChildren(drawStep(rules, step, title, number));
    }
    reels.querySelector("details")?.setAttribute("open", "");
  }

  async function show(outcome, { atOnce = false } = {}) {
    const spins = spinsOf(outcome);
    for (; shown < spins.length; shown++) await turn(spins[shown].spin, spins[shown].title, atOnce);
    freeShown = outcome.free_spins.length;
  }

  async function ask({ spins_left: left, won_so_far: won }) {
    playsAll ||= await untilLeft(signal, (answer) => {
      const one = element("button", { onclick: () => answer(false) }, gettext("Next free spin"));
      say(ngettext("{count} free spin left, and {won} won so far.", "{count} free spins left, and {won} won so far.", left, { won: amount(won) }),
        " ", one, element("button", { class: "quiet", onclick: () => answer(true) }, gettext("Play them all")));
      one.focus();
    });
    say(gettext("{left} more to come.", { left: left - 1 }));
    await beat(playsAll ? 600 : 0, signal);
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
    const label = (id) => [rules.symbols.find((each) => each.id === id).icon, symbolOf(rules, id).name].join(" ");
    const heading = rules.lines ? gettext("A line pays, at {stake}", { stake: amount(chosen) }) : gettext("A way pays, at {stake}", { stake: amount(chosen) });
    const rows = paying.map(({ id, pays }) => [label(id), ...lengths.map((length) => (length in pays ? amount(pays[length] * (chosen / rules.credits)) : "–"))]);
    aside.replaceChildren(table([heading, ...lengths.map((length) => `×${length}`)], rows), element("p", {},
      rules.wild && gettext("{symbol} is wild.", { symbol: label(rules.wild.symbol) }), " ",
      rules.scatter && gettext("{symbol} is the scatter.", { symbol: label(rules.scatter.symbol) })));
    if (buy) price.textContent = gettext("Buy {spins} free spins for {price}", { spins: buy.spins, price: coins(chosen * buy.cost) });
  }

  function reset(placed) {
    [shown, freeShown, playsAll] = [0, 0, false];
    buying.control.checked = false; // each purchase is chosen anew
    if (!placed || placed.selection?.buy) reels.replaceChildren(drawStep(rules, idle, gettext("Ready")));
  }

  stake.addEventListener("change", showPrizes);
  showPrizes();
  reset();
  return { stage: element("div", { class: "stage reels" }, reels), controls: buy ? [stake, buying] : [stake], aside, bet, reset, show, ask };
}
