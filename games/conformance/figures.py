"""Checking an engine's figures against what it really pays."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import log

from games.conformance.members import check_members
from games.conformance.samples import Sample
from games.sdk import bounds, playing, simulation
from games.sdk.contract import no_requests
from games.sdk.expectations import SAFETY, Expectation
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import NOTHING_SIMULATED, BetReturn
from games.sdk.simulation import Tally

FALSE_ALARMS = 1e-6  # the chance that a right sheet is called wrong


@dataclass
class Simulation:
    """Plays the sheet's bets by the engine's strategy, at the highest stake, which `most_paid` counts in."""

    ruleset: Ruleset
    rounds: int

    @cached_property
    def results(self) -> tuple[dict[str, Tally], Counter[str]]:
        """Each bet's tally, and how often each label of the engine's `frequencies` was seen."""
        engine, stake = self.ruleset.engine, self.ruleset.stakes.allowed[-1]
        bets, seen = engine.every_bet(self.ruleset.rules, stake), Counter[str]()
        tallies: dict[str, Tally] = {}
        each = max(self.rounds // len(bets), 1)
        for number, bet in enumerate(bets):  # on nonces of its own, so that what is counted is independent
            opening = playing.start(self.ruleset, bet)
            for state in simulation.rounds_of(self.ruleset, opening, range(number * each, (number + 1) * each)):
                seen.update(engine.frequencies.seen(state))
                simulation.count_round(tallies, self.ruleset.results(opening, state))
        return tallies, seen

    def check(self, note: Callable[[str], None]) -> Iterator[str]:
        """Yield each way in which the simulated rounds disagree with the sheet, or with a family of bets."""
        engine, hint = self.ruleset.engine, ""
        if engine.accept is not no_requests and not engine.strategy:
            hint = " The engine has no `strategy`, so every move was made by `default_action`."
        return (problem + hint for problem in self._disagreements(note))

    def _disagreements(self, note: Callable[[str], None]) -> Iterator[str]:
        (tallies, seen), bets = self.results, self.ruleset.sheet.bets
        chances = self.ruleset.engine.frequencies.chances(self.ruleset.rules)
        groups = sum(len(family.listed) for family in self.ruleset.price.families)
        tests = len(chances) + sum(5 + len(bet.results) for bet in bets) + 2 * groups
        evidence, widths = log(tests / FALSE_ALARMS), []
        if set(tallies) != (names := {bet.bet for bet in bets}):
            yield f"The sheet's bets are {sorted(names)}, but every_bet() and split() give {sorted(tallies)}."
        for bet in bets:
            tally = tallies[bet.bet]
            bands = dict(_bands(bet, Expectation.of_strategy(bet, self.ruleset), tally, evidence))
            widths.append(min(high - low for _, low, high in bands.values()) / 2)
            for when, (observed, low, high) in bands.items():
                if not low <= observed <= high:
                    returned = f"returned {observed:.2%}{when} in {tally.rounds:,} rounds"
                    yield f"The bet {bet.bet} {returned}. By its sheet, that lies within {low:.2%} to {high:.2%}."
            for expected, counted in (_results(bet, tally), _hits(bet, tally)):
                for what, chance in _odd_counts(expected, counted, evidence):
                    yield f"The bet {bet.bet} {what}, but the sheet says that its chance is {chance:.4%}."
        for what, chance in _odd_counts(chances, seen, evidence):
            yield f"It drew {what}, but `frequencies` says that its chance is {chance:.4%}."
        yield from check_members(self.ruleset, self.rounds, evidence, note)
        note(f"{self.ruleset.slug}: {_precision_in_words(widths)} More --rounds narrow that.")


def check_most_paid(sample: Sample, simulated: Simulation) -> Iterator[str]:
    """Yield each payout that passes `most_paid` or its bet's top award."""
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
    most_staked = ruleset.engine.most_staked(ruleset.rules)
    for played in (each for each in sample.rounds if not each.error):
        for name, result in ruleset.results(played.states[0], played.states[-1]).items():
            if name in tops and result.payout > tops[name] * result.first_stake:
                yield f"For {played}, {name} paid {result.payout:,}: more than its top award of {tops[name]} stakes."
            if not 0 <= result.further_stakes <= (most_staked - 1) * result.first_stake:
                yield f"For {played}, split() has {name} stake other than 1 to {most_staked} times its first stake."


