"""How quickly each shipped machine is priced and simulated, on one core."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

from games.engines import ruleset
from games.engines.simulation import simulate

ROUNDS = 20_000


@dataclass(frozen=True, slots=True)
class Timing:
    slug: str
    seconds_to_check: float
    rounds_a_second: float


def slot_machines() -> Iterator[Timing]:
    for file in sorted((files("games") / "shipped").iterdir(), key=str):
        if (document := json.loads(file.read_bytes()))["kind"] == "slots":
            started = time.perf_counter()
            rules = ruleset.check(document)
            checked = time.perf_counter()
            simulate(rules, range(ROUNDS))
            yield Timing(rules.slug, checked - started, ROUNDS / (time.perf_counter() - checked))
