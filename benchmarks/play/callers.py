"""What one caller can cost the rest, with the default rate limits, while 50 players offer 100 rounds a second."""

import asyncio
import logging
import re
import subprocess
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import closing
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any
from uuid import UUID

import uvloop
from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.betting import place_bet
from benchmarks.harness.http import Connection
from benchmarks.harness.report import ratio, say
from benchmarks.harness.system import CASINO, System
from benchmarks.play.overload import stalled_bodies
from casino.core import redis
from casino.players.credentials import start_session
from casino.runtime.ports import LOOPBACK
from games.rounds import runner
from games.rounds.bets import Bet
from games.rounds.queries import rounds_of
from games.rounds.seed_rotation import rotate_seeds
from verification.exports import writer
from verification.exports.selection import PAGE, pages_of_rounds

PLAYERS, RATE = 50, 100
CONNECTIONS = 16
EXPORTED, EXPORTS = 20_000, 10

Answers = Counter[str]
Caller = Callable[[int, Answers], Coroutine[Any, Any, None]]

_PEAK_KILOBYTES = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(system: System, options: Namespace) -> None:
    players = crowd.gather(PLAYERS + 2)
    exporter, rotator, *tokens = (start_session(player_id=each, now=timezone.now()).token for each in players)
    _play_a_history(players[0])
    system.wait_until_quiet()
    nested = {"game": [reduce(lambda inner, _: [inner], range(10), list[Any]())] * 2600}
    callers: dict[str, Caller] = {
        "300 unfinished bodies": _stall,
        "show_bonus where there is none": _looping(
            "practice", {"game": "respin-wheel", "bets": {"1": 10}, "show_bonus": True}
        ),
        "show_bonus on a slot": _looping("practice", {"game": "dragons-gold", "stake": 50, "show_bonus": True}),
        "60 KB of nested arrays with a made-up token": _looping("rounds", nested, "made-up"),
        "the same with a real one": _looping("rounds", nested, rotator),
        "the same with none": _looping("sessions", nested),
        f"{EXPORTS} exports of {EXPORTED:,} rounds": partial(_export, exporter),
        "rotating seeds": _looping("seeds/rotate", {}, rotator),
        "wrong passwords": _looping("sessions", {"username": "someone", "password": "cr\u00e8me bru\u0302l\u00e9e"}),
    }
    with system.web({name: value for name, value in system.environment.items() if "_RATE_" not in name}) as port:
        load.arrive(port, tokens, rate=RATE, seconds=3)  # warms up
        for name, caller in callers.items():
            runs = [
                [uvloop.run(_beside(each, port, tokens, options.seconds)) for each in (None, caller)]
                for _ in range(options.runs)
            ]
            alone, beside = zip(*runs, strict=True)
            ratio(f"the rest beside {name}", [each.rate for each in beside], [each.rate for each in alone], least=0.8)
            p50, p50_alone = (1000 * median(each.p50 for each in tallies) for tallies in (beside, alone))
            say(f"  Their p50 is {p50:.0f} ms, and {p50_alone:.0f} ms alone")
    _verify(system, players[0])


async def _beside(caller: Caller | None, port: int, tokens: list[str], seconds: float) -> load.Tally:
    for counted in redis.client().scan_iter("casino:rate:*"):  # so that each run has the caller's whole allowance
        redis.client().delete(counted)
    answers: Answers = Counter()
    calling = asyncio.create_task(caller(port, answers) if caller else asyncio.sleep(3600))
    tally = await load.arriving(port, tokens, rate=RATE, seconds=seconds)
    if calling.done():
        calling.result()
    calling.cancel()
    say(f"  {tally}" + "".join(f"; the caller: {count:,} × {name}" for name, count in answers.items()))
    return tally


def _looping(path: str, body: object, token: str = "") -> Caller:
    async def on_one_connection(port: int, answers: Answers) -> None:
        with closing(await Connection.to(port)) as server:
            while True:
                answers[str((await server.send("POST", path, token, body)).status)] += 1

    async def caller(port: int, answers: Answers) -> None:
        await asyncio.gather(*(on_one_connection(port, answers) for _ in range(CONNECTIONS)))

    return caller


async def _stall(port: int, answers: Answers) -> None:
    with stalled_bodies(port):
        await asyncio.Future()


async def _export(token: str, port: int, answers: Answers) -> None:
    async def download() -> None:
        reader, writer = await asyncio.open_connection(LOOPBACK, port)
        with closing(writer):
            head = f"Host: localhost\r\nAuthorization: Bearer {token}\r\nConnection: close"
            writer.write(f"GET /api/v1/rounds/export HTTP/1.1\r\n{head}\r\n\r\n".encode())
            answers[(await reader.readline()).split()[1].decode()] += 1
            while part := await reader.read(1 << 20):
                answers["rounds read"] += len(re.findall(rb'\n\{"id"', part))

    await asyncio.gather(*(download() for _ in range(EXPORTS)))


def _play_a_history(player_id: UUID) -> None:
    logging.disable(logging.INFO)
    for number in range(EXPORTED):
        bet = Bet(player_id=player_id, game="bingo", bet={"stake": 10}, key=str(number))
        place_bet(bet, timezone.now())
        while rounds_of(player_id).filter(settled_at=None).exists():  # a worker may have got to it first
            runner.play_batch(now=timezone.now())
    rotate_seeds(player_id=player_id, now=timezone.now())


def _verify(system: System, player_id: UUID) -> None:
    def peak(count: int) -> float:
        pages, file = islice(pages_of_rounds(player_id=player_id), count // PAGE), Path(system.data, "export.json")
        with file.open("wb") as stream:
            stream.writelines(writer.export(pages, timezone.now()))
        command = [sys.executable, "-c", _PEAK_KILOBYTES, *CASINO, "verify", str(file)]
        megabytes = int(subprocess.check_output(command, env=system.environment)) / 1000
        say(f"  `casino verify` of {count:,} rounds, {file.stat().st_size / 1e6:.0f} MB, takes {megabytes:.0f} MB")
        return megabytes

    ratio("memory to verify ten times the rounds", [peak(EXPORTED)], [peak(EXPORTED // 10)], most=1.1)
