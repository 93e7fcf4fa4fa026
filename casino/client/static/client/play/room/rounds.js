// Where a room's bets and actions go. Both sources answer with a round as far as it has got.

import { sum } from "../../fairness/stream.js";
import * as api from "../api.js";
import { refresh } from "../player.js";
import { noteAction, noteBet, noteLiveBet, onOwnPair } from "../seeds.js";

// `tell` is given anything that the player should know of their seeds.
export const realRounds = (game, signal, tell) => ({
  // `spin` is the table's, with when it was first seen, for a live bet, and `grant` the free rounds to play one of.
  async bet(bet, { spin, grant } = {}) {
    const asked = { game: game.slug, rules_version: game.version, ...bet, table_spin: spin?.spin, free_rounds: grant?.id };
    const [round, seeds] = await onOwnPair(({ server_seed_hash }) => {
      signal.throwIfAborted();
      return api.postOnce("rounds", { ...asked, server_seed_hash });
    }, tell);
    noteBet(round, { ...asked, rules_hash: game.rules_hash }, spin?.fairness ?? seeds);
    if (spin) noteLiveBet(round, seeds.client_seed, spin.seenAt);
    if (signal.aborted) await refresh(); // it was on its way when the player left
    return round;
  },
  async act({ id, next: { step } }, action) {
    const round = await api.post(`rounds/${id}/actions`, { step, action });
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
