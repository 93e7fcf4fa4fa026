"""Pricing a set of rules: the engine's own figures, and a simulated return for each bet whose cap it cannot price.

So every price says what each bet pays after its cap, and nothing that shows or checks a return has to wait for more.
"""

from dataclasses import replace

from games.sdk import playing, simulation
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetReturn, Price, ReturnEstimate
from games.sdk.simulation import Tally

SIMULATED_ROUNDS = 200_000  # shared among the bets that need them
FEWEST_ROUNDS_OF_A_BET = 10_000


def price_of(ruleset: Ruleset) -> Price:
    """Work out the price. Any simulation is seeded by the rules' hash, so the same rules get the same price."""
    price = Price(ruleset.engine.sheet(ruleset.rules), ruleset.engine.most_paid(ruleset.rules))
    unknown = {bet.bet for bet in price.sheet.bets if bet.cap_cost is None and bet.after_cap is None}
    if not unknown:
        return price
    tallies = _simulate(replace(ruleset, find_price=lambda _: price), unknown)
    bets = tuple(
        replace(bet, after_cap=_after_cap(bet, tallies[bet.bet], price)) if bet.bet in tallies else bet
        for bet in price.sheet.bets
    )
    return replace(price, sheet=replace(price.sheet, bets=bets))


def _simulate(ruleset: Ruleset, names: set[str]) -> dict[str, Tally]:
    """Play the bets of the sheet that have these names, at the lowest stake."""
    engine, tallies = ruleset.engine, dict[str, Tally]()
    every_bet = engine.every_bet(ruleset.rules, ruleset.stakes.allowed[0])
    wanted = [bet for bet in every_bet if names & engine.split(playing.start(ruleset, bet)).keys()]
    for bet in wanted:
        rounds = max(SIMULATED_ROUNDS // len(wanted), FEWEST_ROUNDS_OF_A_BET)
        for state in simulation.rounds_of(ruleset, bet, range(rounds)):
            simulation.count_round(tallies, ruleset, state)
    return {name: tally for name, tally in tallies.items() if name in names}


def _after_cap(bet: BetReturn, tally: Tally, price: Price) -> ReturnEstimate:
    rtp, paid, taken = float(bet.rtp), tally.returned, tally.cap_cost
    top_award = bet.top_award.pays if bet.top_award else price.most_paid / bet.stakes
    return ReturnEstimate.from_simulation(
        rtp,
        paid=(paid.value, paid.high - paid.value),
        less_taken=(rtp - taken.value, taken.high - taken.value),
        # What never came up in n rounds has a chance of under 3 in n, with 95% confidence.
        unseen=3 * float(top_award) / tally.rounds,
    )
