// A game's room. It takes the bet and follows the round, and the game's own controls.js shows it.

import { coins, element, showAmountsIn } from "../../elements.js";
import { load } from "../../games.js";
import * as api from "../api.js";
import { givenSeeds } from "../given-seeds.js";
import { tellOfRound } from "../launch.js";
import { practiceRounds, realRounds } from "../rounds.js";
import { currencyOf, me, reminderAnswered, showBalance, showWinWhenTaken } from "../player.js";
import { beat, complain, field, link, say, select } from "../ui.js";

const OUT_OF_ORDER = "This game is out of order. Your round is kept, and goes on once it is mended.";
const SLOW = "This is taking longer than usual. Your round is kept, and goes on by itself.";

export const room = (main, signal, slug) => enter(main, signal, slug, false);
export const practiceRoom = (main, signal, slug, query) => enter(main, signal, slug, true, query);

async function enter(main, signal, slug, isPractice, query) {
  // An open round goes on under the rules that it began with.
  const open = !isPractice && me.open_rounds.find((round) => round.game === slug && !round.table_spin);
  const isElsewhere = open && open.currency !== me.currency; // it was begun in a session of another currency
  signal.throwIfAborted();
  if (isElsewhere) showAmountsIn(currencyOf(open.currency));
  const current = await api.get(`games/${slug}`);
  const game = open && open.rules_version !== current.version ? await api.get(`games/${slug}/versions/${open.rules_version}`) : current;
  const [kind, message] = [await load(game.kind, "controls"), element("p", { role: "status" })];
  const view = kind.open(game, roomFor(game, signal, message, false));
  const wantsBonus = () => Boolean(controls.elements.bonus?.checked);
  const source = isPractice ? practiceRounds(game, wantsBonus, () => given?.seeds) : realRounds(game, signal);
  const stop = element("button", { type: "button", class: "quiet", hidden: true, onclick: () => (roundsLeft = 0) }, "Stop autoplay");
  const go = element("button", {}, kind.VERB);
  const fields = element("fieldset", {}, ...view.controls,
    kind.HAS_AUTOPLAY && select("Autoplay", "rounds", [[1, "Off"], ...[10, 25, 50].map((count) => [count, `${count} rounds`])]),
    isPractice && kind.hasBonus?.(game.rules) && field(kind.BONUS_HINT ?? "Show me a bonus", { name: "bonus", type: "checkbox" }), go);
  const grants = isPractice || me.status !== "active" ? [] : me.free_rounds.filter((grant) => grant.game === slug);
  const offer = element("p", { class: "notice" });
  const controls = element("form", { class: "controls", onsubmit }, fields, stop);
  let roundsLeft = 0;
  let given = null; // the seeds, and perhaps the bet, while a tester's round is played
  fields.prepend(offer);
  showOffer();

  // Free rounds have a button of their own, so that no press that was meant for one can stake anything.
  function showOffer() {
    const grant = grants.find((each) => each.left);
    offer.hidden = !grant;
    offer.replaceChildren(...grant ? [
      `${grant.left} free round${grant.left === 1 ? "" : "s"} left, at ${coins(grant.stake)}.`,
      element("button", { type: "button", onclick: () => playFree(grant) }, "Play a free round"),
    ] : []);
  }

  function playFree(grant) {
    roundsLeft = 1;
    holdingControls(() => playRounds(grant), () => offer.querySelector("button"));
  }

  function playGiven(seeds, bet) {
    if (fields.disabled) throw new Error("Finish the round that is open first.");
    [roundsLeft, given] = [1, { seeds, bet }];
    holdingControls(() => playRounds().finally(() => (given = null)));
  }

  function onsubmit(event) {
    event.preventDefault();
    roundsLeft = Number(controls.elements.rounds?.value ?? 1);
    holdingControls(playRounds);
  }

  async function playRounds(grant) {
    while (roundsLeft-- > 0) {
      stop.hidden = roundsLeft === 0;
      await reminderAnswered();
      await beat(0, signal);
      const bet = grant?.bet ?? given?.bet ?? view.bet();
      say(message, "");
      const round = await source.bet(bet, undefined, grant).catch((error) => {
        if (error.problem?.code === "no_free_rounds") grant.left = 0;
        throw error;
      });
      if (grant) grant.left -= 1;
      view.reset?.(bet);
      view.stage.scrollIntoView({ block: "nearest" });
      await follow(round);
      if (roundsLeft > 0) await beat(700, signal);
    }
  }

  async function follow(round) {
    for (;;) {
      signal.throwIfAborted();
      // A win shows only once it has been played. An operator's wallet is told of it only after this answer.
      if (!isPractice) showBalance(round.balance - (me.external_wallet ? 0 : round.payout ?? 0));
      if (round.status === "pending") {
        const { seq } = round;
        round = await source.wait(round);
        if (round.status === "pending" && round.seq === seq) say(message, SLOW);
        else if (message.textContent === SLOW) say(message, "");
        continue;
      }
      if (!(round.status === "settled" ? round.outcome : round.next)) throw new Error(OUT_OF_ORDER);
      if (round.outcome) await view.show(round.outcome);
      if (round.status === "settled") break;
      [roundsLeft, stop.hidden] = [0, true]; // a round that waits for its player ends autoplay
      round = await source.act(round, await view.ask(round.next, signal));
    }
    const { payout } = round.outcome;
    say(message, payout ? element("strong", {}, `You won ${isPractice ? coins(payout).replace(" ", " practice ") : coins(payout)}.`) : "No win.",
      " ", isPractice ? "" : link(`fairness/${round.id}`, "Check this round"));
    if (isPractice) return;
    showBalance(round.balance);
    tellOfRound(round);
    if (me.external_wallet && payout && !isElsewhere) showWinWhenTaken(round.balance);
  }

  async function holdingControls(play, nextButton = () => go) {
    fields.disabled = true;
    try {
      await play();
      if (game !== current) return fields.replaceChildren(again("The rules have changed since this round began."));
    } catch (error) {
      complain(message, error);
      if (["rules_changed", "round_open"].includes(error.problem?.code)) message.append(again(""));
    } finally {
      [fields.disabled, stop.hidden] = [false, true];
      showOffer();
      if (isElsewhere) fields.replaceChildren(again(`That round is in ${open.currency}, and this session plays in ${me.currency}.`));
    }
    // From a board, one more press of the key that made the last move must not place a bet.
    if (!view.stage.contains(document.activeElement)) nextButton()?.focus({ preventScroll: true });
  }

  main.append(heading(game, isPractice), element("div", { class: isPractice ? "room practice" : "room" },
    element("section", { class: "panel" }, view.stage, message, controls), view.aside), isPractice ? givenSeeds(query, playGiven) : "");
  if (open) {
    view.reset?.(open);
    if (open.outcome) await view.show(open.outcome, { atOnce: true });
    await holdingControls(() => follow(open));
  }
}

// What a game's controls are given.
export const roomFor = (game, signal, message, live) => ({
  signal,
  live,
  mayBuyBonus: me?.bonus_buy ?? true,
  say: (...content) => say(message, ...content),
  gameAt: (stake) => api.get(`games/${game.slug}/versions/${game.version}?stake=${stake}`),
});

const again = (why) => element("span", {}, `${why} `,
  element("button", { type: "button", onclick: () => dispatchEvent(new Event("changed")) }, "Reopen the room"));

export const heading = (game, isPractice) => element("div", {},
  element("h1", {}, game.name, " ", element("a", { href: game.rules_page }, `Rules, version ${game.version}`)),
  isPractice && element("p", { class: "notice practice" }, "Practice room: no coins are staked or won.", link(`game/${game.slug}`, "Play for coins")));
