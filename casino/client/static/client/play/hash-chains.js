// What players are told of a table's hash chains.

import { number } from "../sdk/amounts.js";
import { gettext } from "../sdk/strings.js";

const REASONS = {
  seeds_retired: gettext("The house says that it replaced all its seeds."),
  beacon_changed: gettext("The house says that it changed the table’s beacon."),
};

// `chain` is as `GET tables/{slug}/hash-chains` lists it. Returns an empty string unless the chain ended early.
export function earlyEndOf(chain) {
  if (!chain?.ended_early) return "";
  const spins = { first: number(chain.first_spin), last: number(chain.last_spin) };
  const ended = gettext("The hash chain that began with spin {first} ended early, with spin {last}.", spins);
  return `${ended} ${REASONS[chain.ending] ?? ""}`.trim();
}
