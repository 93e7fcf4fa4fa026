// The patterns, and what a pot's prizes come to.

import { BINGO_LINES, range, share, sum } from "/static/client/sdk.js";

// For each pattern, the sets of cells of which any one completes it.
export const PATTERNS = { line: BINGO_LINES, corners: [[0, 4, 20, 24]], blackout: [range(0, 25)] };

// Returns each prize's `pattern` and `amount`, given all that a pot's bets have staked. The last takes what is left.
export function prizesOf(rules, stakes) {
  const pot = share(stakes, rules.return100, 100);
  const earlier = rules.prizes.slice(0, -1).map((prize) => share(pot, prize.share, 100));
  return [...earlier, pot - sum(earlier)].map((amount, place) => ({ pattern: rules.prizes[place].pattern, amount }));
}

// Returns the number of the call on which each of a card's cells is marked. The star is marked before the first.
export const callsOf = (card, balls) =>
  card.map((number) => (number === 0 ? 0 : balls.indexOf(number) + 1 || Number.POSITIVE_INFINITY));

// Returns the first call on which a card has completed a pattern, or infinity if these calls do not complete it.
export const completedOn = (calls, pattern) =>
  Math.min(...PATTERNS[pattern].map((cells) => Math.max(...cells.map((cell) => calls[cell]))));
