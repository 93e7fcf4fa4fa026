"""Playing many rounds of one set of rules, on every core."""

import os
import signal
from collections.abc import Callable, Generator, Mapping
from functools import partial
from multiprocessing import Pool
from typing import TypeVar

from games.sdk import ruleset
from games.sdk.ruleset import Ruleset
from games.sdk.sheet import Price

ROUNDS_AT_A_TIME = 5_000

T = TypeVar("T")


def in_parts(
    rules: Ruleset, rounds: int, work: Callable[[Ruleset, range], T], progress: Callable[[int, int], None]
) -> Generator[T, None, None]:
    """What `work` makes of each range of nonces, in their order."""
    starts = range(0, rounds, ROUNDS_AT_A_TIME)
    parts = (range(start, min(start + ROUNDS_AT_A_TIME, rounds)) for start in starts)
    with Pool(min(os.cpu_count() or 1, len(starts)), _leave_signals_to_the_parent) as pool:
        for start, part in zip(
            starts, pool.imap(partial(_work, work, rules.document, rules.price), parts), strict=True
        ):
            progress(min(start + ROUNDS_AT_A_TIME, rounds), rounds)
            yield part


def _work(work: Callable[[Ruleset, range], T], document: Mapping[str, object], price: Price, nonces: range) -> T:
    return work(ruleset.read(document, lambda _: price), nonces)


def _leave_signals_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
