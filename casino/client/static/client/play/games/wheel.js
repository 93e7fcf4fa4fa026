// A wheel: chips on spots, a turn to exactly the stop that was drawn, and then any bonus game.

import { element } from "../../drawing/elements.js";
import { drawBonus, drawWheel, notes, spotColour, spotName } from "../../drawing/wheel.js";
import { animated, beat, choose, number, select, stakesOf } from "../ui.js";

const SEALED = { prizes: null, stops: null, choice: null, prize: null };
const OPTION_NAMES = { tiles: "Tile", board: "Pointer" };

export const VERB = "Spin";
export const BONUS_HINT = "Show me a bonus (any one: put chips on them all)";
export const hasBonus = (rules) => rules.spots.some((spot) => spot.bonus);

export function open({ rules }, signal) {
  const [wheel, bonusPlace] = [element("figure", {}, drawWheel(rules, null)), element("div", { class: "bonus-place" })];
  const { controls, bet } = bettingBoard(rules);
  let [spot, hasShownPrizes] = [null, false];

  // Every turn is as long, and slows the same way, wherever it stops.
  async function turn(place, drawing, milliseconds) {
    const from = place.querySelector(".disc")?.getAttribute("transform").match(/-?[\d.]+/)[0] ?? 0;
    place.replaceChildren(drawing);
    const disc = place.querySelector(".disc");
    const to = disc.getAttribute("transform").match(/-?[\d.]+/)[0];
    place.classList.add("turning");
    disc.animate({ transform: [`rotate(${from - 1080}deg)`, `rotate(${to}deg)`] }, { duration: animated(milliseconds), easing: "ease-out" });
    await beat(milliseconds, signal);
    place.classList.remove("turning");
    await beat(400, signal);
  }

  async function show(outcome, { atOnce = false } = {}) {
    if (!outcome) return;
    if (!spot) {
      for (const stop of atOnce ? [] : outcome.stops) await turn(wheel, drawWheel(rules, stop), 3000);
      spot = rules.spots.find((each) => each.id === outcome.spot);
      wheel.replaceChildren(drawWheel(rules, outcome.stops.at(-1)), element("figcaption", {}, `Stopped on ${spotName(rules, spot.id)}`),
        element("ul", { class: "notes" }, ...notes(rules, outcome)));
      if (outcome.bonus) bonusPlace.replaceChildren(drawBonus(spot, SEALED));
      if (outcome.bonus) bonusPlace.scrollIntoView({ block: "nearest" });
    }
    if (!outcome.bonus) explain(outcome);
    if (!outcome.bonus?.prizes) return;
    if (!hasShownPrizes && !atOnce) {
      const { stops } = outcome.bonus;
      for (const turns of stops.keys()) await turn(bonusPlace, drawBonus(spot, { ...SEALED, stops: stops.slice(0, turns + 1) }), 2200);
      if (!stops.length) await beat(900, signal);
    }
    hasShownPrizes = true;
    bonusPlace.replaceChildren(drawBonus(spot, outcome.bonus));
    explain(outcome);
  }

  function explain({ bonus, boost, payout }) {
    if (!payout) return;
    const parts = [spot.odds && `odds of ${spot.odds}`, bonus && `the prize of ${bonus.prize}`].filter(Boolean).join(" and ");
    const odds = (spot.odds + (bonus?.prize ?? 0)) * boost;
    const paid = `${number(Math.min(odds, rules.max_odds))} to one${odds > rules.max_odds ? ", the most a spot pays" : ""}`;
    wheel.querySelector(".notes").append(element("li", {}, `With ${parts}${boost > 1 ? `, times ${boost}` : ""}, it pays ${paid}.`));
  }

  return {
    stage: element("div", { class: "stage wheel" }, wheel, bonusPlace),
    controls,
    bet,
    reset() {
      [spot, hasShownPrizes] = [null, false];
      bonusPlace.replaceChildren();
    },
    show,
    pick: (until = signal) => choose(bonusPlace.querySelector(".options"), OPTION_NAMES[spot.bonus.type], until),
  };
}

function bettingBoard(rules) {
  const [bets, chip] = [new Map(), select("Chip", "chip", stakesOf(rules.stake))];
  const total = element("output", {}, "Tap a spot to put a chip on it.");
  const buttons = rules.spots.map((spot) => {
    const button = element("button", { type: "button", onclick: () => add(spot.id) }, `${spot.icon ?? ""} ${spotName(rules, spot.id)}`.trim(), element("b", {}));
    button.style.background = spotColour(rules, spot.id);
    return button;
  });
  function add(id) {
    const stake = (bets.get(id) ?? 0) + Number(chip.control.value);
    if (stake <= rules.stake.max) bets.set(id, stake);
    refresh();
  }
  function refresh() {
    rules.spots.forEach(({ id }, index) => buttons[index].lastChild.replaceChildren(bets.has(id) ? number(bets.get(id)) : ""));
    total.value = `In all: ${number([...bets.values()].reduce((sum, stake) => sum + stake, 0))}`;
  }
  function bet() {
    if (!bets.size) throw new Error("Put a chip on at least one spot first.");
    return { bets: Object.fromEntries(bets) };
  }
  const clear = element("button", { type: "button", class: "quiet", onclick: () => refresh(bets.clear()) }, "Clear");
  return { controls: [element("div", { class: "spots" }, ...buttons), chip, clear, total], bet };
}

export function upTo(rules, { bets }, outcome, { picked }) {
  const game = rules.spots.find((spot) => spot.id === outcome.spot).bonus;
  const isAsked = Object.hasOwn(bets, outcome.spot) && (game?.picker === "player" || game?.pointers?.length > 1);
  return isAsked && !picked ? { status: "awaiting_pick", outcome: { ...outcome, bonus: SEALED } } : {};
}
