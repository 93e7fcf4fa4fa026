// A game's room. It takes the bet and follows the round, and the game's own controls.js shows it.

import { betOf } from "../../fairness/check.js";
import { load } from "../../games.js";
import { element } from "../../sdk/elements.js";
import { field, select } from "../../sdk/fields.js";
import { addShortcut } from "../../sdk/shortcuts.js";
import { gettext, ngettext } from "../../sdk/strings.js";
import { pauseToRead } from "../../sdk/timing.js";
import * as api from "../api.js";
import { noteBalance } from "../balance.js";
import { forgetRound, rememberRound, unshownRound } from "../bets.js";
import { JackpotBoard } from "../jackpots.js";
import { me, playIn } from "../player.js";
import { reminderAnswered } from "../reminder.js";
import { Frame } from "../room/frame.js";
import { FreeRoundsOffer } from "../room/free-rounds.js";
import { givenSeeds } from "../room/given-seeds.js";
import { move } from "../room/moves.js";
import { practiceRounds, realRounds } from "../room/rounds.js";
import { RoomState, isHeldUp, isSettled } from "../room/state.js";
import { button, link, notice, reopen } from "../ui.js";

const SLOW_AFTER = 5000;
const LONGEST_AUTOPLAY_ROUND = 60_000; // after a longer one, as when the device was asleep or offline, the player may no longer be there

export const room = (main, signal, slug) => enter(main, new RoomState(signal, me), slug);
export const practiceRoom = (main, signal, slug, query) => enter(main, new RoomState(signal, null), slug, query);

