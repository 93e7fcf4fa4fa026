"""Compares how long an idle system takes over a bet on blackjack, a free action, and an action that stakes more."""

import asyncio
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from itertools import cycle
from random import Random
from statistics import median
from typing import Any

import uvloop

from benchmarks import crowd, load
from benchmarks.http import Connection
from benchmarks.report import ratio, say
from benchmarks.system import System

BET, FREE, COSTLY = KINDS = "a bet", "a free action", "an action that stakes more"
PLAYERS = 100
COSTLY_WEIGHT = 3  # Actions that stake more are seldom offered, so they are chosen this many times as often.
SAMPLES_A_SECOND = 5  # A run times at least this many requests of each kind for each of its `--seconds`.


def measure(system: System, options: Namespace) -> None:
    tokens = crowd.signed_in(system, players=PLAYERS)
    uvloop.run(_time_requests(system.port, tokens, least=SAMPLES_A_SECOND))  # This warms the system up.
    medians: dict[str, list[float]] = {kind: [] for kind in KINDS}
    for run in range(1, options.runs + 1):
        latencies = uvloop.run(_time_requests(system.port, tokens, least=SAMPLES_A_SECOND * options.seconds))
        say(f"Run {run}")
        for kind, seconds in latencies.items():
            medians[kind].append(median(seconds))
            say(f"  {kind}: p50 {1000 * median(seconds):.1f} ms, of {len(seconds):,} requests")
    say(f"Medians, in ms: {'; '.join(f'{kind} {1000 * median(runs):.1f}' for kind, runs in medians.items())}")
    for kind in (FREE, COSTLY):
        ratio(f"{kind} to a bet", medians[kind], medians[BET], most=1)


async def _time_requests(port: int, tokens: Sequence[str], *, least: int) -> dict[str, list[float]]:
    """Play one round at a time, until each kind of request has been timed this often. Return the times by kind.

    The kinds are interleaved as they are in play, so a drift in the machine's speed affects them all alike.
    """
    latencies: dict[str, list[float]] = {kind: [] for kind in KINDS}
    players, random = cycle(tokens), Random(0)

    async def send(kind: str, path: str, token: str, body: object) -> Any:
        await asyncio.sleep(1 / load.IDLE_RATE)
        sent_at = time.monotonic()
        reply = await server.send("POST", path, token, body)
        latencies[kind].append(time.monotonic() - sent_at)
        if reply.status not in (200, 201):
            raise SystemExit(f"An idle system answered {kind} with {reply.status}: {reply.body}")
        return reply.body

    with closing(await Connection.to(port)) as server:
        while min(map(len, latencies.values())) < least:
            round_ = await send(BET, "rounds", token := next(players), {"game": "blackjack", "stake": 100})
            while waiting := round_["next"]:
                offers = waiting["actions"]
                [offer] = random.choices(offers, [COSTLY_WEIGHT if "cost" in each else 1 for each in offers])
                body = {"step": waiting["step"], "action": {"type": offer["type"]}}
                round_ = await send(COSTLY if "cost" in offer else FREE, f"rounds/{round_['id']}/actions", token, body)
    return latencies
