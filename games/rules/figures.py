"""A PAR sheet as it is published: in the API, on the rules pages, by `rules check`, and in the admin."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import zip_longest
from math import ceil, floor, inf, sqrt

from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetReturn, Breakdown, FamilyReturns, Row
from games.sdk.simulation import Estimate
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

    `rtp` is the return before the cap, and `cap_cost` what the cap takes. `rtp` is null only if it is simulated.
    `cost_per_hour` is in coins, and for a bought bonus is that of buying it in every round. `standard_deviation` and
    `top_award` are in stakes, and the award includes the stake. Both are before the cap where `cap_cost` is null.

    A figure that the engine found by simulation is null in its own field. `estimates` then has it under the same
    name, with its 95% confidence interval. The return is the exception: see `rtp_is_simulated`.

    If the game's `can_stake_more` is true, every figure is counted on the first stake. The return is then one plus the
    mean of what a round wins or loses in all, for each coin of its first stake.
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
    estimates: dict[str, Estimate]


@dataclass(frozen=True, slots=True)
class FamilyFigures:
    """The figures of a family of bets, which differ only in a number that the player chooses, such as a target.

    The family has `bets` members, from `first_bet` to `last_bet`, and `returns` lists only some of them. Every member's
    return lies from `lowest_rtp_percent` to `highest_rtp_percent`, with 95% confidence if `rtp_is_simulated`.
    `top_award` is the most that any member pays, in stakes.
    """

    bets: int
    first_bet: str
    last_bet: str
    lowest_rtp_percent: float
    highest_rtp_percent: float
    rtp_is_simulated: bool
    top_award: float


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
    """Return the figures of each bet of the sheet, as the API gives them."""
    return [_bet_figures(bet, pace) for bet in ruleset.sheet.bets]


def family_figures(ruleset: Ruleset) -> list[FamilyFigures]:
    """Return the figures of each family of bets, as the API gives them."""
    return [
        FamilyFigures(
            bets=family.members,
            first_bet=family.listed[0][1],
            last_bet=family.listed[-1][1],
            lowest_rtp_percent=float(100 * _returns_of(family)[0]),
            highest_rtp_percent=float(100 * _returns_of(family)[1]),
            rtp_is_simulated=family.lowest.is_simulated or family.highest.is_simulated,
            top_award=float(family.top.top_award.pays if family.top.top_award else 0),
        )
        for family in ruleset.price.families
    ]


def estimates(bet: BetReturn) -> dict[str, Estimate]:
    """Return those of the hit rate, variance, standard deviation and top award's chance that are simulated."""
    margins, found = bet.simulated, {}
    for name, value, margin, most in (
        ("hit_rate", bet.hit_rate, margins.hit_rate, 1),
        ("variance", bet.variance, margins.variance, inf),
        ("top_award_chance", bet.top_award.chance if bet.top_award else None, margins.top_award_chance, 1),
    ):
        if value is not None and margin is not None:
            found[name] = Estimate(float(value), max(value - margin, 0.0), float(min(value + margin, most)))
    if "variance" in found:
        found["standard_deviation"] = Estimate(*map(sqrt, astuple(found["variance"])))
    return found


