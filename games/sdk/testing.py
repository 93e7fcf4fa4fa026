"""For a game's own tests. None of it needs a server."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from casino.core.documents import canonical
from games import conformance
from games.sdk import playing, ruleset
from games.sdk.registry import installed
from games.sdk.ruleset import InvalidRules, Ruleset
from games.sdk.stream import Seeds

__all__ = ["InvalidRules", "assert_conforms", "check_rules", "play", "shipped"]

SERVER_SEED, CLIENT_SEED = "0" * 63 + "1", "vector"

check_rules = ruleset.check


def assert_conforms(kind: str, rounds: int = conformance.ROUNDS) -> None:
    """`casino games check`, as a test."""
    __tracebackhide__ = True
    if (report := conformance.check(kind, rounds)).failed:
        raise AssertionError(f"{kind} breaks the contract.\n{report}")


def shipped(slug: str) -> Ruleset:
    for file in installed().shipped():
        if file.name == f"{slug}.json":
            return ruleset.shipped(file)
    failures = "".join(f" {failure}" for failure in installed().failures)
    raise LookupError(f"No installed game ships {slug}.json.{failures}")


def play(
    rules: Ruleset, bet: Mapping[str, object], *, nonce: int = 0, actions: Sequence[object] = (), finish: bool = True
) -> Any:
    """The outcome as the API would show it, on the seeds above."""
    state = playing.play_bet(rules, bet, Seeds(SERVER_SEED, CLIENT_SEED, nonce), actions, finish=finish)
    return json.loads(canonical(rules.engine.outcome(state)))
