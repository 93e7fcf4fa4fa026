"""Whether listing the games takes the same time for each game, however many there are."""

import json
import time
from argparse import Namespace
from http.client import HTTPConnection
from statistics import median

from django.utils import timezone

from benchmarks.harness.report import say, target
from benchmarks.harness.system import System
from casino.runtime.ports import LOOPBACK
from games.rules.models import Game
from games.rules.operations import publish
from games.sdk.testing import shipped

FEW_GAMES, MANY_GAMES = 248, 1000
SAMPLES = 7
MOST_RATIO = 1.5


def measure(system: System, options: Namespace) -> None:
    document, seconds_a_game = dict(shipped("hanabi").document), []
    for games in (FEW_GAMES, MANY_GAMES):
        for number in range(Game.objects.count(), games):
            publish(document=document | {"slug": f"copy-{number}"}, staff="benchmark", now=timezone.now())
        first, *later = (_seconds_to_list(system.port) for _ in range(1 + SAMPLES))
        say(f"{games:,} games are listed in {median(later):.3f} s, and in {first:.2f} s the first time")
        seconds_a_game.append(median(later) / games)
    ratio = seconds_a_game[1] / seconds_a_game[0]
    say(f"Each of {MANY_GAMES:,} games takes {ratio:.2f} times as long as each of {FEW_GAMES}")
    target(f"at most {MOST_RATIO} times as long for each game", met=ratio <= MOST_RATIO)


def _seconds_to_list(port: int) -> float:
    """Read every page of `GET games`."""
    connection, address, started = HTTPConnection(LOOPBACK, port), "/api/v1/games", time.perf_counter()
    while address:
        connection.request("GET", address.removeprefix(f"http://{LOOPBACK}:{port}"))
        address = json.load(connection.getresponse())["next"]
    connection.close()
    return time.perf_counter() - started
