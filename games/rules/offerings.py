"""What a brand offers: which games, and at which stakes in each currency.

A brand's range replaces the `min` and `max` of a game's rules, and the rules' `step` still holds. A range is checked
against the game whenever either of the two changes, so a bet can rely on it.
"""

from collections.abc import Iterator, Sequence

from casino.core.refusals import GameDisabled
from casino.players.locking import AccountStatus
from casino.players.models import EVERY_GAME, Brand
from games.jackpots.models import Jackpot
from games.jackpots.queries import running
from games.rules import jackpot_limits
from games.rules.queries import Published, all_published
from games.sdk.contract import State
from games.sdk.reading import Node, Problem
from games.sdk.ruleset import InvalidRules, Ruleset
from games.sdk.stakes import Stakes
from ledger.currencies import Currency


def offers(brand: Brand | AccountStatus, version: Published) -> bool:
    """Return whether the brand lists the game. A brand with no list offers every game that is not a variant."""
    return _offers(brand, version.slug, version.variant_of)


def require_offered(brand: Brand | AccountStatus, version: Published) -> None:
    if not offers(brand, version):
        raise GameDisabled(f"The game {version.slug} is not offered here.")


def require_may_buy(brand: Brand | AccountStatus, ruleset: Ruleset, opening: State) -> None:
    """Refuse a bet that buys a bonus, unless the brand allows that."""
    if not brand.bonus_buy and ruleset.engine.is_bought(opening):
        raise GameDisabled("Buying a bonus is not offered here.")


def offered_games(brand: Brand) -> list[Published]:
    """Return the current version of each game that the brand offers, in order of slug."""
    return sorted((each for each in all_published() if offers(brand, each)), key=lambda each: each.slug)


def stakes_for(brand: Brand | AccountStatus, currency: str, game: str, of_rules: Stakes) -> Stakes:
    """Return the stakes that a game takes in one of the brand's currencies, given those that its rules have."""
    ranges = brand.stakes.get(currency, {})
    own = ranges.get(game) or ranges.get(EVERY_GAME)
    return of_rules.for_brand(own["min"], own["max"]) if own else of_rules


def stakes_to_show(brand: Brand, currency: str, game: str, of_rules: Stakes) -> Stakes:
    """Return the stakes as `stakes_for` does, or those of the rules if the brand's range allows none.

    That can be so only for an old version, or for a game that the brand does not offer.
    """
    stakes = stakes_for(brand, currency, game, of_rules)
    return stakes if stakes.allowed else of_rules


def unfit_ranges(brand: Brand, ruleset: Ruleset) -> Iterator[tuple[Currency, str]]:
    """Yield each currency in which the brand's range cannot work on this game, with a reason that names the game."""
    if _offers(brand, ruleset.slug, ruleset.variant_of):
        for currency in brand.all_currencies:
            stakes = stakes_for(brand, currency.code, ruleset.slug, ruleset.stakes)
            if stakes != ruleset.stakes and (reason := _why_unfit(ruleset, stakes, currency)):
                yield currency, reason


def unfit_jackpots(brand: Brand, ruleset: Ruleset, jackpots: Sequence[Jackpot]) -> Iterator[tuple[Jackpot, str]]:
    """Yield each of these jackpots of the brand's that is on this game and cannot work there, with the reason."""
    for currency in brand.all_currencies if _offers(brand, ruleset.slug, ruleset.variant_of) else ():
        if on_game := [each for each in jackpots if each.currency == currency.code and ruleset.slug in each.games]:
            stakes = stakes_for(brand, currency.code, ruleset.slug, ruleset.stakes)
            yield from jackpot_limits.problems(ruleset, stakes, currency, on_game)


def require_fit_for_brands(ruleset: Ruleset) -> None:
    """Refuse rules on which a brand's range or jackpots could not work. Hold `lock_brands` to publish the rules."""
    problems = [
        Problem(("stake",), f"The brand {brand.slug} has its own stakes in {currency.code}. {reason}")
        for brand in Brand.objects.exclude(stakes={}).order_by("slug")
        for currency, reason in unfit_ranges(brand, ruleset)
    ]
    with_jackpots = Brand.objects.filter(jackpots__games__contains=[ruleset.slug]).distinct().order_by("slug")
    problems = problems or [
        Problem((), f"The brand {brand.slug} has a jackpot on this game. {reason}")
        for brand in with_jackpots
        for _, reason in unfit_jackpots(brand, ruleset, list(running(brand.slug)))
    ]
    if problems:
        raise InvalidRules(problems)


def _offers(brand: Brand | AccountStatus, game: str, variant_of: str | None) -> bool:
    return variant_of is None if brand.games is None else game in brand.games


def _why_unfit(ruleset: Ruleset, stakes: Stakes, currency: Currency) -> str | None:
    game, words = ruleset.slug, currency.in_words
    if ruleset.engine.pot:
        lowest, highest = map(words, (ruleset.stakes.min, ruleset.stakes.max))
        cause = f"The game {game} takes stakes from {lowest} to {highest}, and a brand can only narrow those."
        return None if stakes.allowed else f"{cause} Give it a range of its own, or leave it out of the brand's games."
    if not stakes.allowed:
        return (
            f"The game {game} takes stakes in steps of {words(stakes.step)}, "
            f"so it has none from {words(stakes.min)} to {words(stakes.max)}."
        )
    possible = ruleset.possible_stakes.allowed[-1]
    if stakes.allowed[-1] > possible:
        return (
            f"At a stake of {words(stakes.allowed[-1])}, a round of {game} could pass 2^53 of the smallest unit. "
            f"Its stake can be at most {words(possible)}."
        )
    changed = ruleset.with_stakes(stakes)
    ruleset.engine.check_rules(changed.rules, node := Node(changed.document))
    return f"The game {game} cannot take these stakes. {node.problems[0].message}" if node.problems else None
