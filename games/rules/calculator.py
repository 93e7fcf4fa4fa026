"""Pricing or tuning one document, in a process of its own. It needs no database, and takes its memory with it.

It reads a `Request` from its first line of input. It writes a line with its progress from time to time, and then
an `Answer`.
"""

import os
import resource
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from games.rules import tuning
from games.rules.tuning import Tuned
from games.sdk import ruleset
from games.sdk.contract import explained
from games.sdk.price_storage import decode, encode
from games.sdk.reading import Path
from games.sdk.sheet import NoPrice, Price
from games.sdk.strips import Target

MOST_CPU_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Request:
    """Without a target, for the price."""

    document: Any
    target: Target | None = None
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Answer:
    price: Price | None = None
    tuned: Tuned | None = None
    problem: str = ""  # if there is neither
    path: Path = ()
    is_fault: bool = False  # of the engine or the host, so that asking again may help


def answer(request: Request, progress: Callable[[float], None] = lambda done: None) -> Answer:
    try:
        rules = ruleset.read(request.document)
        if request.target:
            return Answer(tuned=tuning.tune(rules, request.target, request.seed, progress))
        return Answer(rules.price)
    except NoPrice as problem:
        return Answer(problem=str(problem), path=problem.path)
    except Exception as error:
        return Answer(problem=f"Its engine is out of order. {explained(error)}", is_fault=True)


def _end_with_the_worker() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr  # an engine may print

    def write(line: object) -> None:
        output.write(f"{line}\n".encode())
        output.flush()

    request = decode(sys.stdin.buffer.readline(), Request)
    threading.Thread(target=_end_with_the_worker, daemon=True).start()
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    write(encode(answer(request, write)))


if __name__ == "__main__":
    main()
