"""Whether a game can carry a brand's jackpots. This is checked whenever either the rules or the brand changes."""

from collections.abc import Iterator, Sequence
from math import ceil

from casino.core.documents import quote
from games.jackpots.models import Jackpot
from games.sdk import playing
from games.sdk.ruleset import Ruleset
from games.sdk.stakes import Stakes
from ledger.currencies import Currency


def problems(
    ruleset: Ruleset, stakes: Stakes, currency: Currency, jackpots: Sequence[Jackpot]
) -> Iterator[tuple[Jackpot, str]]:
    """Yield each jackpot that cannot be on this game, with the reason. The jackpots are all those in one currency.

    New terms take effect only after the next win, so the terms in force and the new ones must both fit.
    """
    game = ruleset.slug
    if ruleset.engine.timed_table:
        yield jackpots[0], f"The game {game} is played only at its live table, and live bets take no part in jackpots."
        return
    highest = _highest_first_stake(ruleset.with_stakes(stakes))
    for jackpot in jackpots:
        if (one_in := min(jackpot.one_in, jackpot.latest_terms.one_in)) <= highest:
            until = "" if one_in == jackpot.latest_terms.one_in else ", as they stay until its next win,"
            yield (
                jackpot,
                f"The odds of {jackpot.slug}{until} are one in {one_in:,}. They must be longer than one in "
                f"{highest:,}, because a bet on {game} can stake {currency.in_words(highest)}.",
            )
    added = sum(max(each.terms.added_return, each.latest_terms.added_return) for each in jackpots)
    returns = {bet.bet: max((bet.net_return, *(bet.net_interval or ()))) for bet in ruleset.price.bets_with_extremes}
    best = max(returns, key=returns.__getitem__)
    if (total := returns[best] + added) >= 1:
        yield (
            jackpots[-1],
            f"With {' and '.join(each.slug for each in jackpots)}, the bet {quote(best)} of {game} would return "
            f"{ceil(total * 10**6) / 10**6:.4%}, of which {float(added):.4%} is from jackpots. "
            "It must return under 100%.",
        )


def _highest_first_stake(ruleset: Ruleset) -> int:
    """Return the most that can open a round, which for a bought bonus or a bet on many spots is many stakes."""
    bets = ruleset.engine.every_bet(ruleset.rules, ruleset.stakes.allowed[-1])
    return max(playing.start(ruleset, bet).stake for bet in bets)
