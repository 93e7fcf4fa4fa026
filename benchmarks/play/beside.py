"""Compares the checkout's speed with another commit's. The two systems take turns to run the same loads."""

from argparse import Namespace
from collections import defaultdict
from statistics import median

from benchmarks.harness import crowd, load, pgbench
from benchmarks.harness.costs import ROLES, CpuCost
from benchmarks.harness.load import IN_EVERY_RELEASE as BETS
from benchmarks.harness.report import ratio, say
from benchmarks.harness.system import System, running_commit
from casino.runtime.http import call
from casino.runtime.ports import LOOPBACK

BINGO = load.GAMES["bingo"]
FIGURES = {
    "alone": "rounds a second with bets alone",
    "bingo": "rounds a second of bingo alone",
    "client": "rounds a second with each one's own client",
    "cpu": "CPU time for a round",
    "idle": "an idle round's p50",
    "half": "p99 at half load",
}
# The bounds on the checkout's ratio to each of these commits. Any other commit is compared with no target.
TARGETS: dict[str, dict[str, dict[str, float]]] = {
    "b75fdc3": {"alone": {"least": 1.7}, "idle": {"most": 0.6}, "half": {"most": 0.6}},
    "4aafcbb": {"alone": {"least": 1.15}},
    "4005c08": {"bingo": {"least": 0.95}},  # This is the last commit at which a round could stake only once.
}


class Side:
    """One of the two systems, and its figures in each run."""

    def __init__(self, name: str, system: System) -> None:
        system.wait_until_quiet()
        say(f"Idle memory of {name}: {sum(system.resident_bytes().values()) / 1e6:.0f} MB")
        self.name, self._system, self._tokens = name, system, crowd.signed_in_over_http(system)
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
        bingo = load.play(self._system.port, self._tokens, bets=BINGO, seconds=seconds, place=load.bet_alone)
        self._system.wait_until_quiet()
        client = load.play(self._system.port, self._tokens, bets=BETS, seconds=seconds, place=self._own_client)
        self._system.wait_until_quiet()
        self._note(alone=alone.rate, bingo=bingo.rate, client=client.rate, cpu=cost.milliseconds(*ROLES))
        say(f"  {self.name}: bets alone, {alone}; bingo alone, {bingo}; as its own client plays, {client}")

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
    with running_commit(options.beside) as other:
        sides = theirs, ours = Side(options.beside, other), Side("the checkout", system)
        pgbench.prepare(system.postgres)
        for side in sides:
            side.warm_up()
        yardstick = []
        for run in range(1, options.runs + 1):
            yardstick.append(pgbench.rate(system.postgres, options.seconds))
            say(f"Run {run}\n  pgbench: {yardstick[-1]:,.0f}/s")
            order = sides if run % 2 else sides[::-1]  # A drift in speed then favours neither side.
            for side in order:
                side.play(options.seconds)
            for side in order:  # Both sides get bets at the same rate.
                side.time_rounds(theirs.figures["alone"][-1] / 2, options.seconds)
    for side in sides:
        say(f"{side.name}: {median(side.figures['alone']):,.0f} rounds/s; CPU in ms: {side.cpu.by_role()}")
        ratio(f"{side.name}'s bets alone to pgbench", side.figures["alone"], yardstick)
    for figure, name in FIGURES.items():
        bound = TARGETS.get(options.beside[:7], {}).get(figure, {})
        ratio(f"{name}, to {theirs.name}'s", ours.figures[figure], theirs.figures[figure], **bound)
