// A round again, from its seeds, for the fairness page. It must give the very outcome that the server does.

import { share } from "/static/client/sdk.js";

const DRAWS = 2 ** 52;

export async function play(rules, { stake, selection: { target100 } }, stream) {
  const drawn = await stream.below(DRAWS);
  // The product is too large for a float to hold exactly, so `share` works it out in whole numbers.
  const result100 = Math.min(rules.max100, Math.max(100, share(rules.return100, DRAWS, DRAWS - drawn)));
  return { result100, payout: result100 >= target100 ? share(stake, target100, 100) : 0 };
}
