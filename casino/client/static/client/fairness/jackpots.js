// A round's draws for its progressive jackpots. Each has a stream of its own, so none changes the game's draws.

import { gettext } from "../sdk/strings.js";
import { Stream } from "./stream.js";

// Returns the terms of each jackpot that a round took part in, with the number that was drawn and whether it wins.
export function drawJackpots({ jackpots = [], ...seeds }, firstStake) {
  return Promise.all(
    jackpots.map(async (terms) => {
      const stream = await Stream.open({ ...seeds, client_seed: `jackpot-${terms.slug}-${seeds.client_seed}` });
      const drawn = await stream.below(terms.one_in);
      return { ...terms, drawn, wins: drawn < firstStake };
    }),
  );
}

// Returns a check of each draw. An amount also depends on other players' stakes, so only its lower bound is checked.
export async function checkJackpots({ fairness, jackpots: won = [] }, firstStake) {
  const draws = await drawJackpots(fairness, firstStake);
  const checks = draws.map(({ slug, reset, drawn, wins }) => {
    const awards = won.filter((each) => each.slug === slug);
    const values = { slug, drawn, stake: firstStake };
    return wins
      ? [
          gettext("The jackpot {slug} drew {drawn}, which is under {stake}, so it was won", values),
          awards.length === 1 && awards[0].amount >= reset,
        ]
      : [gettext("The jackpot {slug} drew {drawn}, and only a number under {stake} wins", values), !awards.length];
  });
  const isEntered = ({ slug }) => draws.some((draw) => draw.slug === slug);
  return won.every(isEntered) ? checks : [...checks, [gettext("It took part in each jackpot that it won"), false]];
}
