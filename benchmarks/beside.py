"""The checkout beside another commit. The two systems run the same loads alternately."""

from argparse import Namespace
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any
from uuid import uuid4

from benchmarks import commits, crowd, load, pgbench
from benchmarks.costs import ROLES, CpuCost
from benchmarks.report import ratio, say
from benchmarks.system import System, running
from casino.runtime.http import call
from casino.runtime.ports import LOOPBACK

BETS = load.in_turn("bingo", "slots", "wheels", "keno")  # which every release has
PLAYERS = 400  # each takes six requests to make
ENROLLING_AT_ONCE = 4


class Side:
    """One of the two systems, and its figures in each run."""

    def __init__(self, name: str, system: System) -> None:
        system.wait_until_quiet()
        say(f"Idle memory of {name}: {sum(system.resident_bytes().values()) / 1e6:.0f} MB")
        self.name, self._system, self._tokens = name, system, signed_in(system, PLAYERS)
        self.figures: defaultdict[str, list[float]] = defaultdict(list)
        self.cpu = CpuCost()
        self._own_client = load.naming_seeds if self._can_name_seeds() else load.reading_seeds_first

    def _can_name_seeds(self) -> bool:
        headers = {"Authorization": f"Bearer {self._tokens[0]}", "Idempotency-Key": "refused either way"}
        bet = {"game": "bingo", "stake": 10, "server_seed_hash": "0" * 64}
        reply = call("POST", f"http://{LOOPBACK}:{self._system.port}/api/v1/rounds", bet, headers)
        return bool(reply.body["code"] == "seeds_changed")

    def warm_up(self) -> None:
        load.play(self._system.port, self._tokens, bets=BETS, seconds=3, place=self._own_client)
        self._system.wait_until_quiet()
        self._system.vacuum()

    def play(self, seconds: int) -> None:
        with (cost := CpuCost()).counting(self._system):
            alone = load.play(self._system.port, self._tokens, bets=BETS, seconds=seconds, place=load.bet_alone)
            cost.rounds += len(alone.latencies)
        if not cost.rounds:
            raise SystemExit(f"No round settled on {self.name}: {alone}")
        self.cpu.add(cost)
        client = load.play(self._system.port, self._tokens, bets=BETS, seconds=seconds, place=self._own_client)
        self._system.wait_until_quiet()
        self._note(alone=alone.rate, client=client.rate, cpu=cost.milliseconds(*ROLES))
        say(f"  {self.name}: bets alone, {alone}; as its own client plays, {client}")

    def time_rounds(self, half_rate: float, seconds: int) -> None:
        idle = load.arrive(self._system.port, self._tokens, rate=load.IDLE_RATE, seconds=seconds, evenly=True)
        half = load.arrive(self._system.port, self._tokens, rate=half_rate, seconds=seconds)
        self._system.wait_until_quiet()
        self._note(idle=idle.p50, half=half.p99)
        say(f"  {self.name}: idle p50 {1000 * idle.p50:.1f} ms; at half load, {half}")

    def _note(self, **figures: float) -> None:
        for name, figure in figures.items():
            self.figures[name].append(figure)


def measure(system: System, options: Namespace) -> None:
    with commits.unpacked(options.beside) as tree, running(tree=tree) as other:
        sides = theirs, ours = Side(options.beside, other), Side("the checkout", system)
        pgbench.prepare(system.postgres)
        for side in sides:
            side.warm_up()
        yardstick = []
        for run in range(1, options.runs + 1):
            yardstick.append(pgbench.rate(system.postgres, options.seconds))
            say(f"Run {run}\n  pgbench: {yardstick[-1]:,.0f}/s")
            order = sides if run % 2 else sides[::-1]  # so that a drift in speed favours neither
            for side in order:
                side.play(options.seconds)
            for side in order:  # both at the same rate
                side.time_rounds(theirs.figures["alone"][-1] / 2, options.seconds)
    for side in sides:
        say(f"{side.name}: {median(side.figures['alone']):,.0f} rounds/s; CPU in ms: {side.cpu.by_role()}")
        ratio(f"{side.name}'s bets alone to pgbench", side.figures["alone"], yardstick)
    for figure, name, bound in (
        ("alone", "rounds a second with bets alone", {"least": 1.7}),
        ("client", "rounds a second with each one's own client", {}),
        ("cpu", "CPU time for a round", {}),
        ("idle", "an idle round's p50", {"most": 0.6}),
        ("half", "p99 at half load", {"most": 0.6}),
    ):
        ratio(f"{name}, to {theirs.name}'s", ours.figures[figure], theirs.figures[figure], **bound)


def signed_in(system: System, players: int) -> list[str]:
    """The tokens of a crowd like `crowd`'s, but made over HTTP, since this process can join only one system."""
    key = system.run("operator-key", "benchmark").strip()

    def send(method: str, path: str, bearer: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {bearer}", "Idempotency-Key": uuid4().hex}
        reply = call(method, f"http://{LOOPBACK}:{system.port}/api/v1/{path}", body, headers)
        if reply.status >= 400:
            raise SystemExit(f"{method} {path} was answered {reply.status}: {reply.body}")
        return reply.body

    def enrol(number: int) -> str:
        player = send("POST", "operator/players", key, {"external_id": str(number), "date_of_birth": "1990-01-01"})
        send("POST", f"operator/players/{player['id']}/credits", key, {"amount": crowd.COINS, "reason": "Benchmark"})
        token: str = send("POST", f"operator/players/{player['id']}/sessions", key)["token"]
        for kind, period in crowd.LIMITS:
            send("PUT", f"limits/{kind}/{period}", token, {"amount": crowd.COINS})
        return token

    with ThreadPoolExecutor(ENROLLING_AT_ONCE) as threads:
        return list(threads.map(enrol, range(players)))
