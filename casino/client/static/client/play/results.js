// A round's result, in words.

import { coins } from "../sdk/amounts.js";
import { gettext } from "../sdk/strings.js";
import { nameOfJackpot } from "./jackpots.js";
import { currencyOf } from "./player.js";

// A payout is a win only if it is more than the player put in.
export const isWin = ({ payout, stake, free_rounds: isFree }) => payout > (isFree ? 0 : stake);

export const resultOf = (round) => [payoutOf(round), ...jackpotsOf(round)].join(" ");

const jackpotsOf = ({ jackpots = [], currency }) => jackpots.map(({ slug, amount }) =>
  gettext("That includes {amount} from the jackpot {name}.", { amount: coins(amount, currencyOf(currency)), name: nameOfJackpot(slug) }));

function payoutOf(round) {
  const unit = currencyOf(round.currency);
  const values = { payout: coins(round.payout, unit), stake: coins(round.stake, unit) };
  if (isWin(round)) return gettext("You won {payout}.", values);
  if (!round.payout) return round.stake > round.first_stake ? gettext("No win. You staked {stake} in all.", values) : gettext("No win.");
  return round.payout === round.stake ? gettext("Your stake of {stake} came back.", values) : gettext("{payout} back, from a stake of {stake}.", values);
}

// Null for a round that its player finished.
export function whoFinished({ finished_by: by, table_spin: isLive }) {
  if (by === "support" && isLive) return gettext("The house had to replace its seeds during this spin, so your bet was finished for you, as the rules say.");
  if (by === "support") return gettext("Support finished this round for you. Any choice that was left was made as the rules say, without seeing the prizes.");
  if (!by) return null;
  return isLive ? gettext("Time was up, so the first option was taken for you.") : gettext("This round waited too long, so it was played out for you as the rules say.");
}
