"""A machine's PAR sheet."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from games.engines.reels.exact.automaton import Automaton
from games.engines.reels.exact.budget import Budget
from games.engines.reels.exact.figures import Bonus, Results, hit_rate, means_of, results_of
from games.engines.reels.exact.means import Means
from games.engines.reels.rules import Rules
from games.sdk import BetReturn, Breakdown, NoPrice, Row, Sheet, Strips, TopAward, win_bands

T = TypeVar("T")


def sheet(rules: Rules) -> Sheet:
    automaton, budget = Automaton(rules), Budget()

    def in_base_and_free(work: Callable[[Automaton, Strips, Budget], T]) -> tuple[T, T]:
        found = {}
        for strips, path in {rules.free_strips: ("free_spins", "strips"), rules.strips: ("strips",)}.items():
            try:
                found[strips] = work(automaton, strips, budget)
            except NoPrice as problem:
                raise NoPrice(str(problem), path) from None
        return found[rules.strips], found[rules.free_strips]

    base_means, free_means = in_base_and_free(means_of)
    bonus = Bonus.of(rules, free_means)
    base, free = (None, None) if rules.cascade else in_base_and_free(results_of)
    bets = _bets(rules, base_means, bonus, hit_rate(automaton, rules.strips, base_means, Budget()), base, free)
    breakdowns = (*_parts(rules, base_means, free_means, bonus), *_spins(rules, base, free))
    return Sheet(tuple(bets), tuple(each for each in breakdowns if each.rows))


def _bets(
    rules: Rules, means: Means, bonus: Bonus, hits: Fraction, base: Results | None, free: Results | None
) -> list[BetReturn]:
    rtp, worth = bonus.rtp(rules, means), bonus.credits / rules.credits
    square = bonus.mean_square(rules, free) if free else None
    variance = None
    if base and square is not None:
        variance = bonus.mean_square_of_spin(base, 1, square) / rules.credits**2 - rtp**2
    waiting = _mean_bonus(rules, means, worth, base)
    bets = [BetReturn("stake", rtp, None, hits, variance, mean_bonus=waiting, free_spin_worth=worth)]
    if base and not means.bonus_chance:
        bets = [_capped(rules, bets[0], base)]
    if (buy := rules.buy) and (bought := bonus.rtp_if_bought(rules)) is not None:
        spread = None if square is None else buy.spins * (square - bonus.credits**2) / (buy.cost * rules.credits) ** 2
        bet = BetReturn("buy", bought, None, None, spread, mean_bonus=bought, stakes=buy.cost)
        bets.append(replace(bet, free_spin_worth=worth / buy.cost))
    return bets


def _capped(rules: Rules, bet: BetReturn, spin: Results) -> BetReturn:
    """Where a round is just one spin, what its cap takes is exact too."""
    capped = Results(Counter())
    for (credits, spins), times in spin.combinations.items():
        capped.combinations[min(credits, rules.max_win * rules.credits), spins] += times
    mean = capped.mean(lambda credits, _: credits) / rules.credits
    return replace(
        bet,
        cap_cost=bet.rtp - mean,
        variance=capped.mean(lambda credits, _: credits**2) / rules.credits**2 - mean**2,
        variance_before_cap=bet.variance,
        top_award=_top_award(rules, capped, 1),
    )


def _mean_bonus(rules: Rules, means: Means, worth: Fraction, base: Results | None) -> Fraction:
    """With cascades, the base spin that opens a bonus is taken to win what the scatters and any other spin do."""
    if not means.bonus_chance:
        return Fraction()
    if base:
        credits = base.mean(lambda credits, spins: credits * bool(spins))
    else:
        scatters = Fraction(means.by_symbol[rules.scatter.symbol or ""], means.combinations)
        credits = scatters + means.credits * means.bonus_chance
    return (credits / rules.credits + means.spins_won * worth) / means.bonus_chance


def _parts(rules: Rules, base: Means, free: Means, bonus: Bonus) -> tuple[Breakdown, ...]:
    played = base.spins_won * bonus.spins  # free spins in a round
    free_weight = played * (rules.free_spins.multiplier if rules.free_spins else 1) / free.combinations

    def in_base(symbol: str | None) -> Fraction:
        return Fraction(base.by_symbol[symbol or ""], base.combinations * rules.credits)

    scatters, in_bonus = in_base(rules.scatter.symbol), base.spins_won * bonus.credits / rules.credits
    parts = (
        Row("Lines" if rules.lines else "Ways", rtp=base.credits / rules.credits - scatters),
        Row("Scatters", rtp=scatters),
        Row("Free spins", base.bonus_chance, rtp=in_bonus),
    )
    symbols = (
        Row(symbol.name, rtp=in_base(symbol.id) + free_weight * free.by_symbol[symbol.id] / rules.credits)
        for symbol in rules.symbols.values()
    )
    bonuses = [Row("A bonus", per_round=base.bonus_chance), Row("A free spin", per_round=played)]
    if bonus.spins > 1:
        bonuses.append(Row("A retrigger", per_round=played * free.bonus_chance))
    return (
        Breakdown("Parts", tuple(row for row in parts if row.rtp)),
        Breakdown("Symbols", tuple(row for row in symbols if row.rtp)),
        Breakdown("Bonus frequency", tuple(bonuses) if base.bonus_chance else ()),
    )


def _spins(rules: Rules, base: Results | None, free: Results | None) -> tuple[Breakdown, ...]:
    if not (base and free):
        return ()
    spins = [("base", base, 1), *([("free", free, rules.free_spins.multiplier)] if rules.free_spins else [])]
    awards, bands = [], []
    for name, results, multiplier in spins:
        top = _top_award(rules, results, multiplier)
        awards.append(Row(f"A {name} spin", top.chance, top.pays))
        by_win = Counter[int]()
        for (credits, _), times in results.combinations.items():
            by_win[credits * multiplier] += times
        bands.append(win_bands(f"Win bands of a {name} spin", by_win, rules.credits))
    return Breakdown("Top awards", tuple(awards)), *bands


def _top_award(rules: Rules, results: Results, multiplier: int) -> TopAward:
    most = max(credits for credits, _ in results.combinations)
    return TopAward(Fraction(most * multiplier, rules.credits), results.mean(lambda credits, _: credits == most))
