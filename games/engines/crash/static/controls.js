// The game's room: a stake, an optional target, and the flight.

import {
  coins,
  element,
  gettext,
  select,
  setTo,
  share,
  sound,
  stakesOf,
  targetField,
  times,
} from "/static/client/sdk.js";
import { flightChart } from "./chart.js";
import { curveOf, ticksTo } from "./curve.js";

export const VERB_KEY = "C";

const LOWEST_CASH_OUT = 101;

export function open({ rules }) {
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const target = targetField(gettext("Cash out by itself at"), rules, {
    class: "crash-input",
    placeholder: gettext("No target"),
  });
  const isTargetValid = () => !target.control.value.trim() || target.read() !== null;
  target.control.addEventListener("input", () => {
    target.control.ariaInvalid = String(!isTargetValid());
  });

  const { chart, paint } = flightChart(rules);
  const curve = curveOf(rules);
  const multiplierOn = (tick) => Math.min(curve[Math.floor(tick)] ?? rules.max100, rules.max100);
  let wasFlying = false;

  function showTick({ outcome, tick, round, isStale }) {
    const left100 = round?.outcome?.cashed_out100;
    const marks = { left100, target100: round?.selection?.target100 };
    const crash100 = outcome?.crash100;
    if (wasFlying && crash100) sound("stop");
    wasFlying = Boolean(outcome) && !crash100;
    if (crash100) {
      paint({ ticks: ticksTo(rules, crash100), at100: crash100, look: "crashed", text: gettext("Crashed"), ...marks });
    } else if (!outcome) {
      paint({ ticks: 0, at100: 100, look: "waiting", text: gettext("Ready"), ...marks });
    } else {
      const exit = left100 ? gettext("You cashed out at {multiplier}", { multiplier: times(left100) }) : "";
      const look = isStale ? "unknown" : left100 ? "left" : "flying";
      const at100 = Math.max(multiplierOn(tick), left100 ?? 0);
      paint({ ticks: tick, at100, look, text: isStale ? gettext("This flight may have ended") : exit, ...marks });
    }
  }

  // While the page is out of date, a cash-out is still worth sending, but nobody can say what it would pay.
  function actionOn({ tick, round, isStale }) {
    const at100 = Math.min(multiplierOn(tick), round.selection?.target100 ?? rules.max100);
    const worth = coins(share(round.stake, at100, 100));
    const label = isStale ? gettext("Cash out") : gettext("Cash out {coins}", { coins: worth });
    return { label, action: isStale || at100 >= LOWEST_CASH_OUT ? { type: "cash_out" } : null };
  }

  return {
    stage: element("div", { class: "stage" }, element("div", { class: "crash-game" }, chart)),
    controls: [stake, target],
    bet() {
      if (!isTargetValid()) throw new Error(target.advice);
      const target100 = target.read();
      return { stake: Number(stake.control.value), ...(target100 && { selection: { target100 } }) };
    },
    showBet(bet) {
      setTo(stake, bet.stake);
      target.write(bet.selection?.target100);
    },
    showTick,
    actionOn,
    describeEnd: ({ crash100 }) => gettext("Crashed at {multiplier}", { multiplier: times(crash100) }),
  };
}
