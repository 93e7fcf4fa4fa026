// A bet's outcome, or a table's, as a picture for the fairness page and the admin.

import { coins, element, gettext, times } from "/static/client/sdk.js";
import { flightChart } from "./chart.js";
import { ticksTo } from "./curve.js";

// A table's outcome has no bet.
export function draw(rules, outcome, bet) {
  const { chart, paint } = flightChart(rules);
  const paintTo = (at100, rest) => paint({ ticks: ticksTo(rules, at100), at100, ...rest });
  if (!bet) {
    const text = outcome.crash100 ? gettext("Crashed") : gettext("In flight");
    paintTo(outcome.at100, { look: outcome.crash100 ? "crashed" : "flying", text });
    return element("div", { class: "crash-game" }, chart);
  }
  const [left100, target100] = [outcome.cashed_out100, bet.selection?.target100];
  if (left100) paintTo(left100, { look: "left", text: gettext("Cashed out"), left100, target100 });
  const facts = [
    target100 ? gettext("The target was {target}.", { target: times(target100) }) : gettext("The bet had no target."),
    left100
      ? gettext("It paid {coins}.", { coins: coins(outcome.payout) })
      : gettext("It was still in when the flight crashed, and paid nothing."),
  ];
  return element("div", { class: "crash-game" }, left100 ? chart : null, element("p", {}, facts.join(" ")));
}

export function drawPastSpin(_rules, { crash100 }) {
  const height = crash100 >= 1000 ? "high" : crash100 >= 200 ? "middle" : "low";
  return element("li", { class: "crash-past", "data-height": height }, times(crash100));
}
