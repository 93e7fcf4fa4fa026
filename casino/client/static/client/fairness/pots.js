// Dealing again to every bet in a pot. `seeds` is a round's `fairness`, with the pot's entries added as `pot`.

import { gettext } from "../sdk/strings.js";
import { canonical, Stream, sha256 } from "./stream.js";

const DEALT_AT_ONCE = 50;

// Returns each entry with what the game's `deal` gives it. `onProgress` is given the share that is done, and may throw.
export async function dealPot(deal, rules, seeds, onProgress = () => {}) {
  const dealTo = async ({ table_seq: place, stake }) => {
    const stream = await Stream.open({ ...seeds, client_seed: `cards-${place}` });
    return { table_seq: place, stake, isOwn: place === seeds.table_seq, dealt: await deal(rules, stake, stream) };
  };
  const bets = [];
  while (bets.length < seeds.pot.length) {
    if (bets.length) onProgress(bets.length / seeds.pot.length);
    bets.push(...(await Promise.all(seeds.pot.slice(bets.length, bets.length + DEALT_AT_ONCE).map(dealTo))));
  }
  return bets;
}

// Returns a check that the entries are those of the pot that the round names, and that the round's bet is among them.
export async function checkPot({ pot, pot_hash: hash, table_seq: own }, stake) {
  if (!pot) return [];
  const isInOrder = pot.every((entry, place) => (pot[place - 1]?.table_seq ?? 0) < entry.table_seq);
  const hasOwn = pot.some((entry) => entry.table_seq === own && entry.stake === stake);
  const claim = gettext("The pot is the one that the round names, and has this bet among its {count}", {
    count: pot.length,
  });
  return [[claim, isInOrder && hasOwn && (await sha256(canonical(pot))) === hash]];
}
