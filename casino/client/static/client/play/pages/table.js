// A game's live table. The table's spin is shown first; the player's own round adds their choice and their win.

import { load } from "../../games.js";
import { coins, number } from "../../sdk/amounts.js";
import { element } from "../../sdk/elements.js";
import { addShortcut } from "../../sdk/shortcuts.js";
import { gettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { earlyEndOf } from "../hash-chains.js";
import { currencyOf, me } from "../player.js";
import { Frame } from "../room/frame.js";
import { FreeRoundsOffer } from "../room/free-rounds.js";
import { realRounds } from "../room/rounds.js";
import { RunningSpin } from "../room/running-spin.js";
import { playBack } from "../room/spin-playback.js";
import { RoomState, isSettled } from "../room/state.js";
import { reopen } from "../ui.js";

const PHASES = { betting: gettext("Place your bets"), spinning: gettext("No more bets"), picking: gettext("Players are choosing"), settled: gettext("Next spin soon") };

export async function liveTable(main, signal, slug) {
  const state = new RoomState(signal, me);
  // A bet on this spin may have settled already, and so not be among the player's open rounds.
  const [current, latest] = await Promise.all([api.get(`tables/${slug}`), api.get(`rounds?game=${slug}&limit=1`).catch(() => null)]);
  state.takeSpin(current);
  for (const round of latest?.results ?? []) if (round.table_spin === current.spin) state.takeRound(round);
  const game = await api.get(`games/${slug}/versions/${state.spin.rules_version}`);
  const [{ open, VERB_KEY }, { drawPastSpin }] = await Promise.all([load(game.kind, "controls"), load(game.kind, "draw")]);
  signal.throwIfAborted();

  const frame = new Frame(game, state);
  const [view, source] = [open(frame.gameAsOffered, frame.forGame(true)), realRounds(game, signal, frame.note)];
  const running = game.live_only && new RunningSpin({ state, view, source, frame });
  const [phase, clock, riding] = [element("h2", { "aria-live": "polite" }), element("span", { role: "timer" }), element("p", { class: "riding", "aria-live": "polite" })];
  const [past, chains] = [element("ol", { class: "past", "aria-label": gettext("Latest spins") }), element("p", { class: "muted" })];
  const [verb, crowd] = [element("span", {}, gettext("Place bet")), element("p", { class: "riding crowd" })];
  const go = element("button", { class: running ? "main large" : "main" }, verb);
  if (running && VERB_KEY) addShortcut(go, VERB_KEY, signal);
  // A game that can be played alone has its free rounds in its own room.
  const freeRounds = running && new FreeRoundsOffer(state, slug, (grant) => placeBet(() => grant.bet, grant));
  // The large button is never disabled, so that it keeps the focus from the bet to the action.
  const fields = element("fieldset", {}, freeRounds && freeRounds.element, ...view.controls, !running && go);

  const reported = new Set(); // the rounds whose results have been shown
  let watching = running ? null : state.spin.spin; // the spin on the stage, whose results wait until it has been played out
  let [isPlacing, betOnBoard, seen, offer] = [false, null, {}, null];
  let [spinOnPage, resultStaysThrough] = [state.spin.spin, 0];

  const isHere = (round) => round.game === slug && round.table_spin;
  const roundOn = (spin) => state.findRound((round) => isHere(round) && round.table_spin === spin);
  const write = (place, text) => place.textContent !== text && (place.textContent = text); // a screen reader repeats whatever is rewritten

  // While a choice is open, one clock runs to its deadline, through the rest of the spinning and all of the picking.
  function secondsLeft(mine) {
    const { phase: now, choosing } = state.spin;
    if (now === "running") return running.secondsOfWarning;
    const toChoose = mine?.next?.expires_at && Date.parse(mine.next.expires_at) - state.serverTime;
    const milliseconds = choosing && now === "spinning" ? toChoose || 0 : state.millisecondsLeft;
    return Math.max(Math.ceil(milliseconds / 1000), 0);
  }

  // A result stays through the next spin's betting. Any other message goes with its spin.
  function clearOldMessages() {
    const { spin, phase: now } = state.spin;
    const isResultOld = resultStaysThrough && (spin > resultStaysThrough || (spin === resultStaysThrough && now !== "betting"));
    if (isResultOld || (spin !== spinOnPage && !resultStaysThrough)) clearMessages();
    spinOnPage = spin;
  }

  function clearMessages() {
    resultStaysThrough = 0;
    frame.clear();
  }

  function draw() {
    const { spin } = state;
    const mine = roundOn(spin.spin);
    const [seconds, moment] = [secondsLeft(mine), running && running.draw(mine)];
    const [isBetting, isClosed] = [spin.phase === "betting" && seconds > 0, spin.phase === "settled" && !spin.table_open];
    const commitment = JSON.stringify([spin.fairness.server_seed_hash, spin.fairness.beacon?.round]);
    if (seen.commitment !== commitment) seen = { commitment, at: Date.now() };
    clearOldMessages();

    const overdue = spin.fairness.beacon ? gettext("No more bets. Waiting for the public beacon") : PHASES.spinning;
    const doing = isClosed ? gettext("The last one") : spin.phase === "betting" && !isBetting ? overdue : (running && running.heading(moment)) || PHASES[spin.phase];
    write(phase, `${gettext("Spin {spin}.", spin)} ${doing}`);
    write(clock, seconds && !isClosed ? gettext("{seconds} s", { seconds }) : "");
    write(riding, mine && !reported.has(mine.id) ? gettext("Your bet of {coins} is on spin {spin}.", { coins: coins(mine.stake, currencyOf(mine.currency)), spin: spin.spin })
      : !mine && !isBetting && !isPlacing && !isClosed ? gettext("You have no bet on this spin.") : "");
    if (mine && betOnBoard !== mine.id) {
      betOnBoard = mine.id;
      view.showBet?.(mine);
      clearMessages();
    }
    const isBlocked = frame.showBlocker(isClosed && gettext("This table is closed."));
    fields.disabled = Boolean(isBlocked || mine || isPlacing || !isBetting);
    if (running) {
      offer = running.offer(moment);
      write(crowd, running.playersIn());
      write(verb, offer?.label ?? (mine && !spin.outcome ? gettext("Bet placed") : gettext("Place bet")));
      go.ariaDisabled = String(offer ? !offer.action : fields.disabled);
      go.classList.toggle("acting", Boolean(offer));
      freeRounds.draw(isBlocked);
    }

    const unreported = [...state.rounds.values()].filter((round) => isHere(round) && isSettled(round) && !reported.has(round.id));
    for (const round of unreported.filter((each) => each.table_spin !== watching)) {
      reported.add(round.id);
      frame.showResult(round, gettext("Spin {spin}.", { spin: round.table_spin }));
      resultStaysThrough = spin.phase === "betting" ? spin.spin : spin.spin + 1;
    }
    frame.holdBalanceIf(unreported.some((round) => !reported.has(round.id)));
  }

  function onsubmit(event) {
    event.preventDefault();
    if (offer?.action) running.act(roundOn(state.spin.spin), offer.action);
    else if (!fields.disabled) placeBet(() => view.bet());
  }

  async function placeBet(readBet, grant) {
    try {
      const bet = readBet();
      isPlacing = true;
      clearMessages();
      if (running) go.focus({ preventScroll: true });
      draw();
      state.takeRound(await source.bet(bet, { spin: { ...state.spin, seenAt: seen.at }, grant }));
      view.stage.scrollIntoView({ block: "nearest" });
    } catch (error) {
      await frame.refused(error);
    }
    isPlacing = false;
    state.changed();
  }

  async function showPast() {
    const { results } = await api.get(`tables/${slug}/spins?limit=12`);
    const shown = results.filter((spin) => spin.rules_version === game.version && spin.spin !== watching);
    past.replaceChildren(...shown.map(({ outcome }) => drawPastSpin(game.rules, outcome)));
  }

  async function showChains() {
    const { results: [latest, before] } = await api.get(`tables/${slug}/hash-chains?limit=2`);
    const since = latest && gettext("This table’s results have been fixed in advance by one hash chain since spin {spin}.", { spin: number(latest.first_spin) });
    write(chains, [since, earlyEndOf(latest), earlyEndOf(before)].filter(Boolean).join(" "));
  }

  function onShown() {
    watching = null;
    state.changed();
  }

  async function run() {
    for (let chain; state.spin.rules_version === game.version;) {
      const { spin, fairness } = state.spin;
      if (!running) watching = spin;
      showPast().catch(frame.complain);
      if (chain !== (chain = fairness.hash_chain?.commitment)) showChains().catch(frame.complain);
      if (!running) await playBack(spin, { state, view, source, frame, roundOn, onShown });
      await state.until(() => state.spin.spin !== spin);
    }
    reopen(gettext("This table has new rules, from this spin on."));
  }

  const lead = [element("div", { class: "clock" }, phase, clock), running ? element("div", { class: "clock" }, riding, crowd) : riding];
  main.append(frame.build(view, { above: [past], lead, controls: element("form", { class: "controls", onsubmit }, fields, running && go) }), chains);
  const ticking = setInterval(draw, 250);
  signal.addEventListener("abort", () => clearInterval(ticking));
  const animate = () => !signal.aborted && (state.spin.clock && draw(), requestAnimationFrame(animate));
  if (running) animate();
  state.onChange(draw);
  state.connect(frame.complain);
  draw();
  run().catch(frame.complain);
}
