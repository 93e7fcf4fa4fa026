// What cards and hands are worth. A card is named by its rank and then its suit, as in "10d" or "As".

import { sum } from "/static/client/sdk.js";

export const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
export const SUITS = ["d", "h", "s", "c"];

export const rankOf = (card) => card.slice(0, -1);
export const suitOf = (card) => card.slice(-1);
export const isAce = (card) => rankOf(card) === "A";

// An ace counts 1 here, and a picture card counts 10.
export const pointsOf = (card) => (isAce(card) ? 1 : Number(rankOf(card)) || 10);

// A hand is soft if one of its aces can count 11 without taking the hand over 21.
export const isSoft = (cards) => cards.some(isAce) && sum(cards.map(pointsOf)) <= 11;

export const totalOf = (cards) => sum(cards.map(pointsOf)) + (isSoft(cards) ? 10 : 0);

// A split hand gets its second card when its turn begins, so the hand in play is the last one that has two or more.
export const indexOfHandInPlay = (hands) => hands.findLastIndex(({ cards }) => cards.length >= 2);

// The dealer's hole card joins the outcome only when the round is over.
export const isOver = (outcome) => outcome.dealer.length > 1;
