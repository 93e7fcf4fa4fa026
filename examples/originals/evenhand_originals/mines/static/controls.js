// The game's room: what the player sets, and how a round is played and shown.

import { coins, element, gettext, moveWithArrows, number, range, select, setTo, sound, stakesOf, untilLeft } from "/static/client/sdk.js";
import { board, paint, times } from "./draw.js";
import { ladder } from "./ladder.js";

export const VERB = gettext("Play");

const UNTOUCHED = { opened: [], mines: null, pay100: 0, payout: 0 };

export function open({ rules }) {
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const counts = range(1, rules.tiles - 1).map((count) => [count, number(count)]);
  const mines = select(gettext("Mines"), "mines", counts, Math.ceil(rules.tiles / 10));

  const tiles = range(0, rules.tiles).map(() => element("button", { type: "button" }));
  const cashOut = element("button", { type: "button", class: "mines-cash-out" });
  const multipliers = element("p", { class: "mines-multipliers", "aria-live": "polite" });
  const stage = element("div", { class: "stage" },
    element("div", { class: "mines-game" }, multipliers, board(rules, tiles), cashOut));

  function show(outcome) {
    const { opened, pay100, payout } = outcome;
    const isOver = outcome.mines !== null;
    const next = !isOver && ladder(rules, Number(mines.control.value))[opened.length];
    tiles.forEach((button, tile) => paint(button, tile, outcome));
    multipliers.replaceChildren(
      element("span", {}, gettext("Now {multiplier}", { multiplier: opened.length ? times(pay100) : "–" })),
      element("span", {}, gettext("Next {multiplier}", { multiplier: next ? times(next) : "–" })));
    cashOut.textContent = payout && !isOver ? gettext("Cash out {coins}", { coins: coins(payout) }) : gettext("Cash out");
  }

  function offer(actions, answer) {
    const closed = actions.find(({ type }) => type === "open")?.tile ?? [];
    const canCashOut = actions.some(({ type }) => type === "cash_out");
    tiles.forEach((button, tile) => arm(button, closed.includes(tile) && (() => answer({ type: "open", tile }))));
    arm(cashOut, canCashOut && (() => answer({ type: "cash_out" })));
  }

  moveWithArrows(tiles);
  mines.control.addEventListener("change", () => show(UNTOUCHED));
  show(UNTOUCHED);
  offer([]);

  return {
    stage,
    controls: [stake, mines],
    bet: () => ({ stake: Number(stake.control.value), selection: { mines: Number(mines.control.value) } }),
    reset(bet) {
      setTo(stake, bet.stake);
      setTo(mines, bet.selection.mines);
      show(UNTOUCHED);
    },
    async show(outcome) {
      show(outcome);
      sound("chip");
    },
    ask: (next, signal) => untilLeft(signal, (answer) => {
      offer(next.actions, answer);
      if (!stage.contains(document.activeElement)) tiles.find((button) => button.tabIndex === 0).focus();
    }).finally(() => offer([])),
  };
}

// A button that is `disabled` loses its focus, so one with nothing to do only says so.
function arm(button, onclick) {
  button.onclick = onclick || null;
  button.setAttribute("aria-disabled", !onclick);
}