async function enter(main, state, slug, query) {
  const { signal } = state;
  const isPractice = !state.player;
  const openRound = () => state.findRound((round) => round.game === slug && !round.table_spin && !isSettled(round));
  const path = `game/${slug}`;
  const unshown = !isPractice && await unshownRound(path, signal);
  if (unshown) state.takeRound(unshown);
  // An open round goes on under the rules, and in the currency, that it began with.
  const [first, current] = [unshown || openRound(), await api.get(`games/${slug}`)];
  if (current.live_only) {
    signal.throwIfAborted();
    history.replaceState(null, "", `#/table/${slug}`);
    return reopen();
  }
  const game = first && first.rules_version !== current.version ? await api.get(`games/${slug}/versions/${first.rules_version}`) : current;
  const [kind, jackpots] = await Promise.all([load(game.kind, "controls"), isPractice ? new JackpotBoard([]) : JackpotBoard.load(slug)]);
  signal.throwIfAborted();
  if (first && first.currency !== state.currency) {
    state.currency = first.currency;
    noteBalance(first);
    playIn(first.currency);
  }
  const isOnlyForThatRound = game !== current || state.currency !== state.player?.currency;

  const frame = new Frame(game, state);
  const view = kind.open(frame.gameAsOffered, frame.forGame(false));
  const source = isPractice ? practiceRounds(game, () => Boolean(controls.elements.bonus?.checked), () => asked.seeds) : realRounds(game, signal, frame.note);
  const go = element("button", { class: "main" }, kind.VERB);
  if (kind.VERB_KEY) addShortcut(go, kind.VERB_KEY, signal);
  const stop = button(gettext("Stop autoplay"), () => ask(Object.assign(asked, { rounds: 0 })), "quiet");
  const freeRounds = new FreeRoundsOffer(state, slug, (grant) => ask({ rounds: 1, grant }));
  const free = freeRounds.button;
  const autoplay = [[1, gettext("Off")], ...[10, 25, 50].map((count) => [count, ngettext("{count} round", "{count} rounds", count)])];
  const fields = element("fieldset", {}, freeRounds.element, ...view.controls, kind.HAS_AUTOPLAY && select(gettext("Autoplay"), "rounds", autoplay),
    isPractice && kind.hasBonus?.(game.rules) && field(kind.BONUS_HINT ?? gettext("Show me a bonus"), { name: "bonus", type: "checkbox" }), go);
  const controls = element("form", { class: "controls", onsubmit }, fields, stop);

  let asked = null; // what the player has asked for: so many rounds, perhaps free ones, or one on given seeds
  let following = first?.id; // the round on the stage, until its result has been shown
  let isSending = false; // whether a bet or a move is on its way
  let hasOtherButtons = false; // whether the player has had moves to make, or autoplay to stop

  const mayTakeFocus = () => document.activeElement === document.body || [controls, view.actions].some((part) => part?.contains(document.activeElement));

  function ask(what) {
    asked = what;
    state.changed();
  }

  function onsubmit(event) {
    event.preventDefault();
    ask({ rounds: Number(controls.elements.rounds?.value ?? 1) });
  }

  function playGiven(seeds, bet) {
    if (frame.showBlocker()) throw new Error(frame.showBlocker());
    if (asked) throw new Error(gettext("Finish the round that is open first."));
    ask({ rounds: 1, seeds, bet });
  }

  function draw() {
    const isBlocked = frame.showBlocker();
    fields.disabled = Boolean(asked || following || isBlocked || isOnlyForThatRound);
    view.stage.classList.toggle("in-play", fields.disabled);
    stop.hidden = !(asked?.rounds > 0 && controls.elements.rounds?.value > 1 && !asked.grant && !asked.seeds);
    if (!stop.hidden && !hasOtherButtons) {
      hasOtherButtons = true;
      if (mayTakeFocus()) stop.focus({ preventScroll: true });
    }
    freeRounds.draw(isBlocked);
    const onStage = state.rounds.get(following);
    frame.holdBalanceIf(isSending || (onStage && (onStage.status === "pending" || isSettled(onStage))));
  }

  async function play() {
    while (asked.rounds-- > 0) {
      await reminderAnswered();
      signal.throwIfAborted();
      frame.clear();
      const bet = asked.grant?.bet ?? asked.bet ?? view.bet();
      const placedAt = Date.now();
      isSending = true;
      draw();
      const betAgain = asked.grant ? () => freeRounds.grant && free.click() : () => go.click();
      const round = await source.bet(bet, { grant: asked.grant, betAgain }).finally(() => (isSending = false));
      signal.throwIfAborted();
      if (asked.grant) asked.grant.left -= 1;
      // An operator's own wallet is told of a win only after this answer.
      frame.holdBalanceIf(true, round.balance - (me?.external_wallet ? 0 : round.payout ?? 0));
      following = round.id;
      state.takeRound(round);
      view.reset?.(bet);
      view.stage.scrollIntoView({ block: "nearest" });
      await followRound(false);
      if (asked.rounds > 0) await pauseToRead(signal);
      if (Date.now() - placedAt > LONGEST_AUTOPLAY_ROUND) asked.rounds = 0;
    }
  }

  async function resume(round) {
    if (round.rules_version !== game.version || round.currency !== state.currency) return reopen();
    following = round.id;
    rememberRound(path, round);
    frame.clear();
    view.reset?.(betOf(round));
    await followRound(true);
  }

  // What happened while the player was not looking is shown at once.
  async function followRound(atOnce) {
    for (;;) {
      draw();
      const round = await playedSoFar();
      if (round.outcome) await view.show(round.outcome, { atOnce: atOnce || Boolean(round.finished_by) });
      if (isSettled(round)) {
        signal.throwIfAborted();
        following = null;
        controls.classList.remove("mid-round");
        if (!isPractice) forgetRound(path);
        frame.showResult(round);
        return draw();
      }
      if (asked) asked.rounds = 0; // a round that waits for its player ends autoplay
      hasOtherButtons = true;
      controls.classList.toggle("mid-round", !view.actions); // a game's buttons in the dock must not move
      draw();
      atOnce = !await move(round, { state, view, source: { act }, frame });
      frame.note(atOnce && gettext("This round was moved on from another tab or device."));
    }
  }

  // The stream can bring the balance after a move before the move's own answer, so the balance is held from the start.
  function act(round, action) {
    isSending = true;
    draw();
    return source.act(round, action).finally(() => (isSending = false));
  }

  async function playedSoFar() {
    const isReady = (round) => round.status !== "pending" && !isHeldUp(round);
    const explain = () => frame.note(isHeldUp(state.rounds.get(following))
      ? gettext("This game is out of order. Your round is kept, and goes on once it is mended.")
      : gettext("This is taking longer than usual. Your round is kept, and goes on by itself."));
    let isExplained = false;
    const timer = setTimeout(() => explain(isExplained = true), isHeldUp(state.rounds.get(following)) ? 0 : SLOW_AFTER);
    await state.until(() => isReady(state.rounds.get(following))).finally(() => clearTimeout(timer));
    if (isExplained) frame.note();
    return state.rounds.get(following);
  }

  async function run() {
    for (let wanted = first?.id; ;) {
      // Another tab's round is taken up once it waits for its player, or once it is in the way of a bet here.
      const waiting = () => [openRound()].find((round) => round && (round.next || round.id === wanted));
      await state.until(() => asked || waiting() || following);
      const [round, wasFree] = [state.rounds.get(following) ?? waiting(), Boolean(asked?.grant)];
      try {
        await (round ? resume(round) : play());
      } catch (error) {
        signal.throwIfAborted();
        if (following) throw error; // the game's own script has failed
        wanted = error.problem?.round;
        draw();
        await frame.refused(error);
      }
      asked = null;
      if (isOnlyForThatRound) fields.replaceWith(button(gettext("Reopen the room"), () => reopen()));
      state.changed();
      // One more press of a key that made a move, or stopped autoplay, must not place a bet.
      if (mayTakeFocus()) (hasOtherButtons ? frame : wasFree ? free : go).focus({ preventScroll: true });
      hasOtherButtons = false;
    }
  }

  const above = isPractice ? [notice(gettext("Practice room: nothing is staked or won."), link(path, gettext("Leave practice")))] : [jackpots.element];
  main.append(frame.build(view, { above, controls, isPractice }), isPractice ? givenSeeds(query, playGiven) : "");
  state.onChange(draw);
  if (!isPractice) state.connect(frame.complain, (name, data) => jackpots.takeEvent(name, data));
  draw();
  run().catch(frame.complain);
}
