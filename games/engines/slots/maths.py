"""A slot machine's exact return and variance.

Cells are independent, so every line has the same expectation, and a spin's is that of one line. Scatters are
independent of cells, so a bonus's is the sum over its spins of: the chance that the spin is played, times its
multiplier, times a line's expectation with as many wilds as will have stuck by then.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from games.engines.slots.lines import jackpot_line_bets, ways_to_make_runs, winning_runs
from games.engines.slots.rules import WILD, WINDOWS, Rules
from games.engines.slots.variance import mean_square_of_spin
from games.sdk import BetReturn, Breakdown, Row, Sheet


def sheet(rules: Rules) -> Sheet:
    bonus_chance = Fraction(rules.scatter, rules.scatter + rules.blank) ** WINDOWS
    base_returns, hits = _line_expectations(rules, chances_to_stick=1)
    bonus_returns: dict[str, Fraction] = dict.fromkeys(base_returns, Fraction())
    for chances_to_stick, (spins, multiplied) in _free_spins_by_stickiness(rules, bonus_chance).items():
        returns, labels = _line_expectations(rules, chances_to_stick)
        bonus_returns = {name: total + multiplied * returns[name] for name, total in bonus_returns.items()}
        hits = {name: total + spins * labels[name] for name, total in hits.items()}

    base, bonus = sum(base_returns.values(), Fraction()), sum(bonus_returns.values(), Fraction())
    lines = len(rules.lines)
    parts = (Row("Base game", rtp=base), Row("Bonus", bonus_chance, rtp=bonus))
    symbols = tuple(Row(name, rtp=base_returns[name] + bonus_returns[name]) for name in base_returns)
    jackpots = tuple(
        Row(each.name, pays=Fraction(jackpot_line_bets(rules, each), lines), per_round=lines * hits[each.name])
        for each in rules.jackpots
    )
    breakdowns = (Breakdown("Parts", parts), Breakdown("Symbols", symbols), Breakdown("Jackpots", jackpots))
    mean_bonus = base + bonus / bonus_chance
    variance = None if rules.free_spins.sticky_wilds else _variance(rules, base, bonus_chance)
    bet = BetReturn("stake", base + bonus, None, hit_rate=None, variance=variance, mean_bonus=mean_bonus)
    return Sheet(
        bets=(_with_cap(rules, bet, bonus_chance),),
        breakdowns=tuple(breakdown for breakdown in breakdowns if breakdown.rows),
    )


def symbol_chances(rules: Rules) -> dict[str, Fraction]:
    names = [*(symbol.id for symbol in rules.symbols), WILD]
    return {name: Fraction(weight, sum(rules.weights)) for name, weight in zip(names, rules.weights, strict=True)}


def most_paid(rules: Rules) -> Fraction:
    best = max(run.line_bets for run in winning_runs(rules))  # on every line at once
    multipliers = [1, *map(rules.free_spins.multiplier, range(rules.free_spins.longest))]
    return Fraction(sum(min(best * multiplier, rules.max_win) for multiplier in multipliers))


def _with_cap(rules: Rules, bet: BetReturn, bonus_chance: Fraction) -> BetReturn:
    """Add what `max_win` takes: exactly nothing if no spin can pass it, and otherwise an estimate."""
    spins: defaultdict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
    spins[1][1] = 1.0  # the base spin
    for spin, chance in enumerate(_chances_of_being_played(rules)):
        spins[_chances_to_stick(rules, spin)][rules.free_spins.multiplier(spin)] += float(bonus_chance * chance)
    highest_multiplier = max(max(by_multiplier) for by_multiplier in spins.values())
    if max(run.line_bets for run in winning_runs(rules)) * highest_multiplier <= rules.max_win:
        return replace(bet, cap_cost=Fraction())
    from games.engines.slots.cap import return_after_cap  # here, because it loads NumPy

    return replace(bet, after_cap=return_after_cap(rules, float(bet.rtp), spins))


def _chances_to_stick(rules: Rules, free_spin: int) -> int:
    """Return how many draws a cell of this free spin has had in which to become a wild."""
    return free_spin + 1 if rules.free_spins.sticky_wilds else 1


def _variance(rules: Rules, spin_mean: Fraction, bonus_chance: Fraction) -> Fraction:
    """Without sticky wilds, all spins are alike but for their multipliers, and independent of how many there are."""
    of_squares = total = square_of_total = Fraction()  # means, of the multipliers of the free spins that are played
    earlier = 0
    for spin, chance in enumerate(_chances_of_being_played(rules)):
        played, multiplier = bonus_chance * chance, rules.free_spins.multiplier(spin)
        of_squares += played * multiplier**2
        total += played * multiplier
        square_of_total += played * multiplier * (multiplier + 2 * earlier)
        earlier += multiplier
    of_spin = mean_square_of_spin(rules) - spin_mean**2
    return of_spin * (1 + of_squares) + spin_mean**2 * (square_of_total - total**2)


def _line_expectations(rules: Rules, chances_to_stick: int) -> tuple[dict[str, Fraction], dict[str, Fraction]]:
    """Return, for one line, the line bets that each symbol returns and the chance of each jackpot."""
    ways_by_run, all_lines = ways_to_make_runs(rules, chances_to_stick)
    returns, hits = {symbol.id: 0 for symbol in rules.symbols}, {jackpot.name: 0 for jackpot in rules.jackpots}
    for run, count in ways_by_run.items():
        returns[run.symbol] += count * run.line_bets
        if run.jackpot:
            hits[run.jackpot] += count
    return (
        {name: Fraction(count, all_lines) for name, count in returns.items()},
        {name: Fraction(count, all_lines) for name, count in hits.items()},
    )


def _free_spins_by_stickiness(rules: Rules, bonus_chance: Fraction) -> dict[int, tuple[Fraction, Fraction]]:
    """Free spins to expect in a round, plain and weighted by their multipliers, grouped by the odds of their cells."""
    groups: dict[int, tuple[Fraction, Fraction]] = {}
    for spin, chance in enumerate(_chances_of_being_played(rules)):
        chances_to_stick = _chances_to_stick(rules, spin)
        spins, multiplied = groups.get(chances_to_stick, (Fraction(), Fraction()))
        played = bonus_chance * chance
        groups[chances_to_stick] = spins + played, multiplied + played * rules.free_spins.multiplier(spin)
    return groups


def _chances_of_being_played(rules: Rules) -> Iterator[Fraction]:
    """For free spin 0, 1, … of a bonus. Whichever case is chosen, it holds each number as often."""
    free_spins, windows = rules.free_spins, (rules.scatter + rules.blank) ** WINDOWS
    scatters = rules.scatter**WINDOWS
    ways_by_awarded, all_ways = Counter(free_spins.cases), len(free_spins.cases)
    for spin in range(free_spins.longest):
        going_on = {awarded: ways for awarded, ways in ways_by_awarded.items() if awarded > spin}
        yield Fraction(sum(going_on.values()), all_ways)
        ways_by_awarded, all_ways = Counter(), all_ways * windows
        for awarded, ways in going_on.items():
            ways_by_awarded[awarded] += ways * (windows - scatters)
            ways_by_awarded[free_spins.after_scatters(awarded)] += ways * scatters
