"""Pricing a set of rules: the engine's own figures, and what the SDK adds to them.

The SDK adds the extremes of each family of bets, and a simulated return for each bet whose cap the engine cannot price.
So every price says what each bet pays after its cap, and nothing that shows or checks a return has to wait for more.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from games.sdk import playing, simulation
from games.sdk.contract import EngineError
from games.sdk.families import BetFamily, spread
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetReturn, FamilyReturns, Price, ReturnEstimate, Sheet
from games.sdk.simulation import Tally

SIMULATED_ROUNDS = 200_000  # shared among the bets that need them
FEWEST_ROUNDS_OF_A_BET = 10_000
MOST_MEMBERS_EXAMINED = 20_000  # A larger family must name its extremes.
MEMBERS_COMPARED = 500  # with the extremes that a family names


def price_of(ruleset: Ruleset) -> Price:
    """Work out the price. Any simulation is seeded by the rules' hash, so the same rules get the same price."""
    engine, sheet = ruleset.engine, ruleset.engine.sheet(ruleset.rules)
    families = tuple(_price_family(ruleset, family, sheet) for family in engine.families)
    price = Price(sheet, engine.most_paid(ruleset.rules), families)
    unknown = {bet.bet for bet in sheet.bets if bet.cap_cost is None and bet.after_cap is None}
    if not unknown:
        return price
    tallies = _simulate(replace(ruleset, find_price=lambda _: price), unknown)
    bets = tuple(
        replace(bet, after_cap=_after_cap(bet, tallies[bet.bet], price)) if bet.bet in tallies else bet
        for bet in sheet.bets
    )
    return replace(price, sheet=replace(sheet, bets=bets))


def _price_family(ruleset: Ruleset, family: BetFamily[Any, Any], sheet: Sheet) -> FamilyReturns:
    """Find a family's extremes, and raise `EngineError` if the sheet does not agree with the family.

    Every member of a small family is examined. For a large family, the extremes that it names are compared with
    members from all over its range.
    """
    if not (values := family.values(ruleset.rules)) or values.step < 0:
        raise EngineError(f"A family's values must be a rising range that is not empty, and {values} is not.")
    if family.extremes:
        candidates = list(family.extremes(ruleset.rules))
    elif len(values) <= MOST_MEMBERS_EXAMINED:
        candidates = list(values)
    else:
        raise EngineError(f"A family of over {MOST_MEMBERS_EXAMINED:,} bets needs `extremes`. One has {len(values):,}.")
    if not candidates or not all(value in values for value in candidates):
        raise EngineError(f"A family's extremes() must give values of its {values}, and it gives {candidates}.")
    listed = _listed_values(ruleset, family)
    examined = dict.fromkeys([*listed, *candidates, *spread(values, MEMBERS_COMPARED)])
    members = {value: _member(ruleset, family, value) for value in examined}

    def extreme(words: str, measure: Callable[[BetReturn], Fraction]) -> BetReturn:
        found = max(members.values(), key=measure)  # of equals, one that is listed
        if measure(found) > max(measure(members[value]) for value in candidates):
            raise EngineError(f"The bet {found.bet} has a {words} than any of those that extremes() gives.")
        return found

    returns = FamilyReturns(
        members=len(values),
        listed=tuple((value, members[value].bet) for value in listed),
        lowest=extreme("lower return", lambda bet: -bet.net_return),
        highest=extreme("higher return", lambda bet: bet.net_return),
        top=extreme("higher top award", lambda bet: bet.top_award.pays if bet.top_award else Fraction()),
    )
    needed = (members[values[0]], members[values[-1]], returns.top)
    _require_listed(sheet, [members[value] for value in listed], needed)
    return returns


def _listed_values(ruleset: Ruleset, family: BetFamily[Any, Any]) -> list[int]:
    """Return the values of the family that `every_bet` lists, in order."""
    bets = ruleset.engine.every_bet(ruleset.rules, ruleset.stakes.allowed[0])
    values = {family.value_of(playing.start(ruleset, bet)) for bet in bets}
    return sorted(value for value in values if value is not None)


def _member(ruleset: Ruleset, family: BetFamily[Any, Any], value: int) -> BetReturn:
    """Return a member's figures. The server cannot simulate each member, so they must lack nothing that it needs."""
    bet = family.figures(ruleset.rules, value)
    if bet.variance is None or bet.top_award is None or (bet.cap_cost is None and bet.after_cap is None):
        raise EngineError(f"The bet {bet.bet} is in a family, so it needs a variance, a top award and a cap's cost.")
    return bet


def _require_listed(sheet: Sheet, listed: Sequence[BetReturn], needed: Sequence[BetReturn]) -> None:
    """Raise `EngineError` unless the needed members are listed, and the sheet has each listed member's figures."""
    for bet in needed:
        if bet not in listed:
            which = "its first and last members, and the one with the highest top award"
            raise EngineError(f"every_bet() lacks the bet {bet.bet}. For each family, it must list {which}.")
    for bet in listed:
        if bet not in sheet.bets:
            raise EngineError(f"The sheet must have the bet {bet.bet}, with the figures that its family gives it.")


def _simulate(ruleset: Ruleset, names: set[str]) -> dict[str, Tally]:
    """Play the bets of the sheet that have these names, at the lowest stake."""
    every_bet = ruleset.engine.every_bet(ruleset.rules, ruleset.stakes.allowed[0])
    wanted = [bet for bet in every_bet if names & ruleset.engine.split(playing.start(ruleset, bet)).keys()]
    rounds = max(SIMULATED_ROUNDS // max(len(wanted), 1), FEWEST_ROUNDS_OF_A_BET)
    tallies = simulation.simulate(ruleset, range(rounds), wanted)
    return {name: tally for name, tally in tallies.items() if name in names}


def _after_cap(bet: BetReturn, tally: Tally, price: Price) -> ReturnEstimate:
    rtp, paid, taken = float(bet.rtp), tally.returned, tally.cap_cost
    top_award = bet.top_award.pays if bet.top_award else price.most_paid / bet.stakes
    margin = bet.simulated.rtp or 0
    return ReturnEstimate.from_simulation(
        rtp + margin,
        paid=(paid.value, paid.high - paid.value),
        less_taken=(rtp - taken.value, taken.high - taken.value + margin),
        # What never came up in n rounds has a chance of under 3 in n, with 95% confidence.
        unseen=3 * float(top_award) / tally.rounds,
    )
