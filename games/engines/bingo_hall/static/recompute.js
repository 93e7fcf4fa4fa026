// A whole pot again, from its spin's seeds, for the fairness page. It shares no code with the server.

import { dealBingoCard, range, repeat, sum } from "/static/client/sdk.js";
import { callsOf, completedOn, prizesOf } from "./patterns.js";

const drawBalls = (stream) => stream.take(range(1, 75), 75);

export const deal = (rules, stake, stream) => repeat(stake / rules.stake.step, () => dealBingoCard(stream));

// `pot` has each bet's `stake`, what was `dealt` to it, and whether it `isOwn`.
export async function play(rules, { stake }, stream, _actions, pot) {
  const cards = pot.find(({ isOwn }) => isOwn).dealt;
  if (pot.length < rules.min_players) return { cards, wins: [], refunded: true, payout: stake };
  const balls = await drawBalls(stream);
  const everyCard = pot.flatMap(({ dealt, isOwn }) =>
    dealt.map((numbers, card) => ({ isOwn, card, calls: callsOf(numbers, balls) })),
  );
  const wins = prizesOf(rules, sum(pot.map((bet) => bet.stake))).flatMap(({ pattern, amount }) => {
    const finishes = everyCard.map(({ calls }) => completedOn(calls, pattern));
    const call = finishes.reduce((one, other) => Math.min(one, other));
    const winners = everyCard.filter((_, place) => finishes[place] === call);
    const [each, leftOver] = [Math.floor(amount / winners.length), amount % winners.length];
    return winners.flatMap(({ isOwn, card }, rank) =>
      isOwn ? [{ pattern, card, call, amount: each + Number(rank < leftOver) }] : [],
    );
  });
  return { cards, wins, refunded: false, payout: sum(wins.map(({ amount }) => amount)) };
}

// How many balls were called also depends on other pots, so that number is taken from what the table showed.
export async function playTable(_rules, stream, shown) {
  return { balls: (await drawBalls(stream)).slice(0, shown.balls.length) };
}
