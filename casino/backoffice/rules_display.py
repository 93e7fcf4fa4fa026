"""Showing rules to staff: how two differ, and the PAR sheet with its charts."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from casino.backoffice import charts
from casino.backoffice.charts import Series
from casino.core.downloads import download
from games.rules import figures, simulation_report, stored_simulations
from games.rules.models import Simulation
from games.rules.pace_form import PaceForm
from games.rules.text import on_one_line
from games.sdk.reading import Path, place_of
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BAND_NAMES

_ABSENT: Any = object()


def changes(live: Any, draft: Any, path: Path = ()) -> Iterator[tuple[str, str, str]]:
    """Yield each place at which the live rules and the draft differ, with the value that each has there."""
    if isinstance(live, dict) and isinstance(draft, dict):
        for key in live | draft:
            yield from changes(live.get(key, _ABSENT), draft.get(key, _ABSENT), (*path, key))
    elif isinstance(live, list) and isinstance(draft, list):
        for index, (old, new) in enumerate(zip_longest(live, draft, fillvalue=_ABSENT)):
            yield from changes(old, new, (*path, index))
    elif live != draft:
        old, new = ("(nothing)" if each is _ABSENT else on_one_line(each) for each in (live, draft))
        yield place_of(path), old, new


def returns_compared(live: Ruleset, draft: Ruleset) -> Iterator[tuple[str, str, str, str]]:
    """Yield each bet of either version, with its return after the cap in each, and the change in points."""
    before, after = ({bet.bet: bet for bet in each.sheet.bets} for each in (live, draft))
    for name in before | after:
        old, new = before.get(name), after.get(name)
        points = f"{float(100 * (new.net_return - old.net_return)):+z.4f}" if old and new else ""
        old_return, new_return = (figures.return_in_words(bet) if bet else "" for bet in (old, new))
        yield name, old_return, new_return, points.replace("-", "−")


def sheet(request: HttpRequest, ruleset: Ruleset) -> dict[str, Any]:
    """Return the context for the template `sheet.html`."""
    form, tallies = PaceForm(request.GET, ruleset.stakes), stored_simulations.result(ruleset.hash) or {}
    pace, bets, drawn = form.pace(), ruleset.sheet.bets, []
    if len(bets) > 1:
        edges = Series("House edge", [float(1 - bet.net_return) for bet in bets])
        title = "House edge, by bet" + (", estimated by simulation" if any(bet.is_simulated for bet in bets) else "")
        drawn.append(charts.chart(title, [bet.bet for bet in bets], [edges], show=charts.percent))
    for part in (each for each in ruleset.sheet.breakdowns if each.is_distribution):
        labels, chances = [row.label for row in part.rows], [float(row.probability or 0) for row in part.rows]
        title = figures.breakdown_title(part, ruleset, ", in stakes")
        drawn.append(charts.chart(title, labels, [Series("Chance", chances)], show=charts.percent))
    for bet, tally in tallies.items():
        title = "Simulated rounds" + f" of {bet}" * (len(tallies) > 1) + ", by the stakes that they pay"
        shares = Series("Rounds", [share.value for share in tally.distribution])
        drawn.append(charts.chart(title, BAND_NAMES, [shares], show=charts.percent))
    return {
        "ruleset": ruleset,
        "tables": figures.tables(ruleset, pace),
        "accuracy": figures.accuracy(ruleset),
        "pace": pace,
        "pace_form": form,
        "charts": drawn,
        "simulation": Simulation.objects.defer("document", "tallies").filter(pk=ruleset.hash).first(),
        "simulated_tables": simulation_report.tables(tallies),
    }


def as_workbook(request: HttpRequest, ruleset: Ruleset) -> HttpResponseBase:
    from games.rules import workbook  # here, since its library is large and is seldom needed

    content = workbook.par_sheet(
        ruleset, PaceForm(request.GET, ruleset.stakes).pace(), stored_simulations.result(ruleset.hash) or {}
    )
    return download([content], name=f"{ruleset.slug}.xlsx", content_type=workbook.CONTENT_TYPE)
