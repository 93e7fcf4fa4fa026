"""What a second audit worker adds to a full audit."""

import time
from argparse import Namespace

from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.report import ratio, say
from benchmarks.harness.system import System
from verification import audit
from verification.models import AuditRun

START_SECONDS = 5


def measure(system: System, options: Namespace) -> None:
    load.play(system.port, crowd.signed_in(system), seconds=6 * options.seconds)
    system.wait_until_quiet()

    def rate(workers: str) -> float:
        if not audit.start(staff="benchmark", now=timezone.now()):
            raise SystemExit("A full audit was under way already.")
        while not (run := AuditRun.objects.latest("id")).finished_at:
            time.sleep(0.2)
        seconds = (run.finished_at - run.started_at).total_seconds()
        say(f"  {workers}: {run.rounds:,} rounds in {seconds:.1f} s, {run.rounds / seconds:,.0f} a second")
        return run.rounds / seconds

    def rate_with_a_second() -> float:
        with system.role("worker", "--only=audit"):
            time.sleep(START_SECONDS)
            return rate("two workers")

    one, two = zip(*((rate("one worker"), rate_with_a_second()) for _ in range(options.runs)), strict=True)
    ratio("a full audit on two workers", two, one)
