"""A simulation on every core, and its figures as they are published."""

import os
import signal
from collections.abc import Callable, Mapping
from dataclasses import asdict, astuple
from functools import partial
from itertools import pairwise
from multiprocessing import Pool

from games.rules.figures import Table
from games.sdk import ruleset
from games.sdk.ruleset import Ruleset
from games.sdk.simulation import BANDS, Tally, simulate

ROUNDS_AT_A_TIME = 5_000

_BAND_NAMES = [
    "nothing",
    *(f"over {low} to {high} stakes" for low, high in pairwise(BANDS)),
    f"over {BANDS[-1]} stakes",
]


def on_all_cores(rules: Ruleset, rounds: int, progress: Callable[[int, int], None]) -> dict[str, Tally]:
    tallies = {bet.bet: Tally(rules.stakes.allowed[0]) for bet in rules.sheet.bets}
    starts = range(0, rounds, ROUNDS_AT_A_TIME)
    parts = (range(start, min(start + ROUNDS_AT_A_TIME, rounds)) for start in starts)
    with Pool(min(os.cpu_count() or 1, len(starts)), _leave_signals_to_the_parent) as pool:
        for part in pool.imap_unordered(partial(_simulate, rules.document), parts):
            for bet, tally in part.items():
                tallies[bet].add(tally)
            progress(_rounds(tallies), rounds)
    return tallies


def figures(tallies: Mapping[str, Tally]) -> dict[str, object]:
    return {"rounds": _rounds(tallies), "bets": [{"bet": bet, **_figures(tally)} for bet, tally in tallies.items()]}


def tables(tallies: Mapping[str, Tally]) -> list[Table]:
    named = len(tallies) > 1
    return [table for bet, tally in tallies.items() for table in _tables(tally, f", on {bet}" * named)]


def _rounds(tallies: Mapping[str, Tally]) -> int:
    return min(tally.rounds for tally in tallies.values())


def _figures(tally: Tally) -> dict[str, object]:
    estimates = {
        name: asdict(getattr(tally, name)) for name in ("returned", "cap_cost", "hit_rate", "standard_deviation")
    }
    bands = [{"pays": name, **asdict(share)} for name, share in zip(_BAND_NAMES, tally.distribution, strict=True)]
    return {"rounds_capped": tally.rounds_capped, **estimates, "distribution": bands}


def _tables(tally: Tally, which: str) -> list[Table]:
    interval = ("Estimate", "95% from", "to")
    percents = {"Return, after the cap": tally.returned, "The cap's cost": tally.cap_cost, "Hit rate": tally.hit_rate}
    rows = [(name, *(f"{end:.3%}" for end in astuple(estimate))) for name, estimate in percents.items()]
    if not tally.rounds_capped:  # which gives no interval: how much a rarer round would lose is unknown
        rows[1] = (rows[1][0], "no round reached it", "", "")
    rows.append(("Standard deviation, in stakes", *(f"{end:.2f}" for end in astuple(tally.standard_deviation))))
    bands = zip(_BAND_NAMES, tally.distribution, strict=True)
    shares = tuple((name, *(f"{end:.4%}" for end in astuple(share))) for name, share in bands)
    return [
        Table(f"Simulated over {tally.rounds:,} rounds{which}", ("Figure", *interval), tuple(rows)),
        Table(f"Share of rounds{which}, by what they pay", ("Pays", *interval), shares),
    ]


def _simulate(document: Mapping[str, object], nonces: range) -> dict[str, Tally]:
    return simulate(ruleset.read(document), nonces)


def _leave_signals_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
