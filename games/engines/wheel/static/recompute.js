// A round of a wheel again, from its seeds. It shares no code with the server.

import { repeat, sum } from "/static/client/sdk.js";

export async function play(rules, { bets }, stream, [pick]) {
  const [stops, cards] = [[], []];
  const ofCards = rules.respins.some((each) => each.cards) ? { cards } : {};
  let [boost, respin, topSlot] = [1, null, null];
  do {
    stops.push(await stream.below(rules.segments.length));
    respin = rules.respins.find((each) => each.id === rules.segments[stops.at(-1)]);
    if (respin?.cards) {
      const { multiplier, cash } = (respin = respin.cards[await stream.weighted(respin.cards.map((each) => each.weight))]);
      cards.push({ multiplier, cash });
    }
    if (respin?.cash) {
      const payout = sum(Object.values(bets)) * (1 + Math.min(respin.cash * boost, rules.max_odds));
      return { stops, cards, spot: null, top_slot: null, boost, bonus: null, payout };
    }
    boost *= respin?.multiplier ?? 1;
  } while (respin);
  const spot = rules.spots.find((each) => each.id === rules.segments[stops.at(-1)]);
  if (rules.top_slot.length) {
    const entry = rules.top_slot[await stream.weighted(rules.top_slot.map((each) => each.weight))];
    topSlot = { spot: entry.spot, multiplier: entry.multiplier };
    if (entry.spot === spot.id) boost *= entry.multiplier;
  }
  const stake = Object.hasOwn(bets, spot.id) ? bets[spot.id] : 0;
  const bonus = spot.bonus && await bonusGame(spot.bonus, stream, stake ? pick?.choice : null);
  const payout = stake * (1 + Math.min((spot.odds + (bonus?.prize ?? 0)) * boost, rules.max_odds));
  return { stops, ...ofCards, spot: spot.id, top_slot: topSlot, boost, bonus, payout };
}

async function bonusGame(game, stream, playersChoice) {
  if (game.type === "walk") return walk(game, stream);
  const { prizes, stops, choice = playersChoice } = await (game.type === "tiles" ? tiles : board)(game, stream);
  if (game.picker === "player" || game.pointers?.length > 1) await stream.seal(prizes);
  return { prizes, stops, choice, prize: choice === null ? null : prizes[choice] };
}

async function walk(game, stream) {
  const dice = [];
  for (let left = game.rolls; left && dice.length < game.max_rolls;) {
    const [first, second] = await repeat(2, async () => await stream.below(6) + 1);
    dice.push([first, second]);
    if (first !== second) left--;
  }
  const moves = movesOf(game, dice);
  return { prizes: [moves.at(-1).total], stops: moves.map((move) => move.square), choice: 0, prize: moves.at(-1).total, dice };
}

// Where the token stands after each roll.
export function movesOf({ squares, jail }, dice) {
  let [square, factor, total, inJail] = [0, 1, 0, false];
  return dice.map(([first, second]) => {
    const steps = inJail && first !== second ? 0 : first + second;
    if (steps) {
      if (square + steps >= squares.length) factor *= 2;
      square = (square + steps) % squares.length;
      const found = squares[square];
      if ((inJail = found === "jail")) square = jail;
      else total += typeof found === "string" ? -Math.floor(total * -parseInt(found, 10) / 100) : found * factor;
    }
    return { steps, square, factor, total, inJail };
  });
}

async function tiles({ count, picker, prizes }, stream) {
  const drawn = await repeat(count, async () => prizes[await stream.weighted(prizes.map((each) => each.weight))].value);
  return { prizes: drawn, stops: [], choice: picker === "stream" ? await stream.below(count) : undefined };
}

async function board({ cells, pointers }, stream) {
  const [prizes, stops, unfinished] = [pointers.map(() => 1), [], new Set(pointers.keys())];
  while (unfinished.size) {
    stops.push(await stream.below(cells.length));
    for (const pointer of unfinished) {
      const cell = cells[(stops.at(-1) + pointers[pointer] % cells.length) % cells.length];
      prizes[pointer] *= typeof cell === "string" ? Number(cell.slice(1)) : cell;
      if (typeof cell !== "string") unfinished.delete(pointer);
    }
  }
  return { prizes, stops, choice: pointers.length === 1 ? 0 : undefined };
}
