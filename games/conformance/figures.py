"""Checking an engine's figures against what it really pays."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import log

from games.conformance.samples import Sample
from games.sdk import bounds, simulation
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetReturn
from games.sdk.simulation import Tally

FALSE_ALARMS = 1e-6  # the chance that a right sheet is called wrong


@dataclass
class Simulation:
    """At the highest stake, which is the one that `most_paid` counts in."""

    ruleset: Ruleset
    rounds: int

    @cached_property
    def results(self) -> tuple[dict[str, Tally], Counter[str]]:
        engine, stake = self.ruleset.engine, self.ruleset.stakes.allowed[-1]
        bets, seen = engine.every_bet(self.ruleset.rules, stake), Counter[str]()
        tallies: dict[str, Tally] = {}
        each = max(self.rounds // len(bets), 1)
        for number, bet in enumerate(bets):  # on nonces of its own, so that what is counted is independent
            for state in simulation.rounds_of(self.ruleset, bet, range(number * each, (number + 1) * each)):
                seen.update(engine.frequencies.seen(state))
                simulation.count_round(tallies, self.ruleset, state)
        return tallies, seen

    def check(self, note: Callable[[str], None]) -> Iterator[str]:
        (tallies, seen), bets = self.results, self.ruleset.sheet.bets
        chances = self.ruleset.engine.frequencies.chances(self.ruleset.rules)
        tests = len(chances) + sum(5 + len(bet.results) for bet in bets)
        evidence, widest = log(tests / FALSE_ALARMS), 0.0
        if set(tallies) != (names := {bet.bet for bet in bets}):
            yield f"The sheet's bets are {sorted(names)}, but every_bet() and split() give {sorted(tallies)}."
        for bet in bets:
            tally = tallies[bet.bet]
            bands = dict(_bands(bet, tally, evidence))
            widest = max(widest, 0 if bet.results else min(high - low for _, low, high in bands.values()) / 2)
            for when, (observed, low, high) in bands.items():
                if not low <= observed <= high:
                    returned = f"returned {observed:.2%}{when} in {tally.rounds:,} rounds"
                    yield f"The bet {bet.bet} {returned}. By its sheet, that lies within {low:.2%} to {high:.2%}."
            yield from (f"The bet {bet.bet} paid {each}." for each in _odd_counts(*_payouts(bet, tally), evidence))
        yield from (f"It drew {each}." for each in _odd_counts(chances, seen, evidence))
        if widest:
            note(f"{self.ruleset.slug}: a return is held only to ±{100 * widest:.1f} points. More rounds narrow that.")


def check_most_paid(sample: Sample, simulated: Simulation) -> Iterator[str]:
    ruleset, stake = sample.ruleset, sample.ruleset.stakes.allowed[-1]
    most = ruleset.price.most_paid
    for bet in ruleset.sheet.bets:
        if bet.top_award and bet.top_award.pays > most:
            yield f"The top award of {bet.bet} is {bet.top_award.pays} stakes, and most_paid is {most}."
    highest = max((played.states[-1].payout for played in sample.rounds if played.states), default=0)
    if not sample.rounds[-1].error:
        highest = max(highest, *(max(tally.payouts) for tally in simulated.results[0].values()))
    if highest > most * stake:
        yield f"A round paid {highest:,} coins. That is more than {most} times the highest stake, {stake:,}."
    tops = {bet.bet: bet.top_award.pays for bet in ruleset.sheet.bets if bet.top_award}
    for played in (each for each in sample.rounds if not each.error):
        for name, share in ruleset.engine.split(played.states[-1]).items():
            if name in tops and share.payout > tops[name] * share.stake:
                yield f"For {played}, {name} paid {share.payout:,}: more than its top award of {tops[name]} stakes."


def _payouts(bet: BetReturn, tally: Tally) -> tuple[dict[str, Fraction], Counter[str]]:
    """The chance and the count of each payout or, if the sheet does not list them, of any."""
    chances: defaultdict[str, Fraction] = defaultdict(Fraction)
    if bet.results:
        for chance, pays in bet.results:
            chances[f"{pays} stakes"] += chance
        return chances, Counter({f"{Fraction(coins, tally.stake)} stakes": n for coins, n in tally.payouts.items()})
    if bet.hit_rate is None:
        return {}, Counter()
    counts = Counter(nothing=tally.payouts[0], something=tally.rounds - tally.payouts[0])
    return {"nothing": 1 - bet.hit_rate, "something": bet.hit_rate}, counts


def _odd_counts(chances: Mapping[str, Fraction], counts: Counter[str], evidence: float) -> Iterator[str]:
    for label in sorted({**counts, **chances}, key=lambda label: chances.get(label, 0)):  # the impossible first
        chance = float(chances.get(label, 0))
        if bounds.evidence_against(chance, counts[label], counts.total()) > evidence:
            yield f"{label} {counts[label]:,} times in {counts.total():,}, and its chance should be {chance:.4%}"


def _bands(bet: BetReturn, tally: Tally, evidence: float) -> Iterator[tuple[str, tuple[float, float, float]]]:
    """Yield the mean payout with the limits that the sheet sets on it, under words that say which payout it is.

    Where the cap's cost is not exact, the return before the cap is a separate claim, and is checked first.
    """
    rounds, variance_is_about = tally.rounds, float(bet.rtp if bet.cap_cost is None else bet.net_return)

    def band(total: float, squares: float, lowest: float, highest: float) -> tuple[float, float, float]:
        mean_square = 2 * squares / rounds if bet.variance is None else float(bet.variance) + variance_is_about**2
        shortfall = bounds.most_shortfall(rounds, mean_square, evidence)
        excess = bounds.most_excess(rounds, total, squares, highest, evidence)
        return total / rounds, max(lowest - shortfall, 0), highest + excess

    paid = sum(coins * times for coins, times in tally.payouts.items()) / tally.stake
    squares = sum((coins / tally.stake) ** 2 * times for coins, times in tally.payouts.items())
    if bet.cap_cost is None and bet.is_rtp_exact:
        taken = sum(coins * times for coins, times in tally.capped.items()) / tally.stake
        yield (
            " before its cap",
            band(paid + taken, tally.mean_square_before_cap * rounds, float(bet.rtp), float(bet.rtp)),
        )
    yield "", band(paid, squares, *(bet.net_interval or (float(bet.net_return), float(bet.net_return))))
