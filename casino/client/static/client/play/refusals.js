// The API's refusals, as a player is told of them. A problem's `detail` is for programmers, and is never shown.

import { coins, when } from "../sdk/amounts.js";
import { gettext, ngettext } from "../sdk/strings.js";

export const minutes = (count) => ngettext("{count} minute", "{count} minutes", count);

export const PERIODS = { day: gettext("24 hours"), week: gettext("7 days"), month: gettext("30 days") };

const FIELDS = {
  username: gettext("A username may have letters, digits and . @ + - _, but no spaces."),
  password: gettext("A password has from 8 to 256 characters."),
  new_password: gettext("A password has from 8 to 256 characters."),
  date_of_birth: gettext("That date of birth cannot be right. Check its year."),
  client_seed: gettext("A client seed is one line of up to 64 characters."),
  server_seed: gettext("A server seed is 64 characters, each a digit or a letter from a to f."),
  nonce: gettext("A nonce is a whole number, from 0 up."),
  amount: gettext("That amount is too large, or has too many decimals."),
};

const TRY_AGAIN = gettext("Something went wrong on our side, and nothing was changed. Try again.");
const MOVED_ON = gettext("This round has already moved on.");

export const MESSAGES = {
  invalid: ({ errors = {} }) => Object.keys(errors).map((name) => FIELDS[name]).filter(Boolean).join(" ") || gettext("That cannot be played as it is. Check what you chose."),
  invalid_stake: gettext("This game does not take that stake."),
  unauthenticated: gettext("You have been signed out. Sign in again to go on."),
  forbidden: gettext("That is not offered here."),
  underage: gettext("You must be 18 or over to play."),
  registration_closed: gettext("New players cannot sign up just now."),
  username_taken: gettext("That username is taken, or looks too much like one that is. Choose another."),
  player_blocked: gettext("Your account cannot place bets. Contact support to find out why."),
  self_excluded: gettext("You are on a break, so you cannot place bets."),
  limit_reached: limitReached,
  not_found: gettext("There is nothing here. It may have been removed, or not have begun yet."),
  insufficient_funds: gettext("Your balance is too low for that bet."),
  round_open: gettext("You already have a round of this game open."),
  wrong_state: MOVED_ON,
  already_chosen: MOVED_ON,
  already_claimed: gettext("You have had today’s coins already."),
  game_disabled: gettext("That bet is not being taken just now."),
  rules_changed: gettext("This game’s rules have changed, so your bet was not placed. Look them over, and bet again."),
  seeds_changed: gettext("You are playing somewhere else too, so this bet was not placed. Try again."),
  betting_closed: gettext("Too late for that spin, so your bet was not placed. The next one opens soon."),
  no_free_rounds: gettext("Those free rounds have been played, or have expired."),
  rate_limited: (_, seconds) => ngettext("That was too many tries. Wait {count} second.", "That was too many tries. Wait {count} seconds.", seconds || 1),
  archive_unavailable: gettext("Your history cannot be read just now. Try again later."),
  wallet_unavailable: gettext("Your wallet is not answering, so the bet was not placed. Try again later."),
  // This code is the client's own, for a request that it has given up sending.
  unanswered: gettext("The server did not answer, so that may not have been done. It is safe to try again."),
};

// An operator's own wallet may refuse for a limit that only it knows.
function limitReached({ limit, room, resets_at: resetsAt }) {
  if (!limit) return gettext("That bet would pass a limit on your account.");
  const values = { limit: limit.kind === "minutes" ? minutes(limit.amount) : coins(limit.amount), period: PERIODS[limit.period] };
  const which = {
    stake: gettext("This bet could pass your limit of {limit} staked in {period}.", values),
    loss: gettext("This bet could pass your limit of {limit} lost in {period}.", values),
    minutes: gettext("This bet could pass your limit of {limit} played in {period}.", values),
  }[limit.kind];
  return [which, room && gettext("You can still stake up to {coins}.", { coins: coins(room) }),
    resetsAt && gettext("It will fit again on {time}.", { time: when(resetsAt) })].filter(Boolean).join(" ");
}

export class Refusal extends Error {
  constructor(problem, retryAfter) {
    const message = MESSAGES[problem.code] ?? TRY_AGAIN;
    super(typeof message === "function" ? message(problem, retryAfter) : message);
    this.problem = problem;
  }
}

// Words the refusal of a move that would have staked `cost` more. The round's earlier stakes stand.
export function refusalOfFurtherStake({ problem, message }, cost) {
  const why = {
    insufficient_funds: gettext("Your balance is too low to stake {cost} more.", { cost: coins(cost) }),
    wallet_unavailable: gettext("Your wallet is not answering, so nothing more was staked."),
    self_excluded: gettext("You are on a break, so you cannot stake more."),
    player_blocked: gettext("Your account cannot stake more. Contact support to find out why."),
  }[problem.code] ?? message;
  const isAboutTheStake = !["unanswered", "wrong_state", "already_chosen", "unauthenticated"].includes(problem.code);
  const words = isAboutTheStake ? `${why} ${gettext("You can still make a move that costs nothing.")}` : why;
  return Object.assign(new Error(words), { problem });
}

// For `catch`, where a page knows better what one code means.
export const meaning = (code, message) => (error) => {
  throw error.problem?.code === code ? new Error(message, { cause: error }) : error;
};
