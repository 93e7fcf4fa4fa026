// Turns outcomes into scenes. A scene is the table at one moment: the fields of an outcome, and also
//
//   hasHoleCard         whether the dealer has a face-down card
//   handInPlay          the index of the hand whose turn it is, or null
//   isInsuranceDecided  whether the dealer has looked for a blackjack
//
// One answer from the server can bring several cards, and the room shows them one scene at a time.

import { indexOfHandInPlay, isOver } from "./hands.js";

export const EMPTY_TABLE = { hands: [], dealer: [], insurance: null, hasHoleCard: false, handInPlay: null };

export function sceneOf(outcome) {
  const handInPlay = isOver(outcome) ? null : indexOfHandInPlay(outcome.hands);
  return { ...outcome, hasHoleCard: !isOver(outcome), handInPlay, isInsuranceDecided: true };
}

// Yields the scenes that lead from the scene `before` up to `outcome`, but not the outcome's own. Each adds one card or
// parts a pair, and none shows a result before the card that decides it.
export function* scenesBetween(before, outcome) {
  const cardCounts = before.hands.map(({ cards }) => cards.length);
  let [dealerCount, hasHoleCard] = [before.dealer.length, before.hasHoleCard];

  const scene = (handInPlay = null) => ({
    hands: cardCounts.map((count, index) => firstCardsOf(outcome.hands[index], count)),
    dealer: outcome.dealer.slice(0, dealerCount),
    insurance: outcome.insurance,
    hasHoleCard,
    handInPlay,
    isInsuranceDecided: Boolean(before.insurance) || dealerCount > 1,
  });

  if (cardCounts.length === 0) {
    cardCounts.push(1);
    yield scene();
    dealerCount = 1;
    yield scene();
    cardCounts[0] = 2;
    yield scene();
    hasHoleCard = true;
    yield scene();
  }
  // Each split leaves its two hands, which are side by side, with one card each.
  while (cardCounts.length < outcome.hands.length) {
    const pair = before.handInPlay ?? 0;
    cardCounts.splice(pair, 1, 1, 1);
    yield scene(pair);
  }
  for (const [index, { cards }] of outcome.hands.entries()) {
    while (cardCounts[index] < cards.length) {
      cardCounts[index] += 1;
      yield scene(index);
    }
  }
  while (dealerCount < outcome.dealer.length) {
    [dealerCount, hasHoleCard] = [dealerCount + 1, false];
    yield scene();
  }
}

// Only a bust or a surrender is known before the dealer has played.
function firstCardsOf(hand, count) {
  const isDecided = count === hand.cards.length && ["bust", "surrender"].includes(hand.result);
  return isDecided ? hand : { cards: hand.cards.slice(0, count), stake: hand.stake, result: null, payout: null };
}
