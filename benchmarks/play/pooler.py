"""What PgBouncer in transaction mode costs in throughput."""

from argparse import Namespace
from contextlib import ExitStack

from benchmarks.harness import crowd, load
from benchmarks.harness.report import ratio, say
from benchmarks.harness.system import System
from benchmarks.stand_ins.deployment import PgBouncer


def measure(system: System, options: Namespace) -> None:
    tokens = crowd.signed_in(system)

    def rate(name: str, environment: dict[str, str]) -> float:
        with system.role("worker", environment=environment), system.web(environment) as port:
            load.play(port, tokens, seconds=5)  # warms up
            say(f"  {name}: {(tally := load.play(port, tokens, seconds=options.seconds))}")
            system.wait_until_quiet()
        return tally.rate

    with ExitStack() as stack:
        for role, process in system.processes():
            if role in ("web", "play", "audit"):  # which connect directly
                process.suspend()
                stack.callback(process.resume)
        stack.callback((pgbouncer := PgBouncer(system.postgres)).stop)
        pgbouncer.ensure_running()
        through = system.environment | pgbouncer.environment()
        runs = [(rate("direct", system.environment), rate("through PgBouncer", through)) for _ in range(options.runs)]
        direct, pooled = zip(*runs, strict=True)
        ratio("throughput through PgBouncer", pooled, direct)