def for_designers(ruleset: Ruleset, pace: Pace) -> list[dict[str, object]]:
    """Return `bet_figures`, with the variance before any cap, and with a decimal beside each fraction."""
    found = []
    for bet in ruleset.sheet.bets:
        shown, chance = _bet_figures(bet, pace), bet.top_award.chance if bet.top_award else None
        added = {"hit_rate": bet.hit_rate, "variance": bet.uncapped_variance}
        fractions = {"rtp": bet.rtp, "cap_cost": bet.cap_cost, "top_award_chance": chance, **added}
        found.append(
            asdict(shown)
            | {f"{name}_exact": _if_exact(value, name, shown.estimates) for name, value in added.items()}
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


def accuracy(ruleset: Ruleset, name_of: Callable[[str], str] = str) -> list[str]:
    """Say how to read the table of returns and how it was worked out, in sentences that players see too."""
    sentences = _exactness(ruleset.price.bets_with_extremes)
    if ruleset.can_stake_more:
        sentences.append(
            _(
                "A round can stake more than once, and every figure is counted on its first stake. "
                "The house edge is what a whole round loses on average, as a share of that first stake."
            )
        )
    return sentences + [_family_in_words(family, name_of) for family in ruleset.price.families]


def return_in_words(bet: BetReturn) -> str:
    """Give a bet's return after its cap, for staff. Its range follows, unless that is certain and very narrow."""
    shown, interval = percent(bet.net_return), bet.net_interval
    if not interval or (not bet.is_simulated and interval[1] - interval[0] < 10 * _LEAST_SHOWN):
        return shown
    return f"{shown} ({'simulated, ' if bet.is_simulated else ''}{_range(interval)})"


def breakdown_figures(ruleset: Ruleset) -> dict[str, list[dict[str, object]]]:
    """Return the rows of each breakdown, as `rules check --json` gives them."""
    return {
        part.title.lower().replace(" ", "_"): [_row_figures(row, part) for row in part.rows]
        for part in ruleset.sheet.breakdowns
    }


def tables(ruleset: Ruleset, pace: Pace) -> list[Table]:
    return [returns(ruleset, pace), *(_breakdown_table(each, ruleset) for each in ruleset.sheet.breakdowns)]


def before_any_cap(heading: str, ruleset: Ruleset) -> str:
    """Return the heading for amounts in a breakdown. They ignore the cap, so it says so if the cap takes anything."""
    has_cap = any(bet.cap_cost != 0 for bet in ruleset.sheet.bets)
    return f"{heading}, before the cap" if has_cap else heading


def breakdown_title(breakdown: Breakdown, ruleset: Ruleset, unit: str = "") -> str:
    """Return a breakdown's title. A distribution's rows are themselves amounts, so its title speaks of the cap."""
    title = before_any_cap(breakdown.title + unit, ruleset) if breakdown.is_distribution else breakdown.title
    return f"{title}, estimated by simulation" if breakdown.is_simulated else title


def returns(ruleset: Ruleset, pace: Pace, name_of: Callable[[str], str] = str) -> Table:
    """Return the table of each bet's figures. It is the one table that players see too, so it is translated."""
    title = ngettext(
        "Returns, at {rounds} round an hour of {stake}",
        "Returns, at {rounds} rounds an hour of {stake}",
        pace.rounds_per_hour,
    ).format(rounds=number(pace.rounds_per_hour), stake=amount_in_words(pace.stake, pace.currency))
    ignores_cap = any(bet.top_award and bet.cap_cost is None for bet in ruleset.sheet.bets)
    top_award = _("Top award, before the cap") if ignores_cap else _("Top award")
    risk = (_("Hit rate"), _("Standard deviation"), top_award, _("Its chance"))
    returned = _("Return on the first stake") if ruleset.can_stake_more else _("Return")
    columns = (_("Bet"), returned, _("Its range"), _("Cap's cost"), _("House edge"), *risk, _("Cost per hour"))
    return _table(title, columns, [_bet_cells(name_of(bet.bet), bet, pace) for bet in ruleset.sheet.bets])


def stakes_in_words(stakes: Stakes, currency: Currency) -> str:
    least, step = (number(Decimal(currency.in_units(each)), ",f") for each in (stakes.allowed[0], stakes.step))
    text = _("A stake is from {least} to {most}, in steps of {step}.")
    return text.format(least=least, most=amount_in_words(stakes.allowed[-1], currency), step=step)


def exact(value: Fraction) -> str:
    # By way of Decimal, because Python refuses to print an int of over 4,300 digits.
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}"


def percent(value: Fraction | None) -> str:
    return "" if value is None else number(float(value), ".4%")


def one_in(chance: Fraction | None) -> str:
    if not chance:
        return "" if chance is None else _("never")
    numerator, denominator = chance.as_integer_ratio()
    odds = Decimal(denominator) / numerator
    return _("1 in {odds}").format(odds=number(odds, ".2f" if odds < 100 else ",.0f" if odds < 10**15 else ".2e"))


def _row_figures(row: Row, breakdown: Breakdown) -> dict[str, object]:
    found: dict[str, object] = {"label": row.label}
    for name, value in asdict(row).items():
        if isinstance(value, Fraction):
            found |= {name: None if breakdown.is_simulated else exact(value), f"{name}_decimal": float(value)}
    return found


def _bet_figures(bet: BetReturn, pace: Pace) -> BetFigures:
    simulated, top = estimates(bet), bet.top_award
    return BetFigures(
        bet=bet.bet,
        rtp=exact(bet.rtp) if bet.is_rtp_exact else None,
        rtp_percent=float(100 * bet.net_return),
        rtp_interval_percent=(100 * interval[0], 100 * interval[1]) if (interval := bet.net_interval) else None,
        rtp_is_simulated=bet.is_simulated,
        cap_cost=None if bet.cap_cost is None else exact(bet.cap_cost),
        house_edge_percent=float(100 * (1 - bet.net_return)),
        hit_rate=_if_exact(bet.hit_rate, "hit_rate", simulated),
        standard_deviation=None if bet.variance is None or "variance" in simulated else sqrt(bet.variance),
        top_award=float(top.pays) if top else None,
        top_award_chance=_if_exact(top.chance if top else None, "top_award_chance", simulated),
        cost_per_hour=float(bet.cost(pace.staked)),
        estimates=simulated,
    )


