// A wheel: chips on spots, a turn to exactly the stop that was drawn, and then any bonus game.

import { amount, animated, beat, choose, element, gettext, number, select, stakesOf } from "/static/client/sdk.js";
import { drawBonus, drawWheel, notes, spotColour, spotName, stoppedOn } from "./draw.js";
import { movesOf } from "./recompute.js";
import { START, drawBoard } from "./walk.js";

const SEALED = { prizes: null, stops: null, choice: null, prize: null };
const OPTION_NAMES = { tiles: gettext("Tile"), board: gettext("Pointer") };

export const VERB = gettext("Spin");
export const BONUS_HINT = gettext("Show me a bonus (any one: put chips on them all)");
export const hasBonus = (rules) => rules.spots.some((spot) => spot.bonus);

export function open({ rules }, { signal, say, live }) {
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

  // A square at a time, at one pace whatever it lands on.
  async function walk(dice) {
    let at = START;
    for (const [index, move] of movesOf(spot.bonus, dice).entries()) {
      for (let step = 0; step <= move.steps; step++) {
        const square = (at.square + step) % spot.bonus.squares.length;
        bonusPlace.querySelector("svg").replaceWith(drawBoard(spot.bonus, { ...at, square }, dice[index]));
        await beat(step ? 110 : 500, signal);
      }
      bonusPlace.replaceChildren(drawBonus(spot, { ...SEALED, dice: dice.slice(0, index + 1) }));
      await beat(500, signal);
      at = move;
    }
  }

  async function show(outcome, { atOnce = false } = {}) {
    if (!spot) {
      for (const stop of atOnce ? [] : outcome.stops) await turn(wheel, drawWheel(rules, stop), 3000);
      spot = rules.spots.find((each) => each.id === outcome.spot) ?? { id: null, odds: outcome.cards.at(-1).cash };
      wheel.replaceChildren(drawWheel(rules, outcome.stops.at(-1)), stoppedOn(rules, spot.id),
        element("ul", { class: "notes" }, ...notes(rules, outcome)));
      if (outcome.bonus) bonusPlace.replaceChildren(drawBonus(spot, SEALED));
      if (outcome.bonus) bonusPlace.scrollIntoView({ block: "nearest" });
    }
    if (!outcome.bonus) explain(outcome);
    if (!outcome.bonus?.prizes) return;
    if (!hasShownPrizes && !atOnce && outcome.bonus.dice) {
      await walk(outcome.bonus.dice);
    } else if (!hasShownPrizes && !atOnce) {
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
    const parts = [spot.odds && gettext("odds of {odds}", spot), bonus && gettext("the prize of {prize}", bonus)].filter(Boolean).join(gettext(" and "));
    const odds = (spot.odds + (bonus?.prize ?? 0)) * boost;
    const values = { parts: boost > 1 ? gettext("{parts}, times {boost}", { parts, boost }) : parts, odds: number(Math.min(odds, rules.max_odds)) };
    wheel.querySelector(".notes").append(element("li", {}, odds > rules.max_odds
      ? gettext("With {parts}, it pays {odds} to one, the most a spot pays.", values) : gettext("With {parts}, it pays {odds} to one.", values)));
  }

  async function ask(_next, until) {
    say(live ? gettext("Bonus! Choose before the time is up, or you get the first.") : gettext("Bonus! Make your choice."));
    const choice = await choose(bonusPlace.querySelector(".options"), OPTION_NAMES[spot.bonus.type], until);
    say(live ? gettext("You chose number {number}. The prizes show when everyone has chosen.", { number: choice + 1 }) : "");
    return { type: "pick", choice };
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
    ask,
  };
}

function bettingBoard(rules) {
  const [bets, chip] = [new Map(), select(gettext("Chip"), "chip", stakesOf(rules.stake))];
  const total = element("output", {}, gettext("Tap a spot to put a chip on it."));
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
    rules.spots.forEach(({ id }, index) => buttons[index].lastChild.replaceChildren(bets.has(id) ? amount(bets.get(id)) : ""));
    total.value = gettext("In all: {coins}", { coins: amount([...bets.values()].reduce((sum, stake) => sum + stake, 0)) });
  }
  function bet() {
    if (!bets.size) throw new Error(gettext("Put a chip on at least one spot first."));
    return { bets: Object.fromEntries(bets) };
  }
  const clear = element("button", { type: "button", class: "quiet", onclick: () => refresh(bets.clear()) }, gettext("Clear"));
  return { controls: [element("div", { class: "spots" }, ...buttons), chip, clear, total], bet };
}
