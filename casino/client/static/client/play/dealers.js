// Where a room gets its rounds. Both dealers answer with a round as far as it has got.

import * as api from "./api.js";
import { refresh } from "./player.js";
import { noteBet, ownPair } from "./seeds.js";

export const realDealer = (game, signal) => ({
  // `spin` is the table's, for a live bet.
  async bet(bet, spin) {
    const seeds = await ownPair();
    signal.throwIfAborted();
    const asked = { game: game.slug, rules_version: game.version, ...bet, table_spin: spin?.spin };
    const round = await api.postOnce("rounds", asked);
    noteBet(round, { ...asked, rules_hash: game.rules_hash }, spin?.fairness ?? seeds);
    if (signal.aborted) await refresh(); // it was on its way when the player left
    return round;
  },
  wait: (round) => api.get(`rounds/${round.id}`, { Prefer: "wait=5" }),
  pick: (round, choice) => step(round, "pick", { choice }),
  spins: (round, through) => step(round, "spins", { through }),
});

// Another device, support or the expiry may have moved the round on. Then it is shown as it now stands.
const step = (round, name, body) => api.post(`rounds/${round.id}/${name}`, body).catch((error) =>
  (["already_chosen", "wrong_state"].includes(error.problem?.code) ? api.get(`rounds/${round.id}`) : Promise.reject(error)));

// A practice round comes whole. The game's `upTo` holds back what the player has not got to.
export function practiceDealer(game, upTo, wantsBonus) {
  let bet, whole;
  const asFarAs = (progress) => ({ status: "settled", outcome: whole.outcome, ...upTo?.(game.rules, bet, whole.outcome, progress) });
  return {
    async bet(placed) {
      bet = { game: game.slug, ...placed };
      whole = await api.post("practice", { ...bet, show_bonus: wantsBonus() });
      return asFarAs({ picked: false, spins: 0 });
    },
    async pick(_round, choice) {
      whole.outcome = (await api.post("verify", { ...bet, ...whole.fairness, rules_version: whole.rules_version, choice })).outcome;
      return asFarAs({ picked: true, spins: 0 });
    },
    spins: async (_round, through) => asFarAs({ picked: true, spins: through }),
  };
}
