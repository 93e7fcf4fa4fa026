"""The CPU time of a round of bingo, beside another commit's. The two systems take turns under the same load."""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from uuid import uuid4

from benchmarks import commits, crowd, load
from benchmarks.costs import CpuCost
from benchmarks.report import ratio, say
from benchmarks.system import System, running
from casino.local.http import call
from casino.local.ports import LOOPBACK

ROLES = ("web", "play", "audit", "postgresql")
MOST_RATIO = 1.1
PLAYERS = 400  # each takes six requests to make
ENROLLING_AT_ONCE = 4


class Side:
    """One of the two systems, and what each run has cost it."""

    def __init__(self, name: str, system: System) -> None:
        self.name, self._system, self._tokens = name, system, _signed_in(system)
        self._runs: list[CpuCost] = []

    def warm_up(self) -> None:
        load.play(self._system.port, self._tokens, seconds=3)
        self._system.wait_until_quiet()
        with self._system.sql() as database:  # or PostgreSQL would tidy up after the enrolling during one side's run
            database.execute("VACUUM ANALYZE")
            database.execute("CHECKPOINT")

    def play(self, seconds: int) -> None:
        with (cost := CpuCost()).counting(self._system):
            tally = load.play(self._system.port, self._tokens, seconds=seconds)
            cost.rounds += len(tally.latencies)
        if not cost.rounds:
            raise SystemExit(f"No round settled on {self.name}: {tally}")
        self._runs.append(cost)
        say(f"  {self.name}: {tally}; {self.totals[-1]:.2f} ms of CPU a round")

    @property
    def totals(self) -> list[float]:
        return [run.milliseconds(*ROLES) for run in self._runs]

    def __str__(self) -> str:
        whole = CpuCost()
        for run in self._runs:
            whole.add(run)
        return f"CPU in ms: {whole.by_role(ROLES)}; {whole.milliseconds(*ROLES):.2f} in all"


def measure(system: System, options: Namespace) -> None:
    with commits.unpacked(options.beside) as tree, running(tree=tree) as other:
        sides = theirs, ours = Side(options.beside, other), Side("the checkout", system)
        for side in sides:
            side.warm_up()
        for run in range(1, options.runs + 1):
            say(f"Run {run}")
            for side in sides if run % 2 else reversed(sides):  # so that a drift in speed favours neither
                side.play(options.seconds)
    for side in sides:
        say(f"A round of bingo on {side.name}: {side}")
    ratio(f"CPU for a round of bingo to {theirs.name}'s", ours.totals, theirs.totals, most=MOST_RATIO)


def _signed_in(system: System) -> list[str]:
    """The tokens of a crowd like `crowd`'s, but made over HTTP, since only one system has the checkout's models."""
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
        return list(threads.map(enrol, range(PLAYERS)))
