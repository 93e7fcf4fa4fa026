"""A machine's PAR sheet."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from games.engines.reels.exact import cap, simulated
from games.engines.reels.exact.automaton import Automaton
from games.engines.reels.exact.budget import Budget, TooLarge
from games.engines.reels.exact.figures import Bonus, Counts, Results, counts_of, hit_rate
from games.engines.reels.exact.means import Means
from games.engines.reels.rules import Rules
from games.sdk import BetReturn, Breakdown, Margins, NoPrice, ReturnEstimate, Row, Sheet, TopAward, win_bands


@lru_cache(maxsize=1)  # the tuner asks again for the sheet of the rules that have just been priced
def sheet(rules: Rules) -> Sheet:
    """Count every figure that can be counted in about a minute, and simulate the return if that leaves it unknown."""
    automaton = Automaton(rules)
    base, free = _count_both_sets(automaton)
    if base.means and free.means and base.results and free.results:
        base_means, free_means, after_cap, margins = base.means, free.means, {}, {}
    else:
        if free.means:
            Bonus.of(rules, free.means)  # which refuses too many retriggers before the long simulation
        estimates = simulated.estimate(automaton, base, free)
        base_means, free_means, after_cap = estimates.base, estimates.free, estimates.after_cap
        margins = estimates.rtp_margins
    bonus = Bonus.of(rules, free_means)
    bets = _bets(rules, base_means, bonus, _hit_rate(automaton, base), base.results, free.results)
    if base.results and free.results:
        bets = [_with_cap(rules, bet, base.results, free.results) for bet in bets]
    else:
        is_exact = {"stake": bool(base.means and free.means), "buy": bool(free.means)}
        simulated_rtps = {name: Margins(rtp=margin) for name, margin in margins.items() if not is_exact[name]}
        bets = [
            replace(bet, after_cap=after_cap[bet.bet], simulated=simulated_rtps.get(bet.bet, Margins())) for bet in bets
        ]
    parts = _parts(rules, base_means, free_means, bonus) if base.means and free.means else ()
    breakdowns = (*parts, *_spins(rules, base.results, free.results))
    return Sheet(tuple(bets), tuple(each for each in breakdowns if each.rows))


def _count_both_sets(automaton: Automaton) -> tuple[Counts, Counts]:
    rules, budget, found = automaton.rules, Budget(), {}
    for strips, path in {rules.free_strips: ("free_spins", "strips"), rules.strips: ("strips",)}.items():
        try:
            found[strips] = counts_of(automaton, strips, budget)
        except NoPrice as problem:
            raise NoPrice(str(problem), path) from None
    return found[rules.strips], found[rules.free_strips]


def _hit_rate(automaton: Automaton, base: Counts) -> Fraction | None:
    try:
        return hit_rate(automaton, automaton.rules.strips, base, Budget())
    except TooLarge:
        return None


def _bets(
    rules: Rules, means: Means, bonus: Bonus, hits: Fraction | None, base: Results | None, free: Results | None
) -> list[BetReturn]:
    """Return each bet's figures before the cap."""
    rtp, worth = bonus.rtp(rules, means), bonus.credits / rules.credits
    square = bonus.mean_square(rules, free) if free else None
    variance = None
    if base and square is not None:
        variance = bonus.mean_square_of_spin(base, 1, square) / rules.credits**2 - rtp**2
    waiting = _mean_bonus(rules, means, worth, base)
    bets = [BetReturn("stake", rtp, None, hits, variance, mean_bonus=waiting, free_spin_worth=worth)]
    if buy := rules.buy:
        spread = None if square is None else buy.spins * (square - bonus.credits**2) / (buy.cost * rules.credits) ** 2
        bought = bonus.rtp_if_bought(rules)
        bet = BetReturn("buy", bought, None, None, spread, mean_bonus=bought, stakes=buy.cost)
        bets.append(replace(bet, free_spin_worth=worth / buy.cost))
    return bets


def _with_cap(rules: Rules, bet: BetReturn, base: Results, free: Results) -> BetReturn:
    """Add what the cap takes: exactly where a round is one spin, and otherwise between close bounds."""
    if bet.bet == "stake" and not any(spins for _, spins in base.combinations):
        return _capped(rules, bet, base)
    first, later = cap.first_spin(rules, bet.bet, base), cap.free_spin(rules, free)
    least, most = cap.taken(rules, first, later, int(bet.stakes), variance=bet.variance)
    low, high = max(float(bet.rtp) - most, 0), float(bet.rtp) - least
    return replace(bet, after_cap=ReturnEstimate((low + high) / 2, low, high))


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
    """Return what a round with a bonus pays on average.

    Where a spin's results were not counted, the one that opens a bonus is taken to win what its scatters and any other
    spin do.
    """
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
