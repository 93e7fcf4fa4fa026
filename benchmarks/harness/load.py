"""Game clients: some that bet again as soon as they are answered, and some that arrive at a rate, come what may."""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate, cycle
from random import Random
from statistics import median, quantiles
from typing import Any

import uvloop

from benchmarks.harness.http import Connection, Reply

Bets = Sequence[Mapping[str, object]]

CLIENTS = 32
IDLE_RATE = 10  # At this many bets a second, each has settled before the next arrives.
TIMEOUT_SECONDS = 30
SLOWEST_RATE = 10  # Play that settles fewer rounds a second than this is given up.
_random = Random(0)
_SPOTS = ["1", "2", "5", "10", "coin-flip", "cash-hunt", "pachinko", "crazy-time"]


def _stake(step: int) -> int:
    return step * _random.randint(1, 50)


def _slots() -> dict[str, object]:
    game = _random.choice(["golden-tiger", "dragons-gold", "fruit-fiesta", "wild-west-riches"])
    return {"game": game, "stake": _stake(50)}


def _reels() -> dict[str, object]:
    """Return a bet on a reel machine. One bet in twenty on the machine that sells its free spins buys them."""
    steps = {"harbour-lights": 20, "jade-paths": 25, "gem-quarry": 20, "hanabi": 5}
    stake = _stake(steps[game := _random.choice(list(steps))])
    if game == "jade-paths" and _random.random() < 0.05:
        return {"game": game, "stake": 50 * stake, "selection": {"buy": True}}
    return {"game": game, "stake": stake}


def _wheel() -> dict[str, object]:
    game = _random.choice(["money-wheel", "top-slot-wheel", "respin-wheel"])
    spots = _random.sample(_SPOTS[:4] if game == "respin-wheel" else _SPOTS, _random.randint(1, 3))
    return {"game": game, "bets": {spot: _stake(10) for spot in spots}}


def _keno() -> dict[str, object]:
    numbers = sorted(_random.sample(range(1, 41), _random.randint(1, 10)))
    selection = {"risk": _random.choice(["low", "medium", "high"]), "numbers": numbers}
    return {"game": "keno", "stake": _stake(10), "selection": selection}


_MAKERS = {
    "bingo": lambda: {"game": "bingo", "stake": _stake(10)},
    "slots": _slots,
    "wheels": _wheel,
    "keno": _keno,
    "reels": _reels,
}
GAMES: dict[str, Bets] = {kind: [make() for _ in range(2500)] for kind, make in _MAKERS.items()}


def in_turn(*kinds: str) -> Bets:
    """Return the bets on these kinds of game, interleaved."""
    return [bet for one_of_each in zip(*(GAMES[kind] for kind in kinds), strict=True) for bet in one_of_each]


EVERY_BET = in_turn(*GAMES)
IN_EVERY_RELEASE = in_turn("bingo", "slots", "wheels", "keno")
STEPS: dict[str, tuple[str, dict[str, object]]] = {
    "awaiting_pick": ("pick", {"choice": 0}),
    "awaiting_spins": ("spins", {"through": 10_000}),
    "awaiting_action": ("actions", {"step": 0, "action": {"type": "collect"}}),  # Only a game of books gets there.
}

Place = Callable[[Connection, str, Mapping[str, object]], Awaitable[Reply]]
"""The requests with which a client places a bet, given its token."""

_seed_hashes: dict[tuple[int, str], str] = {}  # The key has the port, since a restored copy knows the same tokens.


def bet_alone(server: Connection, token: str, bet: Mapping[str, object]) -> Awaitable[Reply]:
    return server.send("POST", "rounds", token, bet)


async def reading_seeds_first(server: Connection, token: str, bet: Mapping[str, object]) -> Reply:
    """Read the seeds and then bet, as our own client did before a bet could name its seeds."""
    seeds = await server.send("GET", "seeds", token)
    return seeds if seeds.status != 200 else await bet_alone(server, token, {**bet, "rules_version": 1})


async def naming_seeds(server: Connection, token: str, bet: Mapping[str, object]) -> Reply:
    """Place a bet that names its seeds, as our own client does. Each player's seeds are read only once."""
    if (player := (server.port, token)) not in _seed_hashes:
        if (seeds := await server.send("GET", "seeds", token)).status != 200:
            return seeds
        _seed_hashes[player] = seeds.body["server_seed_hash"]
    return await bet_alone(server, token, {**bet, "rules_version": 1, "server_seed_hash": _seed_hashes[player]})


@dataclass
class Tally:
    """A load's results. `latencies` are of rounds that settled, and `refusals` of bets that were answered 503."""

    seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    refusals: list[float] = field(default_factory=list)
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


