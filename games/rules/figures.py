"""A PAR sheet as it is published: in the API, on the rules pages, by `rules check`, and in the admin."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import zip_longest
from math import sqrt

from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetReturn, Breakdown, Row
from games.sdk.stakes import Stakes
from games.sdk.strings import gettext as _
from games.sdk.strings import ngettext, number
from ledger.currencies import COIN, COINS, Currency

ROUNDS_PER_HOUR = 100
MOST_ROUNDS_PER_HOUR = 1_000_000
_LEAST_SHOWN = Fraction(1, 10**6)


@dataclass(frozen=True, slots=True)
class Pace:
    """How the reader plays, for the cost per hour."""

    stake: int
    rounds_per_hour: int
    currency: Currency = COINS

    @classmethod
    def of(cls, ruleset: Ruleset, stake: int | None = None, rounds_per_hour: int = ROUNDS_PER_HOUR) -> "Pace":
        return cls(stake or ruleset.stakes.allowed[0], rounds_per_hour)

    @property
    def staked(self) -> int:
        return self.stake * self.rounds_per_hour


@dataclass(frozen=True, slots=True)
class BetFigures:
    """One bet's figures. Fractions are exact, as "numerator/denominator"; null where only simulation can tell.

    `rtp` is the return before any cap, and `cap_cost` what the cap takes. Later figures allow for it, if it is known.
    `cost_per_hour` is in coins, and for a bought bonus is that of buying it in every round.
    `standard_deviation` and `top_award` are in stakes, and the award includes the stake.
    """

    bet: str
    rtp: str
    rtp_percent: float
    cap_cost: str | None
    house_edge_percent: float
    hit_rate: str | None
    standard_deviation: float | None
    top_award: float | None
    top_award_chance: str | None
    cost_per_hour: float


@dataclass(frozen=True, slots=True)
class Table:
    """For people to read."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    bars: tuple[float, ...] = ()  # for a chart: each row's part of the return, where the largest is 1

    def rows_with_bars(self) -> list[tuple[tuple[str, ...], float | None]]:
        return list(zip_longest(self.rows, self.bars))


def bet_figures(ruleset: Ruleset, pace: Pace) -> list[BetFigures]:
    return [
        BetFigures(
            bet=bet.bet,
            rtp=exact(bet.rtp),
            rtp_percent=float(100 * bet.rtp),
            cap_cost=None if bet.cap_cost is None else exact(bet.cap_cost),
            house_edge_percent=float(100 * (1 - bet.net_return)),
            hit_rate=None if bet.hit_rate is None else exact(bet.hit_rate),
            standard_deviation=None if bet.variance is None else sqrt(bet.variance),
            top_award=None if bet.top_award is None else float(bet.top_award.pays),
            top_award_chance=None if bet.top_award is None else exact(bet.top_award.chance),
            cost_per_hour=float(bet.cost(pace.staked)),
        )
        for bet in ruleset.sheet.bets
    ]


def for_designers(ruleset: Ruleset, pace: Pace) -> list[dict[str, object]]:
    """`bet_figures`, with the variance before any cap, and a decimal beside each fraction."""
    found = []
    for bet, shown in zip(ruleset.sheet.bets, bet_figures(ruleset, pace), strict=True):
        chance = bet.top_award.chance if bet.top_award else None
        added = {"hit_rate": bet.hit_rate, "variance": bet.uncapped_variance}
        fractions = {"rtp": bet.rtp, "cap_cost": bet.cap_cost, "top_award_chance": chance, **added}
        found.append(
            asdict(shown)
            | {f"{name}_exact": None if value is None else exact(value) for name, value in added.items()}
            | {f"{name}_decimal": None if value is None else float(value) for name, value in fractions.items()}
        )
    return found


def not_exact(ruleset: Ruleset) -> list[str]:
    """The figures that only simulation can tell, in words."""
    names = {"cap_cost": "the cap's cost", "hit_rate": "the hit rate", "variance": "the variance"}
    return [
        words + f" of {bet.bet}" * (len(ruleset.sheet.bets) > 1)
        for bet in ruleset.sheet.bets
        for name, words in names.items()
        if getattr(bet, name) is None
    ]


def breakdown_figures(ruleset: Ruleset) -> dict[str, list[dict[str, object]]]:
    return {part.title.lower().replace(" ", "_"): list(map(_exact_row, part.rows)) for part in ruleset.sheet.breakdowns}


def tables(ruleset: Ruleset, pace: Pace) -> list[Table]:
    return [returns(ruleset, pace), *map(_breakdown_table, ruleset.sheet.breakdowns)]


