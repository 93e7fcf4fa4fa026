// A round again, from its seeds, for the fairness page. It must give the very outcome that the server does.

import { repeat, share, sum } from "/static/client/sdk.js";
import { tableFor } from "./tables.js";

export async function play(rules, { stake, selection }, stream) {
  const path = await repeat(selection.rows, () => stream.below(2));
  const slot = sum(path);
  const pay100 = tableFor(rules, selection).pay100[slot];
  return { path, slot, pay100, payout: share(stake, pay100, 100) };
}
