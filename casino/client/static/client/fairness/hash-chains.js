// Checking that a live spin's seeds are those that its table's hash chain committed to.

import { number } from "../sdk/amounts.js";
import { gettext } from "../sdk/strings.js";
import { sha256 } from "./stream.js";

const SPINS_IN_A_CHAIN = 1_000_000;
const LINKS_BETWEEN_REPORTS = 2000;

// Returns each check with its result. Following a long chain takes a while, so `onProgress` is told the share done.
export async function checkHashChain({ fairness }, signal, onProgress) {
  const { first_spin: firstSpin, commitment } = fairness.hash_chain;
  const links = fairness.nonce - firstSpin;
  const isInRange = Number.isInteger(links) && links >= 0 && links < SPINS_IN_A_CHAIN;
  let reached = fairness.server_seed_hash;
  for (let done = 1; isInRange && done <= links; done++) {
    reached = await sha256(reached);
    if (done % LINKS_BETWEEN_REPORTS) continue;
    signal.throwIfAborted();
    onProgress(done / links);
  }
  const claim = gettext("Its server seed was fixed in advance, by the hash chain that began with spin {spin}", {
    spin: number(firstSpin),
  });
  const checks = [[claim, isInRange && reached === commitment]];
  if (fairness.beacon) return checks;
  return [
    ...checks,
    [gettext("The spin’s client seed is that chain’s commitment"), fairness.client_seed === commitment],
  ];
}
