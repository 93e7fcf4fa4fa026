// The game's room: what the player sets, and how a round is played and shown.

import { coins, element, gettext, moveWithArrows, number, range, select, setTo, sound, stakesOf, untilLeft } from "/static/client/sdk.js";
import { board, paint, times } from "./draw.js";
import { ladder } from "./ladder.js";

export const VERB = gettext("Play");

const UNTOUCHED = { opened: [], mines: null, pay100: 0, payout: 0 };

export function open({ rules }, { say }) {
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const counts = range(1, rules.tiles - 1).map((count) => [count, number(count)]);
  const mines = select(gettext("Mines"), "mines", counts, Math.ceil(rules.tiles / 10));

  const tiles = range(0, rules.tiles).map(() => element("button", { type: "button" }));
  const cashOut = element("button", { type: "button", class: "mines-cash-out" });
  const multipliers = element("p", { class: "mines-multipliers", "aria-live": "polite" });
  const stage = element("div", { class: "stage" },
    element("div", { class: "mines-game" }, multipliers, board(rules, tiles), cashOut));

  // A player can tap faster than the server answers. Their moves wait here, and are sent one at a time, in order.
  let moves = [];
  let onMove = () => {};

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

  function offer(actions) {
    const closed = actions.find(({ type }) => type === "open")?.tile ?? [];
    const canCashOut = actions.some(({ type }) => type === "cash_out");
    tiles.forEach((button, tile) => arm(button, closed.includes(tile) && (() => add(button, { type: "open", tile }))));
    arm(cashOut, canCashOut && (() => add(cashOut, { type: "cash_out" })));
    return canCashOut;
  }

  function add(button, action) {
    if (button.ariaBusy === "true" || cashOut.ariaBusy === "true") return;
    button.ariaBusy = "true";
    moves.push({ button, action });
    onMove();
  }

  function dropMoves() {
    moves = [];
    for (const button of [...tiles, cashOut]) button.ariaBusy = null;
  }

  // Until the server has answered, the move stays first in the list.
  async function ask(next, signal) {
    const canCashOut = offer(next.actions);
    // If the first move was refused, or is no longer on offer, the rest were meant for another board.
    if (moves[0]?.isSent || moves[0]?.button.ariaDisabled === "true") dropMoves();
    if (!moves.length) {
      say(canCashOut ? gettext("Open another tile, or cash out.") : gettext("Open a tile."));
      if (!stage.contains(document.activeElement)) tiles.find((button) => button.tabIndex === 0).focus();
      await untilLeft(signal, (moved) => (onMove = moved));
    }
    moves[0].isSent = true;
    return moves[0].action;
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
      dropMoves();
      offer([{ type: "open", tile: range(0, rules.tiles) }]);
    },
    async show(outcome, { atOnce } = {}) {
      const isOver = outcome.mines !== null;
      // `atOnce` means that the round was moved on from somewhere else, to a board that this player has not seen.
      if (isOver || atOnce) dropMoves();
      else if (moves[0]?.isSent) moves.shift().button.ariaBusy = null;
      if (isOver) offer([]);
      show(outcome);
      sound("chip");
    },
    ask,
  };
}

// A button that is `disabled` loses its focus, so one with nothing to do only says so.
function arm(button, onclick) {
  button.onclick = onclick || null;
  button.setAttribute("aria-disabled", !onclick);
}
