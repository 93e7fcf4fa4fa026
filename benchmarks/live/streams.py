"""Solo play beside thousands of signed-in players who follow a live table on `GET stream`."""

import asyncio
import re
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import pairwise

import uvloop
from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from casino.players.credentials import start_session
from casino.runtime.ports import LOOPBACK
from casino.runtime.scheduling import allow_open_files

STREAMS = 5000
OPENED_AT_ONCE = 100
TABLE = "money-wheel"
LEAST_SECONDS = 30  # a whole spin
MOST_BYTES = 250 * 10**6

_REQUEST = "GET /api/v1/stream?table=%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n"
_PHASE_END = re.compile(rb'"phase_ends_at":"([^"]+)"')

Arrivals = defaultdict[bytes, list[float]]
"""For each phase, known by its end, when each stream heard of it."""


class Listener(asyncio.Protocol):
    """The client's end of a stream. A subclass sets `has_begun` when it has received its first event."""

    def __init__(self) -> None:
        self.has_begun = asyncio.Event()


class Follower(Listener):
    def __init__(self, arrivals: Arrivals) -> None:
        super().__init__()
        self._arrivals, self._heard = arrivals, set[bytes]()

    def data_received(self, data: bytes) -> None:
        for ends_at in set(_PHASE_END.findall(data)) - self._heard:
            self._heard.add(ends_at)
            self._arrivals[ends_at].append(time.time())
            self.has_begun.set()


def measure(system: System, options: Namespace) -> None:
    allow_open_files(2 * STREAMS)
    followers = [start_session(player_id=each, now=timezone.now()).token for each in crowd.gather(STREAMS)]
    tokens, seconds = crowd.signed_in(system), max(options.seconds, LEAST_SECONDS)
    load.play(system.port, tokens, seconds=5)  # warms up
    before, runs = system.resident_bytes()["web"], []
    for _ in range(options.runs):
        system.wait_until_quiet()
        alone = load.play(system.port, tokens, seconds=seconds)
        system.wait_until_quiet()
        beside, size, delay = uvloop.run(_play_beside_streams(system, tokens, followers, seconds))
        runs.append((alone.rate, beside.rate, size - before, delay))
        say(f"  alone: {alone}; beside the streams: {beside}; the slowest phase reached all in {delay:.2f} s")
    alone_rates, beside_rates, sizes, delays = zip(*runs, strict=True)
    ratio(f"solo throughput beside {STREAMS:,} streams", beside_rates, alone_rates, least=0.8)
    say(f"They took at most {max(sizes) / 1e6:.0f} MB, and a phase at most {max(delays):.2f} s to reach them all")
    target("under 250 MB more", met=max(sizes) < MOST_BYTES)
    target("a phase reaches all within a second", met=max(delays) <= 1)


async def open_streams(
    port: int, tokens: Sequence[str], table: str, new_listener: Callable[[], Listener]
) -> list[asyncio.Transport]:
    """Open a stream for each token, and return their transports once each has had its first event."""

    async def follow(token: str) -> asyncio.Transport:
        transport, listener = await asyncio.get_running_loop().create_connection(new_listener, LOOPBACK, port)
        transport.write((_REQUEST % (table, token)).encode())
        await asyncio.wait_for(listener.has_begun.wait(), load.TIMEOUT_SECONDS)
        return transport

    transports = []
    for start in range(0, len(tokens), OPENED_AT_ONCE):
        transports += await asyncio.gather(*map(follow, tokens[start : start + OPENED_AT_ONCE]))
    return transports


async def _play_beside_streams(
    system: System, tokens: list[str], followers: list[str], seconds: int
) -> tuple[load.Tally, float, float]:
    arrivals: Arrivals = defaultdict(list)
    transports = await open_streams(system.port, followers, TABLE, lambda: Follower(arrivals))
    began = time.time()
    tally = await load.playing(system.port, tokens, seconds=seconds)
    ended, size = time.time(), system.resident_bytes()["web"]
    await asyncio.sleep(2)  # for a phase that has just begun
    for transport in transports:
        transport.abort()
    return tally, size, max(_delays(arrivals, began, ended))


def _delays(arrivals: Arrivals, began: float, ended: float) -> list[float]:
    """From the moment when each phase was due to begin until the last stream had it."""
    delays = []
    for before, phase in pairwise(sorted(arrivals)):
        if began < (due := datetime.fromisoformat(before.decode()).timestamp()) < ended:
            if len(arrivals[phase]) < STREAMS:
                raise SystemExit(f"A phase reached only {len(arrivals[phase]):,} streams.")
            delays.append(max(arrivals[phase]) - due)
    return delays
