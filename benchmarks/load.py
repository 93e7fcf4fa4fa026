"""Game clients: some that bet again as soon as they are answered, and some that arrive at a rate, come what may."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate, cycle
from random import Random
from statistics import median, quantiles
from typing import Any

import uvloop

from benchmarks.http import Connection, Reply

Bets = Sequence[Mapping[str, object]]

CLIENTS = 32
TIMEOUT_SECONDS = 30
BINGO: Bets = [{"game": "bingo", "stake": stake} for stake in (10, 20, 50, 100, 500)]
GAMES: dict[str, Bets] = {
    "bingo": BINGO,
    "slots": [
        {"game": game, "stake": 50} for game in ("golden-tiger", "dragons-gold", "fruit-fiesta", "wild-west-riches")
    ],
    "wheels": [
        {"game": "money-wheel", "bets": {"1": 20, "5": 10, "cash-hunt": 10}},
        {"game": "top-slot-wheel", "bets": {"2": 10, "pachinko": 10, "crazy-time": 10}},
        {"game": "respin-wheel", "bets": {"1": 20, "10": 10}},
    ],
    "keno": [{"game": "keno", "stake": 100, "selection": {"risk": "medium", "numbers": [3, 7, 12, 25, 38]}}],
}
EVERY_BET = [bet for bets in GAMES.values() for bet in bets]
STEPS = {"awaiting_pick": ("pick", {"choice": 0}), "awaiting_spins": ("spins", {"through": 10_000})}


@dataclass
class Tally:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)  # of the rounds that were answered as settled
    refusals: list[float] = field(default_factory=list)  # and of the bets that were answered 503
    others: Counter[str] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    @property
    def answers(self) -> int:
        return len(self.latencies) + len(self.refusals) + self.others.total()

    @property
    def p50(self) -> float:
        return median(self.latencies)

    @property
    def p99(self) -> float:
        return quantiles(self.latencies, n=100)[-1]

    def __str__(self) -> str:
        others = self.others + Counter({"503": len(self.refusals)})
        times = f", p50 {1000 * self.p50:.0f} ms, p99 {1000 * self.p99:.0f} ms" if len(self.latencies) > 1 else ""
        return f"{self.rate:,.0f} rounds/s{times}" + "".join(f", {count:,} × {name}" for name, count in others.items())

    def add(self, reply: Reply, sent_at: float) -> None:
        if reply.status == 503:
            self.refusals.append(time.monotonic() - sent_at)
        elif reply.status >= 500:
            raise SystemExit(f"A bet was answered {reply.status}.")
        elif reply.body["status"] == "settled":
            self.latencies.append(time.monotonic() - sent_at)
        else:
            self.others[f"{reply.status} {reply.body.get('code', reply.body['status'])}"] += 1


def play(port: int, tokens: Sequence[str], *, seconds: float, clients: int = CLIENTS, bets: Bets = BINGO) -> Tally:
    return together(playing(port, tokens, clients=clients, seconds=seconds, bets=bets))[0]


def together(*loads: Coroutine[Any, Any, Tally]) -> list[Tally]:
    async def run() -> list[Tally]:
        return await asyncio.gather(*loads)

    return uvloop.run(run())


async def playing(
    port: int, tokens: Sequence[str], *, seconds: float, clients: int = CLIENTS, bets: Bets = BINGO
) -> Tally:
    """Each client bets for the player who has waited longest."""
    tally, waiting, next_bets, started = Tally(), deque(tokens), cycle(bets), time.monotonic()

    async def client() -> None:
        with closing(await Connection.to(port)) as server:
            while (sent_at := time.monotonic()) < started + seconds:
                tally.add(await _play_round(server, token := waiting.popleft(), next(next_bets)), sent_at)
                waiting.append(token)

    async with asyncio.timeout(seconds + TIMEOUT_SECONDS):
        await asyncio.gather(*(client() for _ in range(clients)))
    tally.seconds = time.monotonic() - started
    return tally


def arrive(port: int, tokens: Sequence[str], *, rate: float, seconds: float, evenly: bool = False) -> Tally:
    """Bets on bingo at random moments, or evenly spaced. None waits for another's answer."""
    random, gaps = Random(0), range(int(rate * seconds))
    return uvloop.run(
        _arriving(port, tokens, list(accumulate((1 if evenly else random.expovariate(1)) / rate for _ in gaps)))
    )


async def _arriving(port: int, tokens: Sequence[str], moments: Sequence[float]) -> Tally:
    tally, waiting, started = Tally(), deque(tokens), time.monotonic()
    idle: deque[Connection] = deque()
    under_way: set[asyncio.Task[None]] = set()

    async def bet(token: str, sent_at: float) -> None:
        server = idle.pop() if idle else await Connection.to(port)
        tally.add(await server.send("POST", "rounds", token, BINGO[0]), sent_at)
        idle.append(server)
        waiting.append(token)

    async with asyncio.timeout(moments[-1] + TIMEOUT_SECONDS):
        for moment in moments:
            if (early := started + moment - time.monotonic()) > 0:
                await asyncio.sleep(max(early, 0.001))
            if waiting:  # or else every player has a bet under way
                # If this loop is late by more than its timer's tick, the bet has waited that long too.
                sent_at = min(time.monotonic(), started + moment + 0.002)
                under_way.add(task := asyncio.create_task(bet(waiting.popleft(), sent_at)))
                task.add_done_callback(under_way.discard)
        await asyncio.gather(*under_way)
    tally.seconds = time.monotonic() - started
    for server in idle:
        server.close()
    return tally


async def _play_round(server: Connection, token: str, bet: object) -> Reply:
    """To its end, with any pick and free spins."""
    reply = await server.send("POST", "rounds", token, bet)
    while reply.status < 400 and (step := STEPS.get(reply.body["status"])):
        reply = await server.send("POST", f"rounds/{reply.body['id']}/{step[0]}", token, step[1])
    return reply
