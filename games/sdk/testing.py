"""Helpers for a game's own tests. None of them needs a server."""

import json
import warnings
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
    """Run `casino games check` as a test. Fail if any check fails, and warn of each check that had to be skipped."""
    __tracebackhide__ = True
    if (report := conformance.check(kind, rounds)).failed:
        raise AssertionError(f"{kind} breaks the contract.\n{report}")
    for check, reason in report.skipped.items():
        warnings.warn(f"This check of {kind} was skipped: {check}. {reason}", stacklevel=2)


def shipped(slug: str) -> Ruleset:
    """Return the checked rules that an installed game ships under this slug."""
    for file in installed().shipped():
        if file.name == f"{slug}.json":
            return ruleset.shipped(file)
    failures = "".join(f" {failure}" for failure in installed().failures)
    raise LookupError(f"No installed game ships {slug}.json.{failures}")


def play(
    rules: Ruleset, bet: Mapping[str, object], *, nonce: int = 0, actions: Sequence[object] = (), finish: bool = True
) -> Any:
    """Play a round on the seeds above, and return its outcome as the API would show it."""
    state = playing.play_bet(rules, bet, Seeds(SERVER_SEED, CLIENT_SEED, nonce), actions, finish=finish)
    return json.loads(canonical(rules.engine.outcome(state)))
