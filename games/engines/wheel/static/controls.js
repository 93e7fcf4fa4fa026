// A wheel: chips on spots, a turn to exactly the stop that was drawn, and then any bonus game.

import { animated, beat, choose, element, gettext, number, sound } from "/static/client/sdk.js";
import { bettingBoard } from "./betting-board.js";
import { drawBonus, drawWheel, notes, stoppedOn } from "./draw.js";
import { movesOf } from "./recompute.js";
import { START, drawBoard } from "./walk.js";

const SEALED = { prizes: null, stops: null, choice: null, prize: null };
const OPTION_NAMES = { tiles: gettext("Tile"), board: gettext("Pointer") };

export const VERB = gettext("Spin");
export const BONUS_HINT = gettext("Show me a bonus (bet on them all)");
export const hasBonus = (rules) => rules.spots.some((spot) => spot.bonus);

const caption = (text) => element("figcaption", {}, text);
const angleOf = (place) => Number(place.querySelector(".disc")?.getAttribute("transform").match(/-?[\d.]+/)[0] ?? 0);

export function open({ rules }, { signal, say, live }) {
  const [wheel, bonusPlace] = [element("figure", {}), element("div", { class: "bonus-place" })];
  const { controls, bet, showBet } = bettingBoard(rules, say);
  let [spot, hasShownPrizes] = [null, false];

  // Two frames on, by when the controls below it have their new height.
  const keepBonusInView = () => requestAnimationFrame(() => requestAnimationFrame(() => bonusPlace.scrollIntoView({ block: "nearest" })));

  // Every turn is as long, and slows the same way, wherever it stops.
  async function turn(place, drawing, milliseconds) {
    const from = angleOf(place);
    place.replaceChildren(...drawing);
    const [disc, to] = [place.querySelector(".disc"), angleOf(place)];
    place.classList.add("turning");
    disc.closest("svg").setAttribute("aria-label", gettext("Turning"));
    disc.animate({ transform: [`rotate(${from - 1080}deg)`, `rotate(${to}deg)`] }, { duration: animated(milliseconds), easing: "cubic-bezier(.2, .1, .15, 1)" });
    await beat(milliseconds, signal);
    place.classList.remove("turning");
    sound("stop");
    await beat(400, signal);
  }

  // A square at a time, at one pace whatever it lands on.
  async function walk(dice) {
    let at = START;
    for (const [index, move] of movesOf(spot.bonus, dice).entries()) {
      for (let step = 0; step <= move.steps; step++) {
        const square = (at.square + step) % spot.bonus.squares.length;
        bonusPlace.querySelector("svg").replaceWith(drawBoard(spot.bonus, { ...at, square }, dice[index]));
        if (step) sound("tick");
        await beat(step ? 110 : 500, signal);
      }
      bonusPlace.replaceChildren(drawBonus(spot, { ...SEALED, dice: dice.slice(0, index + 1) }));
      await beat(500, signal);
      at = move;
    }
  }

  async function show(outcome, { atOnce = false } = {}) {
    if (!spot) {
      for (const stop of atOnce ? [] : outcome.stops) await turn(wheel, [caption(gettext("Turning")), drawWheel(rules, stop)], 4000);
      spot = rules.spots.find((each) => each.id === outcome.spot) ?? { id: null, odds: outcome.cards.at(-1).cash };
      wheel.replaceChildren(stoppedOn(rules, spot.id), drawWheel(rules, outcome.stops.at(-1)),
        element("ul", { class: "notes" }, ...notes(rules, outcome)));
      if (outcome.bonus && !atOnce) await beat(900, signal);
      if (outcome.bonus) bonusPlace.replaceChildren(drawBonus(spot, SEALED));
      if (outcome.bonus) keepBonusInView();
    }
    if (!outcome.bonus) explain(outcome);
    if (!outcome.bonus?.prizes) return;
    if (!hasShownPrizes && !atOnce && outcome.bonus.dice) {
      await walk(outcome.bonus.dice);
    } else if (!hasShownPrizes && !atOnce) {
      const { stops } = outcome.bonus;
      for (const turns of stops.keys()) await turn(bonusPlace, [drawBonus(spot, { ...SEALED, stops: stops.slice(0, turns + 1) })], 2600);
      if (!stops.length) await beat(900, signal);
    }
    hasShownPrizes = true;
    bonusPlace.replaceChildren(drawBonus(spot, outcome.bonus));
    explain(outcome);
    keepBonusInView();
  }

  function explain({ bonus, boost, payout }) {
    if (!payout) return;
    wheel.querySelector(".notes .odds")?.remove();
    const parts = [spot.odds && gettext("odds of {odds}", spot), bonus && gettext("the prize of {prize}", bonus)].filter(Boolean).join(gettext(" and "));
    const odds = (spot.odds + (bonus?.prize ?? 0)) * boost;
    const values = { parts: boost > 1 ? gettext("{parts}, times {boost}", { parts, boost }) : parts, odds: number(Math.min(odds, rules.max_odds)) };
    wheel.querySelector(".notes").append(element("li", { class: "odds" }, odds > rules.max_odds
      ? gettext("With {parts}, it pays {odds} to one, the most a spot pays.", values) : gettext("With {parts}, it pays {odds} to one.", values)));
  }

  async function ask(_next, until) {
    say(live ? gettext("Bonus! Choose before the time is up, or you get the first.") : gettext("Bonus! Make your choice."));
    keepBonusInView();
    const choice = await choose(bonusPlace.querySelector(".options"), OPTION_NAMES[spot.bonus.type], until);
    markOption(choice);
    say(live ? gettext("Sending your choice of number {number}…", { number: choice + 1 }) : "");
    return { type: "pick", choice };
  }

  function markOption(choice) {
    bonusPlace.querySelectorAll(".options > li").forEach((option, index) => option.classList.toggle("picked", index === choice));
  }

  function showTaken({ choice }) {
    markOption(choice);
    say(gettext("You chose number {number}. The prizes show when everyone has chosen.", { number: choice + 1 }));
  }

  // The wheel stays where it last stopped.
  function reset(placed) {
    [spot, hasShownPrizes] = [null, false];
    const angle = angleOf(wheel);
    wheel.replaceChildren(caption(gettext("Ready")), drawWheel(rules, null));
    wheel.querySelector(".disc").setAttribute("transform", `rotate(${angle})`);
    bonusPlace.replaceChildren();
    if (placed) showBet(placed);
  }

  reset();
  return {
    stage: element("div", { class: "stage wheel" }, wheel, bonusPlace),
    controls,
    bet,
    showBet,
    reset,
    show,
    ask,
    showTaken,
  };
}
