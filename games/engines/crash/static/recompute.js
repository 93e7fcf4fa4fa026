// A bet again, from its spin's seeds and the tick of any cash-out, for the fairness page.

import { drawMultiplier, share } from "/static/client/sdk.js";
import { curveOf } from "./curve.js";

export async function play(rules, { stake, selection }, stream, actions) {
  const crash100 = await drawMultiplier(rules, stream);
  const cashOut = actions.find(({ type }) => type === "cash_out");
  const byHand100 = (cashOut && curveOf(rules)[cashOut.tick]) ?? Number.POSITIVE_INFINITY;
  const left100 = Math.min(selection?.target100 ?? rules.max100, byHand100);
  if (left100 > crash100) return { cashed_out100: null, payout: 0 };
  return { cashed_out100: left100, payout: share(stake, left100, 100) };
}

export async function playTable(rules, stream) {
  const crash100 = await drawMultiplier(rules, stream);
  return { tick: curveOf(rules).findIndex((at100) => at100 > crash100), at100: crash100, crash100 };
}
