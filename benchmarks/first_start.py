"""A new system's rounds while it simulates the shipped machines, beside its rounds when it has none to simulate."""

import time
from argparse import Namespace

from benchmarks import crowd, load
from benchmarks.report import ratio, say
from benchmarks.system import System


def measure(system: System, options: Namespace) -> None:
    tokens = crowd.signed_in(system)
    load.play(system.port, tokens, seconds=5)  # warms up

    def figures(simulated_rounds: str) -> tuple[float, float]:
        with system.sql() as database:
            database.execute(f"UPDATE rules_simulation SET rounds = {simulated_rounds}")
        time.sleep(3)
        idle = load.arrive(system.port, tokens, rate=load.IDLE_RATE, seconds=options.seconds, evenly=True)
        full = load.play(system.port, tokens, seconds=options.seconds)
        say(f"  {'quiet' if simulated_rounds == 'done' else 'simulating'}: idle p50 {1000 * idle.p50:.1f} ms; {full}")
        return idle.p50, full.rate

    runs = [(*figures("done"), *figures("1e9")) for _ in range(options.runs)]
    quiet_p50, quiet_rate, p50, rate = zip(*runs, strict=True)
    ratio("an idle round's p50 during the simulations", p50, quiet_p50, most=1.1)
    ratio("throughput during them", rate, quiet_rate, least=0.9)
