// Where a room gets its rounds. Both sources answer with a round as far as it has got.

import * as api from "./api.js";
import { refresh } from "./player.js";
import { noteAction, noteBet, noteLiveBet, onOwnPair } from "./seeds.js";

export const realRounds = (game, signal) => ({
  // `spin` is the table's, with when it was first seen, for a live bet, and `grant` the free rounds to play one of.
  async bet(bet, spin, grant) {
    const asked = { game: game.slug, rules_version: game.version, ...bet, table_spin: spin?.spin, free_rounds: grant?.id };
    const [round, seeds] = await onOwnPair(({ server_seed_hash }) => {
      signal.throwIfAborted();
      return api.postOnce("rounds", { ...asked, server_seed_hash });
    });
    noteBet(round, { ...asked, rules_hash: game.rules_hash }, spin?.fairness ?? seeds);
    if (spin) noteLiveBet(round, seeds.client_seed, spin.seenAt);
    if (signal.aborted) await refresh(); // it was on its way when the player left
    return round;
  },
  wait: (round) => api.get(`rounds/${round.id}`, { Prefer: "wait=5" }),
  async act({ id, next: { step } }, action) {
    try {
      const round = await api.post(`rounds/${id}/actions`, { step, action });
      noteAction(round, step, action);
      return round;
    } catch (error) {
      // Another device, support or the expiry may have moved the round on. Then it is shown as it now stands.
      if (!["already_chosen", "wrong_state"].includes(error.problem?.code)) throw error;
      return api.get(`rounds/${id}`);
    }
  },
});

// The server keeps nothing of a practice round, so each action has it played again from its seeds.
export function practiceRounds(game, wantsBonus, givenSeeds) {
  let asked;
  return {
    async bet(bet) {
      if (givenSeeds()) return api.post("verify", asked = { game: game.slug, ...bet, finish: false, ...givenSeeds(), rules_version: game.version, actions: [] });
      const round = await api.post("practice", { game: game.slug, ...bet, finish: false, show_bonus: wantsBonus() });
      asked = { game: game.slug, ...bet, finish: false, ...round.fairness, rules_version: round.rules_version, actions: [] };
      return round;
    },
    async act(_round, action) {
      const round = await api.post("verify", { ...asked, actions: [...asked.actions, action] });
      asked.actions.push(action);
      return round;
    },
  };
}
