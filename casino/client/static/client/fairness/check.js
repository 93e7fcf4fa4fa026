// Recomputing a round from its seeds and rules, and comparing that with what the server said.

import { Stream, canonical, sha256, sum } from "./stream.js";

export async function recompute(rules, bet, seeds, choice) {
  const [{ play }, stream] = await Promise.all([import(`./${encodeURIComponent(rules.kind)}.js`), Stream.open(seeds)]);
  return { outcome: await play(rules, bet, stream, choice), seal: stream.sealed };
}

// `seal` is the one shown before the choice, where there was one. Returns the outcome, and each check with its result.
export async function check(round, rules, seal) {
  const { outcome, seal: sealed } = await recompute(rules, round, round.fairness, round.outcome.bonus?.choice ?? 0);
  const checks = {
    "The server seed is the one that was committed": await sha256(round.fairness.server_seed) === round.fairness.server_seed_hash,
    "The rules are those that the round names": await sha256(canonical(rules)) === round.rules_hash,
    "The outcome follows from the seeds": canonical(outcome) === canonical(round.outcome),
    "The stake and the payout are right": round.payout === outcome.payout && (!round.bets || sum(Object.values(round.bets)) === round.stake),
  };
  if (seal !== undefined && (seal || sealed)) checks["The options were sealed before the choice"] = seal === sealed;
  return { outcome, checks: Object.entries(checks) };
}