def _if_exact(value: Fraction | None, name: str, simulated: Mapping[str, Estimate]) -> str | None:
    return None if value is None or name in simulated else exact(value)


def _exactness(bets: Sequence[BetReturn]) -> list[str]:
    """Say which of the figures are exact, and how the others were found."""
    capped, sentences = [bet for bet in bets if bet.cap_cost is None], []
    if capped:
        sentences.append(_("The return, the house edge and the cost per hour allow for the cap on wins."))
    if any(bet.is_simulated for bet in bets):
        sentences.append(_("The return is estimated by simulation, and its range is a 95% confidence interval."))
    elif capped:
        sentences.append(_("The return is calculated, and is certain to lie within its range."))
    if any(bet.variance is not None for bet in capped):
        sentences.append(_("The standard deviation does not allow for the cap."))
    if any(estimates(bet) or not bet.is_rtp_exact for bet in bets):
        sentences.append(_("A figure that is marked “about” is estimated by simulation."))
    return sentences or [_("These figures are exact, not simulated, and allow for any cap on wins.")]


def _returns_of(family: FamilyReturns) -> tuple[Fraction | float, Fraction | float]:
    """Return the lowest and the highest return that a member of the family may have."""
    lowest, highest = family.lowest, family.highest
    return (lowest.net_interval or [lowest.net_return])[0], (highest.net_interval or [highest.net_return])[-1]


def _family_in_words(family: FamilyReturns, name_of: Callable[[str], str]) -> str:
    text = _(
        "The table shows {listed} of the {bets} bets from {first} to {last}. "
        "Each of them returns from {returns}, and the highest top award among them is {award}."
    )
    return text.format(
        listed=number(len(family.listed)),
        bets=number(family.members),
        first=name_of(family.listed[0][1]),
        last=name_of(family.listed[-1][1]),
        returns=_range(_returns_of(family)),
        award=_multiple(family.top.top_award.pays if family.top.top_award else None),
    )


def _bet_cells(name: str, bet: BetReturn, pace: Pace) -> tuple[str, ...]:
    """Return a bet's row of the table of returns. A figure that the engine simulated is marked as an estimate."""

    def marked(text: str, margin: float | None) -> str:
        return _("about {figure}").format(figure=text) if text and margin is not None else text

    margins, top = bet.simulated, bet.top_award
    deviation = "" if bet.variance is None else _("{stakes} stakes").format(stakes=number(sqrt(bet.variance), ",.2f"))
    if bet.stakes != 1:
        name = _("{bet}, at {stakes} stakes").format(bet=name, stakes=number(bet.stakes, ",.12g"))
    return (
        name,
        marked(percent(bet.net_return), margins.rtp),
        _range(bet.net_interval) if bet.net_interval else "",
        _cap_cost(bet),
        marked(percent(1 - bet.net_return), margins.rtp),
        marked(percent(bet.hit_rate), margins.hit_rate),
        marked(deviation, margins.variance),
        _multiple(top.pays if top else None),
        marked(one_in(top.chance if top else None), margins.top_award_chance),
        marked(amount_in_words(bet.cost(pace.staked), pace.currency, places=2), margins.rtp),
    )


def _range(interval: Sequence[Fraction | float]) -> str:
    """Show an interval with its ends rounded outwards, so that it still holds."""
    low, high = (Fraction(end) / _LEAST_SHOWN for end in interval)
    return _("{low} to {high}").format(low=percent(floor(low) * _LEAST_SHOWN), high=percent(ceil(high) * _LEAST_SHOWN))


def _cap_cost(bet: BetReturn) -> str:
    """Show what the cap takes. The cell is empty if that is nothing, or a simulation could not tell it from nothing."""
    cost = bet.rtp - bet.net_return
    if cost >= _LEAST_SHOWN:
        return percent(cost)
    return _("under {percent}").format(percent=percent(_LEAST_SHOWN)) if cost and not bet.is_simulated else ""


def amount_in_words(smallest_units: Fraction | int, currency: Currency, places: int = 0) -> str:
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