def returns(ruleset: Ruleset, pace: Pace, name_of: Callable[[str], str] = str) -> Table:
    """The one table that players see too, so it is translated."""
    title = ngettext(
        "Returns, at {rounds} round an hour of {stake}",
        "Returns, at {rounds} rounds an hour of {stake}",
        pace.rounds_per_hour,
    ).format(rounds=number(pace.rounds_per_hour), stake=_amount(pace.stake, pace.currency))
    risk = (_("Hit rate"), _("Standard deviation"), _("Top award"), _("Its chance"))
    columns = (_("Bet"), _("Return"), _("Cap's cost"), _("House edge"), *risk, _("Cost per hour"))
    return _table(title, columns, [_bet_cells(name_of(bet.bet), bet, pace) for bet in ruleset.sheet.bets])


def stakes_in_words(stakes: Stakes, currency: Currency) -> str:
    least, step = (number(Decimal(currency.in_units(each)), ",f") for each in (stakes.allowed[0], stakes.step))
    text = _("A stake is from {least} to {most}, in steps of {step}.")
    return text.format(least=least, most=_amount(stakes.allowed[-1], currency), step=step)


def exact(value: Fraction) -> str:
    # By way of Decimal, because Python refuses to print an int of over 4,300 digits.
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}"


def percent(value: Fraction | None) -> str:
    return "" if value is None else number(float(value), ".4%")


def one_in(chance: Fraction | None) -> str:
    if not chance:
        return "" if chance is None else _("never")
    odds = Decimal(chance.denominator) / chance.numerator
    return _("1 in {odds}").format(odds=number(odds, ".2f" if odds < 100 else ",.0f" if odds < 10**15 else ".2e"))


def _exact_row(row: Row) -> dict[str, object]:
    found: dict[str, object] = {"label": row.label}
    for name, value in asdict(row).items():
        if isinstance(value, Fraction):
            found |= {name: exact(value), f"{name}_decimal": float(value)}
    return found


def _bet_cells(name: str, bet: BetReturn, pace: Pace) -> tuple[str, ...]:
    deviation = "" if bet.variance is None else _("{stakes} stakes").format(stakes=number(sqrt(bet.variance), ",.2f"))
    cost = _amount(bet.cost(pace.staked), pace.currency, places=2)
    cap_cost = percent(max(bet.cap_cost, _LEAST_SHOWN)) if bet.cap_cost else ""
    if bet.cap_cost and bet.cap_cost < _LEAST_SHOWN:
        cap_cost = _("under {percent}").format(percent=cap_cost)
    top_award = (_multiple(bet.top_award.pays), one_in(bet.top_award.chance)) if bet.top_award else ("", "")
    edge = percent(1 - bet.net_return)
    if bet.stakes > 1:
        name = _("{bet}, at {stakes} stakes").format(bet=name, stakes=number(bet.stakes))
    return name, percent(bet.rtp), cap_cost, edge, percent(bet.hit_rate), deviation, *top_award, cost


def _amount(smallest_units: Fraction | int, currency: Currency, places: int = 0) -> str:
    units = Decimal(smallest_units.numerator) / (smallest_units.denominator * 10**currency.decimals)
    figure = number(units, f",.{max(places, currency.decimals)}f")
    if currency.code != COIN:
        return f"{figure} {currency.code}"
    return ngettext("{amount} coin", "{amount} coins", 1 if figure == "1" else 2).format(amount=figure)


def _breakdown_table(breakdown: Breakdown) -> Table:
    columns = (breakdown.title, "Odds", "On average", "Pays", "Mean prize", "Part of the return")
    table = _table(breakdown.title, columns, list(map(_row_cells, breakdown.rows)))
    parts = [row.rtp or Fraction() for row in breakdown.rows]
    return replace(table, bars=tuple(float(part / max(parts)) for part in parts)) if any(parts) else table


def _row_cells(row: Row) -> tuple[str, ...]:
    prize = "" if row.mean_prize is None else f"{float(row.mean_prize):,.2f}"
    return row.label, one_in(row.probability), _frequency(row.per_round), _multiple(row.pays), prize, percent(row.rtp)


def _frequency(per_round: Fraction | None) -> str:
    return f"{one_in(per_round).replace('1 in', 'one for every')} rounds" if per_round else ""


def _multiple(pays: Fraction | None) -> str:
    return "" if pays is None else f"×{number(float(pays), ',.10g')}"


def _table(title: str, columns: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> Table:
    """Leaves out the columns that are empty all the way down."""
    heading, *body = zip(*(column for column in zip(columns, *rows, strict=True) if any(column[1:])), strict=True)
    return Table(title, heading, tuple(body))
