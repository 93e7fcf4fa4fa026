// The spots, and the chips that the player has put on them.

import { amount, coins, element, gettext, select, sound, stakesOf, sum } from "/static/client/sdk.js";
import { spotColour, spotName, spotPicture } from "./draw.js";

export function bettingBoard(rules, say) {
  const chip = select(gettext("Chip"), "chip", stakesOf(rules.stake));
  const total = element("output", {});
  const buttons = rules.spots.map(({ id }) => {
    const button = element("button", { type: "button", onclick: () => add(id) }, spotPicture(id), element("span", {}, spotName(rules, id)), " ", element("b", {}));
    button.style.backgroundColor = spotColour(rules, id);
    return button;
  });
  let bets = new Map();

  function add(id) {
    const stake = (bets.get(id) ?? 0) + Number(chip.control.value);
    if (stake > rules.stake.max) return say(gettext("A spot takes {coins} at most.", { coins: coins(rules.stake.max) }));
    sound("chip");
    show(bets.set(id, stake));
  }

  function show(chips) {
    bets = chips;
    rules.spots.forEach(({ id }, index) => buttons[index].lastChild.replaceChildren(bets.has(id) ? amount(bets.get(id)) : ""));
    total.value = gettext("In all: {coins}", { coins: amount(sum([...bets.values()])) });
  }

  function bet() {
    if (!bets.size) throw new Error(gettext("Put a chip on at least one spot first."));
    return { bets: Object.fromEntries(bets) };
  }

  const clear = element("button", { type: "button", class: "quiet", onclick: () => show(new Map()) }, gettext("Clear"), total);
  show(bets);
  return { controls: [element("div", { class: "spots" }, ...buttons), chip, clear], bet, showBet: (placed) => show(new Map(Object.entries(placed.bets))) };
}
