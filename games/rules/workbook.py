"""A PAR sheet as a workbook. Figures are numbers, each with its exact fraction beside it, and text stays text."""

import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from fractions import Fraction
from itertools import zip_longest
from math import sqrt
from typing import Any

from xlsxwriter import Workbook

from games.rules import simulation_report, strips
from games.rules.figures import Pace, accuracy, before_any_cap, breakdown_title, estimates, exact
from games.sdk.reading import Node
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BetReturn, Breakdown
from games.sdk.simulation import Estimate, Tally

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
LONGEST_TEXT = 32_767  # that a cell holds
PERCENT, NUMBER, SMALL = "0.0000%", "#,##0.00##", "0.000000E+00"

Cell = str | int | tuple[Fraction | float, str] | None  # a number may come with its format

_ROW_COLUMNS = {
    "probability": ("Chance", SMALL),
    "per_round": ("In each round", SMALL),
    "pays": ("Pays, in stakes", NUMBER),
    "mean_prize": ("Mean prize", NUMBER),
    "rtp": ("Part of the return", PERCENT),
}
_AMOUNTS = ("pays", "mean_prize", "rtp")  # the columns that a cap would change


class _Page:
    def __init__(self, book: Workbook, name: str, widths: Sequence[int] = (34, 18)) -> None:
        self._sheet, self._row = book.add_worksheet(name), 0
        self._styles = {each: book.add_format({"num_format": each}) for each in (PERCENT, NUMBER, SMALL)}
        self._bold = book.add_format({"bold": True})
        self._sheet.set_column(0, 0, widths[0])
        self._sheet.set_column(1, 30, widths[1])

    def table(self, heading: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        self.line(heading, self._bold)
        for row in rows:
            self.line(row)
        self._row += 1

    def line(self, cells: Sequence[Cell], style: Any = None) -> None:
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                self._sheet.write_string(self._row, column, cell, style)
            elif isinstance(cell, tuple):
                self._sheet.write_number(self._row, column, float(cell[0]), self._styles[cell[1]])
            elif cell is not None:
                self._sheet.write_number(self._row, column, cell)
        self._row += 1


def par_sheet(rules: Ruleset, pace: Pace, tallies: Mapping[str, Tally]) -> bytes:
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as book:
        summary = _Page(book, "Returns", (48, 18))
        summary.table([rules.name], [["Slug", rules.slug], ["Rules hash", rules.hash]])
        summary.table(["How to read the figures"], [[sentence] for sentence in accuracy(rules)])
        for bet in rules.sheet.bets:
            summary.table([f"The bet {bet.bet}", "Figure", "As an exact fraction"], _bet_rows(bet, rules, pace))
        if rules.sheet.breakdowns:
            page = _Page(book, "Breakdowns")
            for breakdown in rules.sheet.breakdowns:
                page.table(*_breakdown(breakdown, rules))
        if tallies:
            page = _Page(book, "Simulated")
            for name, tally in tallies.items():
                heading = [f"The bet {name}, over {tally.rounds:,} rounds", "Estimate", "95% from", "to"]
                page.table(heading, _simulated_rows(tally))
        page = _Page(book, "Rules")
        for topic in rules.engine.guide(rules.rules):
            page.table([topic.title], [*([each] for each in topic.paragraphs), *topic.table, *topic.legend])
        _add_strips(book, rules)
    return output.getvalue()


def _bet_rows(bet: BetReturn, rules: Ruleset, pace: Pace) -> Iterable[Sequence[Cell]]:
    """Yield a bet's figures. One that is an estimate is a float, and so gets no fraction beside it."""
    top, interval, simulated = bet.top_award, bet.net_interval, estimates(bet)

    def after_cap(figure: Fraction) -> Fraction | float:
        return float(figure) if interval else figure

    stakes = "in first stakes" if rules.can_stake_more else "in stakes"
    unit = f"{stakes}, before the cap" if bet.cap_cost is None else stakes
    returned = "Return on the first stake" if rules.can_stake_more else "Return"
    certainty = "with 95% confidence" if bet.is_simulated else "for certain"
    ends = zip((f"At least, {certainty}", f"At most, {certainty}"), interval or (), strict=False)
    figures: dict[str, tuple[Fraction | float | Estimate | None, str]] = {
        f"{returned}, after any cap": (after_cap(bet.net_return), PERCENT),
        **{name: (end, PERCENT) for name, end in ends},
        f"{returned}, before any cap": (bet.rtp if bet.is_rtp_exact else float(bet.rtp), PERCENT),
        "The cap's cost": (after_cap(bet.rtp - bet.net_return), PERCENT),
        "House edge": (after_cap(1 - bet.net_return), PERCENT),
        "Hit rate": (simulated.get("hit_rate", bet.hit_rate), PERCENT),
        f"Variance, {unit}": (simulated.get("variance", bet.variance), NUMBER),
        f"Standard deviation, {unit}": (
            simulated.get("standard_deviation", None if bet.variance is None else sqrt(bet.variance)),
            NUMBER,
        ),
    }
    if top:
        figures[f"Top award, {unit}"] = (top.pays, NUMBER)
        figures["Its chance"] = (simulated.get("top_award_chance", top.chance), SMALL)
    cost = f"Cost of {pace.rounds_per_hour:,} rounds of {pace.stake:,} coins"
    figures[cost] = (after_cap(bet.cost(pace.staked)), NUMBER)
    for name, (value, style) in figures.items():
        if isinstance(value, Estimate):
            yield [name, (value.value, style), "simulated", (value.low, style), "to", (value.high, style)]
        else:
            yield [name, "not known exactly"] if value is None else [name, (value, style), _fraction(value)]


def _breakdown(breakdown: Breakdown, rules: Ruleset) -> tuple[list[str], list[list[Cell]]]:
    used = {name: each for name, each in _ROW_COLUMNS.items() if any(getattr(row, name) for row in breakdown.rows)}
    titles = [before_any_cap(title, rules) if name in _AMOUNTS else title for name, (title, _) in used.items()]
    exact_titles = [] if breakdown.is_simulated else [f"{title}, exactly" for title in titles]
    rows: list[list[Cell]] = []
    for row in breakdown.rows:
        values = [(getattr(row, name), style) for name, (_, style) in used.items()]
        numbers = [None if value is None else (value, style) for value, style in values]
        rows.append([row.label, *numbers, *(_fraction(value) for value, _ in values if exact_titles)])
    return [breakdown_title(breakdown, rules), *titles, *exact_titles], rows


def _simulated_rows(tally: Tally) -> Iterable[Sequence[Cell]]:
    for name, estimate, is_share in (*simulation_report.estimates(tally), *simulation_report.bands(tally)):
        ends = astuple(estimate) if estimate else ()
        yield [
            name,
            *((end, PERCENT if is_share else NUMBER) for end in ends),
            *[simulation_report.NOT_REACHED] * (not ends),
        ]


def _add_strips(book: Workbook, rules: Ruleset) -> None:
    """Add the game's reel strips to the workbook, in the form that `games.rules.strips` reads back."""
    if not (game := rules.engine.strips):
        return
    document, counts = Node(rules.document), list[tuple[list[str], list[list[Any]]]]()
    for which, path in game.places.items():
        if isinstance(reels := document.at(path).value, list):
            names = [f"Reel {number}" for number in range(1, len(reels) + 1)]
            stops = ([stop, *cells] for stop, cells in enumerate(zip_longest(*reels)))
            _Page(book, strips.sheet_name(which), (6, 14)).table(["Stop", *names], stops)
            counted = list(map(Counter[str], reels))
            rows = [[name, *(each[symbol] for each in counted)] for symbol, name in game.symbols(document).items()]
            counts.append(([strips.sheet_name(which), *names], [*rows, ["In all", *map(len, reels)]]))
    page = _Page(book, "Symbol counts", (20, 8))
    for heading, table in counts:
        page.table(heading, table)


def _fraction(value: object) -> str | None:
    if not isinstance(value, Fraction):
        return None
    return text if len(text := exact(value)) <= LONGEST_TEXT else "too long for a cell"