def play(port: int, tokens: Sequence[str], *, seconds: float, **options: Any) -> Tally:
    return together(playing(port, tokens, seconds=seconds, **options))[0]


def play_rounds(port: int, tokens: Sequence[str], rounds: int, **options: Any) -> Tally:
    """Play at full load until exactly this many rounds have been answered as settled."""
    tally = play(port, tokens, seconds=TIMEOUT_SECONDS + rounds / SLOWEST_RATE, most_rounds=rounds, **options)
    if len(tally.latencies) != rounds:
        raise SystemExit(f"Only {len(tally.latencies):,} of {rounds:,} rounds settled: {tally}")
    return tally


def together(*loads: Coroutine[Any, Any, Tally]) -> list[Tally]:
    """Run several loads at once, and return their tallies."""

    async def run() -> list[Tally]:
        return await asyncio.gather(*loads)

    return uvloop.run(run())


async def playing(
    port: int,
    tokens: Sequence[str],
    *,
    seconds: float,
    clients: int = CLIENTS,
    bets: Bets = EVERY_BET,
    place: Place = naming_seeds,
    most_rounds: float = math.inf,
) -> Tally:
    """Have each client bet again as soon as it is answered, for the player who has waited longest."""
    tally, waiting, next_bets, started = Tally(), deque(tokens), cycle(bets), time.monotonic()

    async def client() -> None:
        with closing(await Connection.to(port)) as server:
            while (sent_at := time.monotonic()) < started + seconds:
                under_way = len(tokens) - len(waiting)
                if len(tally.latencies) + under_way >= most_rounds:
                    return
                tally.add(await _play_round(server, token := waiting.popleft(), next(next_bets), place), sent_at)
                waiting.append(token)

    async with asyncio.timeout(seconds + TIMEOUT_SECONDS):
        await asyncio.gather(*(client() for _ in range(clients)))
    tally.seconds = time.monotonic() - started
    return tally


def once_each(port: int, tokens: Sequence[str], bet: Mapping[str, object], clients: int = 128) -> None:
    """Place this bet once for each player, and send it again after any 503."""
    waiting = deque(tokens)

    async def client() -> Tally:
        with closing(await Connection.to(port)) as server:
            while waiting:
                if (reply := await bet_alone(server, token := waiting.popleft(), bet)).status == 503:
                    waiting.append(token)
                elif reply.status >= 400:
                    raise SystemExit(f"A bet was refused: {reply.body['detail']}")
        return Tally()

    together(*(client() for _ in range(clients)))


def arrive(port: int, tokens: Sequence[str], **options: Any) -> Tally:
    return together(arriving(port, tokens, **options))[0]


async def arriving(port: int, tokens: Sequence[str], *, rate: float, seconds: float, evenly: bool = False) -> Tally:
    """Send bets on bingo at a rate, at random moments or evenly spaced. No bet waits for another's answer."""
    random, gaps = Random(0), range(int(rate * seconds))
    moments = list(accumulate((1 if evenly else random.expovariate(1)) / rate for _ in gaps))
    tally, waiting, started = Tally(), deque(tokens), time.monotonic()
    bets = cycle(GAMES["bingo"])
    idle: deque[Connection] = deque()
    under_way: set[asyncio.Task[None]] = set()

    async def bet(token: str, sent_at: float) -> None:
        server = idle.pop() if idle else await Connection.to(port)
        tally.add(await bet_alone(server, token, next(bets)), sent_at)
        idle.append(server)
        waiting.append(token)

    async with asyncio.timeout(moments[-1] + TIMEOUT_SECONDS):
        for moment in moments:
            if (early := started + moment - time.monotonic()) > 0:
                await asyncio.sleep(max(early, 0.001))
            if waiting:  # Otherwise every player has a bet under way.
                # If this loop is late by more than its timer's tick, the bet has waited that long too.
                sent_at = min(time.monotonic(), started + moment + 0.002)
                under_way.add(task := asyncio.create_task(bet(waiting.popleft(), sent_at)))
                task.add_done_callback(under_way.discard)
        await asyncio.gather(*under_way)
    tally.seconds = time.monotonic() - started
    for server in idle:
        server.close()
    return tally


async def _play_round(server: Connection, token: str, bet: Mapping[str, object], place: Place) -> Reply:
    """Play one round to its end, with any pick and free spins, and return the last answer."""
    reply = await place(server, token, bet)
    while reply.status < 400 and (step := STEPS.get(reply.body["status"])):
        reply = await server.send("POST", f"rounds/{reply.body['id']}/{step[0]}", token, step[1])
    return reply
