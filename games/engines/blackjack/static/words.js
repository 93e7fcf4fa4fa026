// Hands and results in words, for the table's labels and for a screen reader.

import { amount, gettext } from "/static/client/sdk.js";
import { nameOfCard } from "./cards.js";
import { isSoft, totalOf } from "./hands.js";

// Whether a total is soft matters only while the hand can take another card.
export function totalInWords(cards, canDraw) {
  const total = totalOf(cards);
  const isWorthSaying = canDraw && cards.length > 1 && total < 21 && isSoft(cards);
  return isWorthSaying ? gettext("Soft {total}", { total }) : String(total);
}

export function resultInWords({ result, payout }) {
  const word = {
    blackjack: gettext("Blackjack"),
    win: gettext("Win"),
    push: gettext("Push"),
    lose: gettext("Lose"),
    bust: gettext("Bust"),
    surrender: gettext("Surrendered"),
  }[result];
  return payout ? `${word} ${amount(payout)}` : word;
}

export function nameOfHand(index, count) {
  return count === 1 ? gettext("Your hand") : gettext("Hand {number} of {count}", { number: index + 1, count });
}

export function insuranceInWords({ stake, payout }, isDecided) {
  const values = { stake: amount(stake), payout: amount(payout ?? 0) };
  if (!isDecided) return gettext("Insurance of {stake}", values);
  return payout
    ? gettext("Insurance of {stake} pays {payout}", values)
    : gettext("Insurance of {stake} is lost", values);
}

// Returns a sentence for the dealer, for each hand and for any insurance, as in "Your hand: 9 of clubs, ace of hearts. Soft 20."
export function tableInWords({ hands, dealer, insurance, isInsuranceDecided }) {
  const describe = (name, cards, ...facts) => `${name}: ${[cards.map(nameOfCard).join(", "), ...facts].join(". ")}.`;
  const describeHand = (hand, index) => {
    const result = hand.result ? [resultInWords(hand)] : [];
    return describe(nameOfHand(index, hands.length), hand.cards, totalInWords(hand.cards, !hand.result), ...result);
  };
  return [
    ...hands.map(describeHand),
    describe(gettext("Dealer"), dealer, totalOf(dealer)),
    ...(insurance ? [`${insuranceInWords(insurance, isInsuranceDecided)}.`] : []),
  ];
}
