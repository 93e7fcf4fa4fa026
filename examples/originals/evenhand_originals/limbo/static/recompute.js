// A round again, from its seeds, for the fairness page. It must give the very outcome that the server does.

import { drawMultiplier, share } from "/static/client/sdk.js";

export async function play(rules, { stake, selection: { target100 } }, stream) {
  const result100 = await drawMultiplier(rules, stream);
  return { result100, payout: result100 >= target100 ? share(stake, target100, 100) : 0 };
}
