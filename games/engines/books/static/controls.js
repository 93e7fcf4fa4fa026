// A plain room for any game of books. It shows each board in turn, and then collects the win.

import { amount, beat, element, gettext, pauseToRead, select, setTo, sound, stakesOf } from "/static/client/sdk.js";
import { boardsOf, captionOf, drawBoard, summaryOf } from "./draw.js";
import { baseStakeOf, buysBonus, modeOf, priceOf } from "./modes.js";

export const VERB = gettext("Play");

export function open({ rules }, { signal, mayBuyBonus }) {
  const offered = rules.modes.filter((each) => mayBuyBonus || !buysBonus(each));
  const stake = select(gettext("Base stake"), "stake", stakesOf(rules.stake));
  const mode = select(
    gettext("Mode"),
    "mode",
    offered.map(({ name }) => [name, name]),
  );
  const board = element("div", {}, element("p", { class: "empty" }, gettext("Each round’s boards are shown here.")));
  const caption = element("p", { class: "summary" });
  let isShown = false;

  const priceAtStake = (each) => priceOf(each, Number(stake.control.value));

  function showPrices() {
    offered.forEach((each, place) => {
      const values = { mode: each.name, price: amount(priceAtStake(each)) };
      mode.control.options[place].textContent = gettext("{mode}, for {price}", values);
    });
  }

  function bet() {
    const chosen = offered[mode.control.selectedIndex];
    if (!chosen) throw new Error(gettext("None of this game’s modes is offered here."));
    return { stake: priceAtStake(chosen), selection: { mode: chosen.name } };
  }

  function reset(placed) {
    const chosen = modeOf(rules, placed);
    setTo(stake, baseStakeOf(chosen, placed.stake));
    if (offered.includes(chosen)) mode.control.value = chosen.name;
    showPrices();
    caption.textContent = "";
    isShown = false;
  }

  async function show(outcome, { atOnce = false } = {}) {
    if (isShown) return;
    isShown = true;
    const boards = boardsOf(outcome);
    board.replaceChildren();
    await beat(atOnce ? 0 : 250, signal);
    for (const [place, reels] of boards.entries()) {
      if (atOnce && place < boards.length - 1) continue;
      board.replaceChildren(drawBoard(reels));
      sound("stop");
      if (place === boards.length - 1) break;
      caption.textContent = captionOf(place, boards.length);
      await pauseToRead(signal);
    }
    caption.textContent = summaryOf(outcome);
  }

  stake.control.addEventListener("change", showPrices);
  showPrices();
  const stage = element("div", { class: "stage" }, element("div", { class: "book" }, board, caption));
  return { stage, controls: [stake, mode], bet, reset, show, ask: async () => ({ type: "collect" }) };
}
