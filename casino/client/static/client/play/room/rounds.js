// Where a room's bets and actions go. Both sources answer with a round as far as it has got.

import { sum } from "../../fairness/stream.js";
import { gettext } from "../../sdk/strings.js";
import * as api from "../api.js";
import { forgetRound, sendBet } from "../bets.js";
import { noteAction, onOwnPair } from "../seeds.js";

// `tell` is given anything that the player should know of their seeds, or of a bet that has had no answer.
export const realRounds = (game, signal, tell) => ({
  // `spin` is the table's, with when it was first seen, for a live bet, and `grant` the free rounds to play one of.
  async bet(bet, { spin, grant, betAgain }) {
    const room = `${spin ? "table" : "game"}/${game.slug}`;
    const asked = { game: game.slug, rules_version: game.version, ...bet, table_spin: spin?.spin, free_rounds: grant?.id };
    const patience = { signal, deadline: api.deadlineFromNow() };
    const send = (seeds) => sendBet(room, { body: { ...asked, server_seed_hash: seeds.server_seed_hash }, rulesHash: game.rules_hash, seeds, spin }, patience, tell);
    const round = await onOwnPair(send, tell, patience, betAgain).catch((error) => {
      if (error.problem?.code === "unanswered") error.message = gettext("The server could not be reached in time, so your bet was not placed.");
      throw error;
    });
    if (spin) forgetRound(room); // from here on, the table shows the bet
    return round;
  },
  // A move names its step and stakes nothing, so it needs no deadline: it is sent for as long as the player stays in the room.
  async act({ id, next: { step } }, action) {
    const round = await api.post(`rounds/${id}/actions`, { step, action }, { signal, deadline: Infinity });
    noteAction(round, step, action);
    return round;
  },
});

// The server keeps nothing of a practice round, so each action has it played again from its seeds.
export function practiceRounds(game, wantsBonus, givenSeeds) {
  let [asked, count] = [null, 0];
  const asRound = (played) => ({
    ...played, id: count, seq: asked.actions.length, stake: asked.stake ?? sum(Object.values(asked.bets)), payout: played.outcome?.payout,
  });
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
