"""A simulation on every core, and its figures as they are published."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, astuple
from itertools import pairwise

from games.rules import all_cores
from games.rules.figures import Table
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import BANDS
from games.sdk.simulation import Estimate, Tally, add_up, simulate

NOT_REACHED = "no round reached it"

_BAND_NAMES = [
    "nothing",
    *(f"over {low} to {high} stakes" for low, high in pairwise(BANDS)),
    f"over {BANDS[-1]} stakes",
]

Figure = tuple[str, Estimate | None, bool]  # its name, and whether it is a share


def on_all_cores(rules: Ruleset, rounds: int, progress: Callable[[int, int], None]) -> dict[str, Tally]:
    tallies: dict[str, Tally] = {}
    for part in all_cores.in_parts(rules, rounds, simulate, progress):
        add_up(tallies, part)
    return {bet.bet: tallies[bet.bet] for bet in rules.sheet.bets}


def figures(tallies: Mapping[str, Tally]) -> dict[str, object]:
    rounds = min(tally.rounds for tally in tallies.values())
    return {"rounds": rounds, "bets": [{"bet": bet, **_figures(tally)} for bet, tally in tallies.items()]}


def tables(tallies: Mapping[str, Tally]) -> list[Table]:
    named = len(tallies) > 1
    return [table for bet, tally in tallies.items() for table in _tables(tally, f", on {bet}" * named)]


def estimates(tally: Tally) -> list[Figure]:
    """Return the figures that a simulation estimates.

    The cap's cost has no estimate if no round reached the cap, because what a rarer round would lose is unknown.
    """
    best, share = tally.best_seen
    returned = "What these rounds paid" + ("" if tally.results == tally.payouts else ", less further stakes")
    return [
        (returned, tally.returned, True),
        ("The cap's cost", tally.cap_cost if tally.rounds_capped else None, True),
        ("Hit rate", tally.hit_rate, True),
        ("Standard deviation, in stakes", tally.standard_deviation, False),
        (f"The best round seen, ×{best:,.10g}", share, True),
    ]


def bands(tally: Tally) -> list[Figure]:
    return [(name, share, True) for name, share in zip(_BAND_NAMES, tally.distribution, strict=True)]


def _figures(tally: Tally) -> dict[str, object]:
    found = {name: asdict(getattr(tally, name)) for name in ("returned", "cap_cost", "hit_rate", "standard_deviation")}
    shares = [{"pays": name, **asdict(share)} for name, share in zip(_BAND_NAMES, tally.distribution, strict=True)]
    best, share = tally.best_seen
    found["best_seen"] = {"pays": best, **asdict(share)}
    return {"rounds_capped": tally.rounds_capped, **found, "distribution": shares}


def _tables(tally: Tally, which: str) -> list[Table]:
    interval = ("Estimate", "95% from", "to")
    return [
        Table(f"Simulated over {tally.rounds:,} rounds{which}", ("Figure", *interval), _rows(estimates(tally))),
        Table(f"Share of simulated rounds{which}, by what they pay", ("Pays", *interval), _rows(bands(tally))),
    ]


def _rows(found: list[Figure]) -> tuple[tuple[str, ...], ...]:
    return tuple(
        (name, *(format(end, ".4%" if is_share else ".2f") for end in astuple(estimate)))
        if estimate
        else (name, NOT_REACHED, "", "")
        for name, estimate, is_share in found
    )
