// A game's live table. The table's spin is shown first; the player's own round adds their choice and their win.

import { load } from "../../games.js";
import { coins } from "../../sdk/amounts.js";
import { element } from "../../sdk/elements.js";
import { gettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { currencyOf, me } from "../player.js";
import { Frame } from "../room/frame.js";
import { move } from "../room/moves.js";
import { realRounds } from "../room/rounds.js";
import { RoomState, isSettled } from "../room/state.js";
import { reopen } from "../ui.js";

const PHASES = { betting: gettext("Place your bets"), spinning: gettext("No more bets"), picking: gettext("Players are choosing"), settled: gettext("Next spin soon") };

export async function liveTable(main, signal, slug) {
  const state = new RoomState(signal, me);
  state.takeSpin(await api.get(`tables/${slug}`));
  const game = await api.get(`games/${slug}/versions/${state.spin.rules_version}`);
  const [{ open }, { drawPastSpin }] = await Promise.all([load(game.kind, "controls"), load(game.kind, "draw")]);
  signal.throwIfAborted();

  const frame = new Frame(game, state);
  const [view, source] = [open(frame.gameAsOffered, frame.forGame(true)), realRounds(game, signal, frame.note)];
  const [phase, clock, riding] = [element("h2", { "aria-live": "polite" }), element("span", { role: "timer" }), element("p", { class: "riding", "aria-live": "polite" })];
  const past = element("ol", { class: "past", "aria-label": gettext("Latest spins") });
  const go = element("button", { class: "main" }, gettext("Place bet"));
  const fields = element("fieldset", {}, ...view.controls, go);

  const reported = new Set(); // the rounds whose results have been shown
  let watching = state.spin.spin; // the spin on the stage, whose results wait until it has been played out
  let [isPlacing, betOnBoard, seen] = [false, null, {}];

  const isHere = (round) => round.game === slug && round.table_spin;
  const roundOn = (spin) => state.findRound((round) => isHere(round) && round.table_spin === spin);
  const write = (place, text) => place.textContent !== text && (place.textContent = text); // a screen reader repeats whatever is rewritten

  function draw() {
    const { spin } = state;
    const [mine, seconds] = [roundOn(spin.spin), Math.max(Math.ceil(state.millisecondsLeft / 1000), 0)];
    const [isBetting, isClosed] = [spin.phase === "betting" && seconds > 0, spin.phase === "settled" && !spin.table_open];
    const commitment = JSON.stringify([spin.fairness.server_seed_hash, spin.fairness.beacon?.round]);
    if (seen.commitment !== commitment) seen = { commitment, at: Date.now() };

    const overdue = spin.fairness.beacon ? gettext("No more bets. Waiting for the public beacon") : PHASES.spinning;
    const doing = isClosed ? gettext("The last one") : spin.phase === "betting" && !isBetting ? overdue : PHASES[spin.phase];
    write(phase, `${gettext("Spin {spin}.", spin)} ${doing}`);
    write(clock, seconds && !isClosed ? gettext("{seconds} s", { seconds }) : "");
    write(riding, mine && !reported.has(mine.id) ? gettext("Your bet of {coins} is on spin {spin}.", { coins: coins(mine.stake, currencyOf(mine.currency)), spin: spin.spin })
      : !mine && !isBetting && !isPlacing && !isClosed ? gettext("You have no bet on this spin.") : "");
    if (mine && betOnBoard !== mine.id) {
      betOnBoard = mine.id;
      view.showBet?.(mine);
      frame.clear();
    }
    const isBlocked = frame.showBlocker(isClosed && gettext("This table is closed."));
    const isBehind = watching && watching !== spin.spin; // the last spin's bonus is still being played out
    fields.disabled = Boolean(isBlocked || mine || isPlacing || !isBetting || isBehind);

    const unreported = [...state.rounds.values()].filter((round) => isHere(round) && isSettled(round) && !reported.has(round.id));
    for (const round of unreported.filter((each) => each.table_spin !== watching)) {
      reported.add(round.id);
      frame.showResult(round, gettext("Spin {spin}.", { spin: round.table_spin }));
    }
    frame.holdBalanceIf(unreported.some((round) => !reported.has(round.id)));
  }

  async function onsubmit(event) {
    event.preventDefault();
    try {
      const bet = view.bet();
      isPlacing = true;
      frame.clear();
      draw();
      state.takeRound(await source.bet(bet, { spin: { ...state.spin, seenAt: seen.at }, betAgain: () => go.click() }));
      view.stage.scrollIntoView({ block: "nearest" });
    } catch (error) {
      await frame.refused(error);
    }
    isPlacing = false;
    state.changed();
  }

  // One spin, from its betting to its prizes. If the table has moved on meanwhile, as it may during a cut, the rest is skipped.
  async function watch(spin) {
    const isGone = () => state.spin.spin !== spin;
    const isOver = () => isGone() || (roundOn(spin) ? isSettled(roundOn(spin)) : state.spin.phase === "settled");
    view.reset?.();
    await state.until(() => isGone() || state.spin.outcome);
    if (isGone()) return;
    const wasOver = state.spin.phase === "settled";
    await view.show(state.spin.outcome, { atOnce: state.spin.phase !== "spinning" });
    while (await state.until(() => isOver() || roundOn(spin)?.next) && !isOver()) await move(roundOn(spin), { state, view, source, frame });
    if (!isGone()) await view.show(roundOn(spin)?.outcome ?? state.spin.outcome, { atOnce: wasOver });
  }

  async function showPast() {
    const { results } = await api.get(`tables/${slug}/spins?limit=12`);
    const shown = results.filter((spin) => spin.rules_version === game.version && spin.spin !== watching);
    past.replaceChildren(...shown.map(({ outcome }) => drawPastSpin(game.rules, outcome)));
  }

  async function run() {
    while (state.spin.rules_version === game.version) {
      const spin = (watching = state.spin.spin);
      showPast().catch(frame.complain);
      await watch(spin);
      watching = null;
      state.changed();
      await state.until(() => state.spin.spin !== spin);
    }
    reopen(gettext("This table has new rules, from this spin on."));
  }

  const lead = [element("div", { class: "clock" }, phase, clock), riding];
  main.append(frame.build(view, { above: [past], lead, controls: element("form", { class: "controls", onsubmit }, fields) }));
  const ticking = setInterval(draw, 250);
  signal.addEventListener("abort", () => clearInterval(ticking));
  state.onChange(draw);
  state.connect(frame.complain);
  draw();
  run().catch(frame.complain);
}
