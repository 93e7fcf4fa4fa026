// The game's room: what the player sets, and how a round is shown.

import {
  animated,
  beat,
  coins,
  element,
  gettext,
  number,
  select,
  setTo,
  share,
  sound,
  stakesOf,
  targetField,
  times,
} from "/static/client/sdk.js";
import { gauge, LOWEST_RESULT, verdictOn } from "./draw.js";

export const VERB = gettext("Play");
export const HAS_AUTOPLAY = true;

const FIRST_TARGET = 200;
const CLIMB_MS = 900; // the same for every result, so that the wait says nothing of it
const FRAME_MS = 30;

// Returns a chance as a percentage, or as "1 in 250" if it is under 1%.
function chanceInWords(chance) {
  if (chance >= 0.01) return `${number(Math.round(chance * 10_000) / 100)}%`;
  return gettext("1 in {number}", { number: number(Math.round(1 / chance)) });
}

const fact = (name, value) => element("div", {}, element("dt", {}, name), element("dd", {}, value));

export function open({ rules }, room) {
  const stake = select(gettext("Stake"), "stake", stakesOf(rules.stake));
  const target = targetField(gettext("Target"), rules, { class: "limbo-input" });
  target.write(FIRST_TARGET);

  const picture = element("div", {});
  const terms = element("div", { class: "limbo-terms", "aria-live": "polite" });
  const paint = (result100, verdict) => picture.replaceChildren(gauge(rules, target.read(), result100, verdict));
  let hasClimbed = false;

  function showChoice() {
    const target100 = target.read();
    target.control.ariaInvalid = String(target100 === null);
    paint(LOWEST_RESULT);
    if (target100 === null) {
      terms.replaceChildren(element("p", {}, target.advice));
      return;
    }
    const facts = [
      fact(gettext("To reach"), times(target100)),
      fact(gettext("Chance"), chanceInWords(rules.return100 / target100)),
      fact(gettext("Pays"), coins(share(Number(stake.control.value), target100, 100))),
    ];
    terms.replaceChildren(element("dl", {}, ...facts));
  }

  async function climb(result100) {
    const began = performance.now();
    const frames = setInterval(() => {
      const progress = Math.min((performance.now() - began) / CLIMB_MS, 1);
      if (animated(CLIMB_MS)) paint(Math.floor(LOWEST_RESULT * (result100 / LOWEST_RESULT) ** progress));
    }, FRAME_MS);
    try {
      await beat(CLIMB_MS, room.signal);
    } finally {
      clearInterval(frames);
    }
    sound("stop");
  }

  stake.control.addEventListener("change", showChoice);
  target.control.addEventListener("input", showChoice);
  showChoice();

  return {
    stage: element("div", { class: "stage" }, element("div", { class: "limbo-game" }, picture, terms)),
    controls: [stake, target],
    bet() {
      const target100 = target.read();
      if (target100 === null) throw new Error(target.advice);
      return { stake: Number(stake.control.value), selection: { target100 } };
    },
    reset(bet) {
      hasClimbed = false;
      setTo(stake, bet.stake);
      target.write(bet.selection.target100);
      showChoice();
    },
    async show(outcome, { atOnce } = {}) {
      if (!atOnce && !hasClimbed) await climb(outcome.result100);
      hasClimbed = true;
      paint(outcome.result100, verdictOn(outcome));
    },
  };
}
