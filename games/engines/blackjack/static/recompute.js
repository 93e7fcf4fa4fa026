// Plays a round again from its seeds, for the fairness page. The outcome must equal the server's.

import { repeat, share, sum } from "/static/client/sdk.js";
import { isAce, isSoft, pointsOf, RANKS, SUITS, totalOf } from "./hands.js";

const nameOf = (number) => RANKS[Math.floor(number / SUITS.length)] + SUITS[number % SUITS.length];
const newHand = (cards, stake) => ({ cards, stake, result: null, payout: null });

// An action that the rules do not allow leaves the round unfinished, so the outcome cannot equal that of a settled round.
export async function play(rules, { stake }, stream, actions) {
  const [first, second, upCard, holeCard] = await repeat(4, () => stream.below(52));
  await stream.seal([holeCard]); // the page compares this seal with the one that the round began with
  const hands = [newHand([first, second].map(nameOf), stake)];
  const dealer = [upCard, holeCard].map(nameOf);
  const unfinished = { hands, dealer: dealer.slice(0, 1), insurance: null, payout: 0 };
  const choices = actions.map(({ type }) => type);
  const drawCard = async () => nameOf(await stream.below(52));
  const dealerHasBlackjack = totalOf(dealer) === 21;

  let insurance = null;
  if (rules.insurance && isAce(dealer[0])) {
    const choice = choices.shift() ?? "decline";
    if (choice === "insure") insurance = { stake: stake / 2, payout: dealerHasBlackjack ? share(stake, 3, 2) : 0 };
    else if (choice !== "decline") return unfinished;
  }

  if (totalOf(hands[0].cards) === 21) {
    settle(hands[0], rules, dealerHasBlackjack ? "push" : "blackjack");
  } else if (dealerHasBlackjack) {
    settle(hands[0], rules, "lose");
  } else {
    // A split inserts a hand after the current one, and the loop reaches it next.
    for (const hand of hands) {
      const wasLegal = await playHand(hand, { rules, hands, choices, drawCard });
      if (!wasLegal) return unfinished;
    }
    const standing = hands.filter(({ result }) => result === null);
    while (standing.length && mustDraw(dealer, rules)) dealer.push(await drawCard());
    for (const hand of standing) settle(hand, rules, compare(hand.cards, dealer));
  }
  return { hands, dealer, insurance, payout: sum(hands.map(({ payout }) => payout)) + (insurance?.payout ?? 0) };
}

// Returns all that a finished round staked: its hands, with their doubles, and its insurance.
export function totalStake(_rules, _bet, { hands, insurance }) {
  return sum(hands.map(({ stake }) => stake)) + (insurance?.stake ?? 0);
}

// Plays one hand to its end, and returns whether the rules allowed every choice. If the choices run out, the hand is
// played as for an absent player.
async function playHand(hand, { rules, hands, choices, drawCard }) {
  for (;;) {
    if (hand.cards.length === 1) hand.cards.push(await drawCard());
    const isSplitAce = hands.length > 1 && isAce(hand.cards[0]);
    if (isSplitAce || totalOf(hand.cards) >= 21) break;
    const choice = choices.shift() ?? (totalOf(hand.cards) <= 11 ? "hit" : "stand");
    if (!isAllowed(choice, hand, hands.length, rules)) return false;
    if (choice === "split") hands.splice(hands.indexOf(hand) + 1, 0, newHand([hand.cards.pop()], hand.stake));
    if (choice === "hit" || choice === "double") hand.cards.push(await drawCard());
    if (choice === "double") hand.stake *= 2;
    if (choice === "surrender") settle(hand, rules, "surrender");
    if (choice !== "hit" && choice !== "split") break;
  }
  if (totalOf(hand.cards) > 21) settle(hand, rules, "bust");
  return true;
}

function isAllowed(choice, { cards }, handCount, rules) {
  if (choice === "hit" || choice === "stand") return true;
  if (cards.length !== 2) return false;
  if (choice === "double") return handCount === 1 || rules.double_after_split;
  if (choice === "split") return pointsOf(cards[0]) === pointsOf(cards[1]) && handCount < rules.max_hands;
  return choice === "surrender" && rules.surrender && handCount === 1;
}

function mustDraw(dealer, rules) {
  return totalOf(dealer) < 17 || (totalOf(dealer) === 17 && isSoft(dealer) && rules.hits_soft_17);
}

function compare(cards, dealer) {
  if (totalOf(dealer) > 21 || totalOf(cards) > totalOf(dealer)) return "win";
  return totalOf(cards) === totalOf(dealer) ? "push" : "lose";
}

function settle(hand, rules, result) {
  const pay100 = { blackjack: rules.blackjack_pay100, win: 200, push: 100, surrender: 50, lose: 0, bust: 0 }[result];
  Object.assign(hand, { result, payout: share(hand.stake, pay100, 100) });
}
