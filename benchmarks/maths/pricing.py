"""How long a designer waits for a PAR sheet and for the tuner, on one core. Each case has a process of its own."""

import json
import resource
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from importlib import import_module
from multiprocessing import get_context
from random import Random
from typing import Any

from benchmarks.harness.report import say, target
from games.rules import tuning
from games.sdk import ruleset
from games.sdk.registry import installed
from games.sdk.strips import Target

MOST_BYTES = 500 * 10**6
LONG_STRIPS = {"219 to 628": [219, 251, 300, 450, 628], "1,000": [1000] * 5}


def measure(system: object, options: Namespace) -> None:
    atkins, to_94 = _vector("atkins-diet"), Fraction(94, 100)
    cases = [
        ("every exact figure of Atkins Diet", atkins, None, 0.5),
        ("20 lines, on strips of 100", _with_strips_of([100] * 5, atkins), None, 10),
        ("243 ways, on strips of 100", _with_strips_of([100] * 5, _vector("ways")), None, 10),
        (
            "cascades on 20 lines, on strips of 35",
            _with_strips_of([35] * 5, _vector("cascade") | _lines_of(atkins)),
            None,
            5,
        ),
        ("cascades on 243 ways, on strips of 35", _with_strips_of([35] * 5, _vector("cascade-ways")), None, 5),
        ("every exact figure of board-wheel", _read("wheel", "shipped/board-wheel.json"), None, 5),
        ("every exact figure of blackjack", _read("blackjack", "shipped/blackjack.json"), None, 2),
        ("tuning Atkins Diet to 94%", atkins, Target(to_94), 30),
        ("the same, with a hit rate of 30%", atkins, Target(to_94, Fraction(30, 100)), 30),
    ]
    for slug in ("harbour-lights", "jade-paths", "gem-quarry"):
        for words, lengths in LONG_STRIPS.items():
            long = _with_strips_of(lengths, _read("reels", f"shipped/{slug}.json"))
            cases.append((f"pricing {slug}, on strips of {words}", long, None, 60))
    for name, document, aim, most_seconds in cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, peak, is_reached, is_simulated = process.submit(_timed, document, aim).result()
        say(f"{name}: {seconds:.2f} s, in {peak / 1e6:.0f} MB{', by simulation' if is_simulated else ''}")
        target(f"{name} in {most_seconds} s", met=is_reached and seconds <= most_seconds and peak <= MOST_BYTES)


def _timed(document: Any, aim: Target | None) -> tuple[float, int, bool, bool]:
    """Return the processor time, the peak memory, whether it succeeded, and whether the return was simulated."""
    import_module("games.engines.reels.exact.tuner")  # start-up apart
    installed()
    started, rules = time.process_time(), ruleset.read(document)
    is_reached = tuning.tune(rules, aim, 0, lambda done: None).is_reached if aim else bool(rules.sheet)
    seconds, peak = time.process_time() - started, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak, is_reached, rules.sheet.bets[0].is_simulated


def _vector(name: str) -> Any:
    return _read("reels", f"vectors/reels-{name}.json")["rules"]


def _read(kind: str, path: str) -> Any:
    return json.loads(installed().packages[kind].folder.joinpath(path).read_bytes())


def _lines_of(document: Any) -> dict[str, object]:
    return {"lines": document["lines"]}


def _with_strips_of(lengths: list[int], document: Any) -> Any:
    """Shuffled, with each reel's symbols in about the shares that it has. The free spins get others of their own."""
    chance = Random(lengths[0])

    def longer() -> list[list[str]]:
        return [chance.sample((strip * n)[:n], n) for strip, n in zip(document["strips"], lengths, strict=True)]

    return document | {"strips": longer(), "free_spins": document["free_spins"] | {"strips": longer()}}
