"""Showing rules to staff: the document, how two differ, and the PAR sheet with its charts."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from django.http import HttpRequest

from casino.backoffice import charts
from casino.backoffice.charts import Series
from games.rules import figures, simulating, simulations
from games.rules.models import Simulation
from games.rules.pace_form import PaceForm
from games.sdk.reading import Path, place_of
from games.sdk.ruleset import Ruleset
from games.sdk.simulation import BANDS

_LONGEST_LINE = 140
_ABSENT: Any = object()


def as_text(ruleset: Ruleset) -> str:
    order = ("kind", "slug", "name", "stake", *ruleset.engine.fields)
    return _lines({name: ruleset.document[name] for name in order}, "", always=True) + "\n"


def changes(live: Any, draft: Any, path: Path = ()) -> Iterator[tuple[str, str, str]]:
    """Each place at which they differ, with what each has there."""
    if isinstance(live, dict) and isinstance(draft, dict):
        for key in live | draft:
            yield from changes(live.get(key, _ABSENT), draft.get(key, _ABSENT), (*path, key))
    elif isinstance(live, list) and isinstance(draft, list):
        for index, (old, new) in enumerate(zip_longest(live, draft, fillvalue=_ABSENT)):
            yield from changes(old, new, (*path, index))
    elif live != draft:
        old, new = ("(nothing)" if each is _ABSENT else _json(each) for each in (live, draft))
        yield place_of(path), old, new


def returns_compared(live: Ruleset, draft: Ruleset) -> Iterator[tuple[str, str, str, str]]:
    """For each bet of either: its return in each, after any exact cap, and the change in points."""
    before, after = ({bet.bet: bet.net_return for bet in each.sheet.bets} for each in (live, draft))
    for bet in before | after:
        points = f"{float(100 * (after[bet] - before[bet])):+.4f}" if bet in before and bet in after else ""
        yield bet, figures.percent(before.get(bet)), figures.percent(after.get(bet)), points.replace("-", "−")


def sheet(request: HttpRequest, ruleset: Ruleset) -> dict[str, Any]:
    """The context of `sheet.html`."""
    form, tallies = PaceForm(request.GET), simulations.result(ruleset.hash) or {}
    pace, bets, drawn = form.pace(ruleset), ruleset.sheet.bets, []
    if len(bets) > 1:
        edges = Series("House edge", [float(1 - bet.net_return) for bet in bets])
        drawn.append(charts.chart("House edge, by bet", [bet.bet for bet in bets], [edges], show=charts.percent))
    for tally in tallies.values():
        labels = ["0", *(f"≤ {end}" for end in BANDS[1:]), "more"]
        shares = Series("Rounds", [share.value for share in tally.distribution])
        drawn.append(
            charts.chart("Simulated rounds, by the stakes that they pay", labels, [shares], show=charts.percent)
        )
    return {
        "ruleset": ruleset,
        "tables": figures.tables(ruleset, pace),
        "pace": pace,
        "pace_form": form,
        "charts": drawn,
        "simulation": Simulation.objects.defer("document", "tallies").filter(pk=ruleset.hash).first(),
        "simulated_tables": simulating.tables(tallies),
    }


def _lines(value: object, indent: str, *, always: bool = False) -> str:
    """On one line if it fits, or has nothing nested; otherwise with a line for each entry."""
    entries = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if not always and (
        len(_json(value)) <= _LONGEST_LINE or not any(isinstance(each, dict | list) for each in entries)
    ):
        return _json(value)
    keys = [f"{_json(key)}: " for key in value] if isinstance(value, dict) else []
    inner = (f"{indent}  {key}{_lines(each, indent + '  ')}" for key, each in zip_longest(keys, entries, fillvalue=""))
    opening, closing = "{}" if keys else "[]"
    return f"{opening}\n" + ",\n".join(inner) + f"\n{indent}{closing}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
