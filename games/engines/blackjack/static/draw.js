// Draws the card table, for the room, the fairness page and the admin.

import { amount, element, gettext, shape } from "/static/client/sdk.js";
import { drawCard, drawHoleCard } from "./cards.js";
import { totalOf } from "./hands.js";
import { sceneOf } from "./scenes.js";
import { insuranceInWords, nameOfHand, resultInWords, totalInWords } from "./words.js";

let arcsDrawn = 0; // each arc of lettering needs an id of its own

export function draw(rules, outcome) {
  return element("div", { class: "blackjack-game" }, drawTable(rules, sceneOf(outcome)));
}

// `scene` is as scenes.js describes it.
export function drawTable(rules, scene) {
  const { hands, insurance } = scene;
  const seats = element("div", { class: "blackjack-hands" }, ...hands.map((_, index) => drawHand(scene, index)));
  seats.style.setProperty("--hands", Math.max(hands.length, 1));
  const middle = insurance ? drawInsurance(insurance, scene.isInsuranceDecided) : drawLettering(rules);
  return element(
    "div",
    { class: "blackjack-table" },
    element("span", { class: "blackjack-shoe blackjack-back" }),
    drawDealer(scene),
    element("div", { class: "blackjack-middle" }, middle),
    seats,
  );
}

function drawDealer({ dealer, hasHoleCard }) {
  const total = totalOf(dealer);
  const isBlackjack = total === 21 && dealer.length === 2;
  const verdict = (isBlackjack && gettext("Blackjack")) || (total > 21 && gettext("Bust"));
  return element(
    "div",
    { class: "blackjack-dealer", role: "group", "aria-label": gettext("Dealer") },
    drawCards([...dealer.map(drawCard), hasHoleCard && drawHoleCard()], verdict),
    element("p", { class: "blackjack-facts" }, total > 0 && element("b", { class: "blackjack-total" }, total)),
  );
}

function drawHand({ hands, handInPlay }, index) {
  const hand = hands[index];
  const attributes = {
    class: "blackjack-hand",
    role: "group",
    "aria-label": nameOfHand(index, hands.length),
    "aria-current": hands.length > 1 && index === handInPlay && "true",
    "data-result": hand.result ?? false,
  };
  const total = element("b", { class: "blackjack-total" }, totalInWords(hand.cards, index === handInPlay));
  const stake = element("span", { class: "blackjack-stake" }, drawChip(), amount(hand.stake));
  return element(
    "div",
    attributes,
    drawCards(hand.cards.map(drawCard), hand.result && resultInWords(hand)),
    element("p", { class: "blackjack-facts" }, total, stake),
  );
}

function drawCards(cards, verdict) {
  const label = Boolean(verdict) && element("span", { class: "blackjack-verdict" }, verdict);
  return element("div", { class: "blackjack-cards" }, ...cards, label);
}

const drawChip = () => element("span", { class: "blackjack-chip", role: "img", "aria-label": gettext("Stake") });

function drawInsurance(insurance, isDecided) {
  return element("p", { class: "blackjack-insurance" }, drawChip(), insuranceInWords(insurance, isDecided));
}

// The house rules that a real table has printed on its cloth.
function drawLettering(rules) {
  const winnings = rules.blackjack_pay100 - 100;
  const divisor = [100, 50, 25, 20, 10, 5, 4, 2, 1].find((each) => winnings % each === 0);
  const pays = gettext("Blackjack pays {won} to {staked}", { won: winnings / divisor, staked: 100 / divisor });
  const dealer = rules.hits_soft_17 ? gettext("Dealer hits soft 17") : gettext("Dealer stands on all 17s");
  return shape(
    "svg",
    { viewBox: "0 0 320 52", role: "img", "aria-label": `${pays}. ${dealer}.` },
    shape("path", { class: "blackjack-line", d: "M0 8Q160 92 320 8" }),
    ...drawAlongArc(pays, "M20 -10Q160 58 300 -10", "blackjack-pays"),
    ...drawAlongArc(dealer, "M10 4Q160 79 310 4", "blackjack-draws"),
  );
}

function drawAlongArc(text, arc, className) {
  arcsDrawn += 1;
  const id = `blackjack-arc-${arcsDrawn}`;
  const lettering = shape("textPath", { href: `#${id}`, startOffset: "50%" }, text);
  return [shape("path", { id, d: arc, fill: "none" }), shape("text", { class: className }, lettering)];
}