def _precision_in_words(widths: list[float]) -> str:
    """Say how far a simulated return could lie from the sheet's and pass, given half the width of each bet's band."""
    narrowest, widest = (f"±{100 * width:,.1f}" for width in (min(widths), max(widths)))
    if narrowest == widest:
        return f"the simulation tested the return to within {widest} percentage points."
    return f"the simulation tested returns to within {narrowest} percentage points at best, and {widest} at worst."


def _results(bet: BetReturn, tally: Tally) -> tuple[dict[str, Fraction], Counter[str]]:
    """Return the chance and the count of each result, if the sheet lists every result with its exact chance."""
    if not bet.results or bet.simulated != NOTHING_SIMULATED:
        return {}, Counter()
    label = "had a result of {} stakes".format
    chances: defaultdict[str, Fraction] = defaultdict(Fraction)
    for chance, result in bet.results:
        chances[label(result)] += chance
    return chances, Counter({label(Fraction(coins, tally.stake)): times for coins, times in tally.results.items()})


def _hits(bet: BetReturn, tally: Tally) -> tuple[dict[str, Fraction], Counter[str]]:
    """Return the chance and the count of a hit and of a miss, if the sheet has a hit rate."""
    if (hit_rate := bet.hit_rate) is None:
        return {}, Counter()
    hits = tally.rounds - tally.payouts[0]
    if bet.simulated.hit_rate is not None:  # test the rate within its margin that is nearest to what was seen
        margin = Fraction(SAFETY * bet.simulated.hit_rate)
        if abs(gap := Fraction(hits, tally.rounds) - hit_rate) <= margin:
            return {}, Counter()
        hit_rate += margin if gap > 0 else -margin
    counts = Counter({"paid nothing": tally.rounds - hits, "paid something": hits})
    return {"paid nothing": 1 - hit_rate, "paid something": hit_rate}, counts


def _odd_counts(chances: Mapping[str, Fraction], counts: Counter[str], evidence: float) -> Iterator[tuple[str, float]]:
    """Yield each count that its chance cannot explain, in words, with that chance."""
    for label in sorted({**counts, **chances}, key=lambda label: chances.get(label, 0)):  # the impossible first
        chance = float(chances.get(label, 0))
        if bounds.evidence_against(chance, counts[label], counts.total()) > evidence:
            yield f"{label} {counts[label]:,} times in {counts.total():,}", chance


def _bands(
    bet: BetReturn, expected: Expectation, tally: Tally, evidence: float
) -> Iterator[tuple[str, tuple[float, float, float]]]:
    """Yield the mean result with the limits that the sheet sets on it, under words that say which result it is.

    Where the cap's cost is not exact, the return before the cap is a separate claim, and is checked first.
    """
    rounds, floor = tally.rounds, expected.floor

    def band(total: float, squares: float, lowest: float, highest: float) -> tuple[float, float, float]:
        mean_square = SAFETY * squares / rounds if expected.mean_square is None else expected.mean_square
        shortfall = bounds.most_shortfall(rounds, mean_square, evidence, floor)
        excess = bounds.most_excess(rounds, total, squares, highest, evidence, floor)
        return total / rounds, max(lowest - shortfall, floor), highest + excess

    total = sum(coins * times for coins, times in tally.results.items()) / tally.stake
    squares = sum((coins / tally.stake) ** 2 * times for coins, times in tally.results.items())
    if bet.cap_cost is None and bet.is_rtp_exact:
        taken, rtp = sum(coins * times for coins, times in tally.capped.items()) / tally.stake, float(bet.rtp)
        yield " before its cap", band(total + taken, tally.mean_square_before_cap * rounds, rtp, rtp)
    yield "", band(total, squares, expected.lowest, expected.highest)
