"""A PAR sheet as it is published: in the API, on the rules pages, by `rules check`, and in the admin."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import zip_longest
from math import ceil, floor, sqrt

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
    """One bet's figures. Fractions are exact, as "numerator/denominator", and null where no exact value is known.

    `rtp_percent`, `house_edge_percent` and `cost_per_hour` are after any cap on wins, so they are what is really paid.
    `rtp_interval_percent` is null if they are exact. Otherwise it is the range in which the true `rtp_percent` lies:
    for certain, or with 95% confidence if `rtp_is_simulated`.

    `rtp` is the return before the cap, and `cap_cost` what the cap takes. `rtp` is null only for a machine whose
    cascades are too many to count. `cost_per_hour` is in coins, and for a bought bonus is that of buying it in every
    round. `standard_deviation` and `top_award` are in stakes, and the award includes the stake. Both are before the
    cap where `cap_cost` is null.
    """

    bet: str
    rtp: str | None
    rtp_percent: float
    rtp_interval_percent: tuple[float, float] | None
    rtp_is_simulated: bool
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
            rtp=exact(bet.rtp) if bet.is_rtp_exact else None,
            rtp_percent=float(100 * bet.net_return),
            rtp_interval_percent=(100 * interval[0], 100 * interval[1]) if (interval := bet.net_interval) else None,
            rtp_is_simulated=bet.is_simulated,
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
    """Name the figures that the sheet lacks, and that `--simulate` would estimate."""
    names = {"hit_rate": "the hit rate", "variance": "the variance"}
    return [
        words + f" of {bet.bet}" * (len(ruleset.sheet.bets) > 1)
        for bet in ruleset.sheet.bets
        for name, words in names.items()
        if getattr(bet, name) is None
    ]


def accuracy(ruleset: Ruleset) -> list[str]:
    """Say how the table of returns was worked out, in sentences that players see too."""
    estimated = [bet for bet in ruleset.sheet.bets if bet.net_interval]
    if not estimated:
        return [_("These figures are exact, not simulated, and allow for any cap on wins.")]
    sentences = [_("The return, the house edge and the cost per hour allow for the cap on wins.")]
    if any(bet.is_simulated for bet in estimated):
        sentences.append(_("The return is estimated by simulation, and its range is a 95% confidence interval."))
    else:
        sentences.append(_("The return is calculated, and is certain to lie within its range."))
    if any(bet.variance is not None for bet in estimated):
        sentences.append(_("The standard deviation does not allow for the cap."))
    return sentences


def return_in_words(bet: BetReturn) -> str:
    """Give a bet's return after its cap, for staff. Its range follows, unless that is certain and very narrow."""
    shown, interval = percent(bet.net_return), bet.net_interval
    if not interval or (not bet.is_simulated and interval[1] - interval[0] < 10 * _LEAST_SHOWN):
        return shown
    return f"{shown} ({'simulated, ' if bet.is_simulated else ''}{_range(interval)})"


def breakdown_figures(ruleset: Ruleset) -> dict[str, list[dict[str, object]]]:
    return {part.title.lower().replace(" ", "_"): list(map(_exact_row, part.rows)) for part in ruleset.sheet.breakdowns}


def tables(ruleset: Ruleset, pace: Pace) -> list[Table]:
    return [returns(ruleset, pace), *(_breakdown_table(each, ruleset) for each in ruleset.sheet.breakdowns)]


def before_any_cap(heading: str, ruleset: Ruleset) -> str:
    """Return the heading for amounts in a breakdown. They ignore the cap, so it says so if the cap takes anything."""
    has_cap = any(bet.cap_cost != 0 for bet in ruleset.sheet.bets)
    return f"{heading}, before the cap" if has_cap else heading


def breakdown_title(breakdown: Breakdown, ruleset: Ruleset) -> str:
    """Return a breakdown's title. A distribution's rows are themselves amounts, so its title speaks of the cap."""
    return before_any_cap(breakdown.title, ruleset) if breakdown.is_distribution else breakdown.title


def returns(ruleset: Ruleset, pace: Pace, name_of: Callable[[str], str] = str) -> Table:
    """The one table that players see too, so it is translated."""
    title = ngettext(
        "Returns, at {rounds} round an hour of {stake}",
        "Returns, at {rounds} rounds an hour of {stake}",
        pace.rounds_per_hour,
    ).format(rounds=number(pace.rounds_per_hour), stake=_amount(pace.stake, pace.currency))
    ignores_cap = any(bet.top_award and bet.cap_cost is None for bet in ruleset.sheet.bets)
    top_award = _("Top award, before the cap") if ignores_cap else _("Top award")
    risk = (_("Hit rate"), _("Standard deviation"), top_award, _("Its chance"))
    columns = (_("Bet"), _("Return"), _("Its range"), _("Cap's cost"), _("House edge"), *risk, _("Cost per hour"))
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
    top_award = (_multiple(bet.top_award.pays), one_in(bet.top_award.chance)) if bet.top_award else ("", "")
    edge = percent(1 - bet.net_return)
    if bet.stakes > 1:
        name = _("{bet}, at {stakes} stakes").format(bet=name, stakes=number(bet.stakes))
    returned = (percent(bet.net_return), _range(bet.net_interval) if bet.net_interval else "", _cap_cost(bet))
    return name, *returned, edge, percent(bet.hit_rate), deviation, *top_award, cost


def _range(interval: tuple[float, float]) -> str:
    """Show an interval with its ends rounded outwards, so that it still holds."""
    low, high = (Fraction(end) / _LEAST_SHOWN for end in interval)
    return _("{low} to {high}").format(low=percent(floor(low) * _LEAST_SHOWN), high=percent(ceil(high) * _LEAST_SHOWN))


def _cap_cost(bet: BetReturn) -> str:
    """Show what the cap takes. The cell is empty if that is nothing, or a simulation could not tell it from nothing."""
    cost = bet.rtp - bet.net_return
    if cost >= _LEAST_SHOWN:
        return percent(cost)
    return _("under {percent}").format(percent=percent(_LEAST_SHOWN)) if cost and not bet.is_simulated else ""


def _amount(smallest_units: Fraction | int, currency: Currency, places: int = 0) -> str:
    units = Decimal(smallest_units.numerator) / (smallest_units.denominator * 10**currency.decimals)
    figure = number(units, f",.{max(places, currency.decimals)}f")
    if currency.code != COIN:
        return f"{figure} {currency.code}"
    return ngettext("{amount} coin", "{amount} coins", 1 if figure == "1" else 2).format(amount=figure)


def _breakdown_table(breakdown: Breakdown, ruleset: Ruleset) -> Table:
    amounts = (before_any_cap(heading, ruleset) for heading in ("Pays", "Mean prize", "Part of the return"))
    columns = (breakdown.title, "Odds", "On average", *amounts)
    table = _table(breakdown_title(breakdown, ruleset), columns, list(map(_row_cells, breakdown.rows)))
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
