// Recomputing a round from its seeds and rules, and comparing that with what the server said.

import { load } from "../games.js";
import { gettext } from "../sdk/strings.js";
import { bookFileReader } from "./books.js";
import { checkJackpots } from "./jackpots.js";
import { checkPot, dealPot } from "./pots.js";
import { Stream, canonical, sha256, sum } from "./stream.js";

// Returns the bet that opened a round. A round's own `stake` includes its further stakes, and JSON that was saved before
// rounds could stake more has no `first_stake`.
export const betOf = (round) => ({ ...round, stake: round.first_stake ?? round.stake });

// `stake` is all that the round staked. A game that can stake more says how much that is.
export async function recompute(rules, bet, seeds, actions, onProgress) {
  const [{ deal, play, totalStake }, stream] = await Promise.all([load(rules.kind, "recompute"), Stream.open(seeds)]);
  const outcome = await play(rules, bet, stream, actions, seeds.pot ? await dealPot(deal, rules, seeds, onProgress) : bookFileReader(seeds.fetchBookFile));
  const firstStake = bet.bets ? sum(Object.values(bet.bets)) : bet.stake;
  return { outcome, seal: stream.sealed, stake: totalStake ? totalStake(rules, bet, outcome, actions) : firstStake };
}

// Returns the last outcome of a spin that unfolds on ticks. `shown` is the one that the table gave.
export async function recomputeTable(rules, seeds, shown) {
  const [{ playTable }, stream] = await Promise.all([load(rules.kind, "recompute"), Stream.open(seeds)]);
  return playTable(rules, stream, shown);
}

// `seal` is the one shown before the choice, where there was one. Returns the outcome, and each check with its result.
export async function check(round, rules, seal, onProgress) {
  // JSON that was saved without `actions` is of a round that could take only a pick, which its outcome shows.
  const actions = round.actions ?? [{ type: "pick", choice: round.outcome.bonus?.choice ?? 0 }];
  const { outcome, seal: sealed, stake } = await recompute(rules, betOf(round), round.fairness, actions, onProgress);
  const fromJackpots = sum((round.jackpots ?? []).map(({ amount }) => amount));
  const checks = [
    [gettext("The server seed is the one that was committed"), await sha256(round.fairness.server_seed) === round.fairness.server_seed_hash],
    [gettext("The rules are those that the round names"), await sha256(canonical(rules)) === round.rules_hash],
    [gettext("The outcome follows from the seeds"), canonical(outcome) === canonical(round.outcome)],
    [gettext("The stake and the payout are right"), round.payout === outcome.payout + fromJackpots && round.stake === stake],
    ...await checkJackpots(round, betOf(round).stake),
    ...await checkPot(round.fairness, round.stake),
  ];
  if (canonical(outcome) !== canonical(round.outcome)) console.warn("Recomputed:", outcome, "The server's:", round.outcome);
  if (seal !== undefined && (seal || sealed)) checks.push([gettext("What was hidden was sealed before any choice"), seal === sealed]);
  return { outcome, checks };
}
