// An outcome as a picture, for the room, the fairness page and the admin.

import { coins, element, gettext, number, times } from "/static/client/sdk.js";

export const LOWEST_RESULT = 100;

// The scale is logarithmic, so that ×2 and ×2,000 can both be seen on it.
function placed(rules, multiplier100, node) {
  const position = Math.log(multiplier100 / LOWEST_RESULT) / Math.log(rules.max100 / LOWEST_RESULT);
  node.style.setProperty("--position", position);
  return node;
}

function scale(rules, target100, result100) {
  const ticks = [];
  for (let tick100 = LOWEST_RESULT; tick100 <= rules.max100; tick100 *= 10) {
    ticks.push(placed(rules, tick100, element("span", { class: "limbo-tick" }, `×${number(tick100 / 100)}`)));
  }
  return element(
    "div",
    { class: "limbo-scale", "aria-hidden": "true" },
    target100 !== null && placed(rules, target100, element("span", { class: "limbo-target" })),
    placed(rules, result100, element("span", { class: "limbo-climb" })),
    ...ticks,
  );
}

// A multiplier in large figures, above a scale on which the winning stretch is marked. `target100` may be null.
// `verdict` is "reached" or "missed" once the multiplier is final.
export function gauge(rules, target100, result100, verdict) {
  const verdicts = { reached: gettext("Target reached"), missed: gettext("Below the target") };
  return element(
    "div",
    { class: "limbo-gauge", "data-verdict": verdict },
    element("p", { class: "limbo-result" }, times(result100)),
    element("p", { class: "limbo-verdict" }, verdicts[verdict] ?? ""),
    scale(rules, target100, result100),
  );
}

export const verdictOn = ({ payout }) => (payout ? "reached" : "missed");

export function draw(rules, outcome, { selection: { target100 } }) {
  const facts = gettext("Target {target} · Worth {coins}", { target: times(target100), coins: coins(outcome.payout) });
  return element(
    "div",
    { class: "limbo-game" },
    gauge(rules, target100, outcome.result100, verdictOn(outcome)),
    element("p", { class: "limbo-caption" }, facts),
  );
}
