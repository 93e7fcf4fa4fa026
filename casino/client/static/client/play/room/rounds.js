// Where a room's bets and actions go. Both sources answer with a round as far as it has got.

import { gettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { forgetRound, sendBet } from "../bets.js";
import { noteAction, onOwnPair } from "../seeds.js";

// Returns what an action would add to its round's stake.
export const costOf = (action, next) => next.actions.find(({ type }) => type === action.type)?.cost ?? 0;

// `tell` is given anything that the player should know of their seeds, or of a bet that has had no answer.
export const realRounds = (game, signal, tell) => ({
  // `spin` is the table's, with when it was first seen, for a live bet, and `grant` the free rounds to play one of.
  async bet(bet, { spin, grant, betAgain }) {
    const room = `${spin ? "table" : "game"}/${game.slug}`;
    const asked = { game: game.slug, rules_version: game.version, ...bet, table_spin: spin?.spin, free_rounds: grant?.id };
    const patience = { signal, deadline: api.deadlineFromNow() };
    const send = (seeds) => sendBet(room, { body: { ...asked, server_seed_hash: seeds?.server_seed_hash }, rulesHash: game.rules_hash, seeds, spin }, patience, tell);
    const round = await (spin ? send() : onOwnPair(send, tell, patience, betAgain)).catch((error) => {
      if (error.problem?.code === "unanswered") error.message = gettext("The server could not be reached in time, so your bet was not placed.");
      throw error;
    });
    if (spin) forgetRound(room); // from here on, the table shows the bet
    return round;
  },
  // A move names its step, so it counts once however often it is sent. A free move is sent for as long as the player
  // stays in the room. One that stakes more has a bet's deadline, so that it is not taken long after it was asked for.
  async act({ id, next, table_spin: isLive }, action) {
    const deadline = costOf(action, next) ? api.deadlineFromNow() : Infinity;
    const round = await api.post(`rounds/${id}/actions`, { step: next.step, action }, { signal, deadline, isUrgent: isLive });
    // The server adds the tick of a timed action, and the note holds it to that.
    noteAction(round, next.step, { ...round.actions[next.step], ...action });
    return round;
  },
});

// The server keeps nothing of a practice round, so each action has it played again from its seeds.
export function practiceRounds(game, wantsBonus, givenSeeds) {
  let [asked, count] = [null, 0];
  const asRound = (played) => ({ ...played, id: count, seq: asked.actions.length, first_stake: asked.stake, payout: played.outcome?.payout });
  return {
    async bet(bet) {
      count += 1;
      if (givenSeeds()) return asRound(await api.post("verify", asked = { game: game.slug, ...bet, finish: false, ...givenSeeds(), rules_version: game.version, actions: [] }));
      const round = await api.post("practice", { game: game.slug, ...bet, finish: false, show_bonus: wantsBonus() });
      asked = { game: game.slug, ...bet, finish: false, ...round.fairness, rules_version: round.rules_version, actions: [] };
      return asRound(round);
    },
    async act(_round, action) {
      const round = await api.post("verify", { ...asked, actions: [...asked.actions, action] });
      asked.actions.push(action);
      return asRound(round);
    },
  };
}
