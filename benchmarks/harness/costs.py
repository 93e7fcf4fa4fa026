"""Measures the CPU time that rounds take in each role, and the time and memory that a command takes."""

import os
import subprocess
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from benchmarks.harness.system import CASINO, Folder, System

ROLES = ("web", "play", "audit", "postgresql", "valkey")
LINES_KEPT = 1000


@dataclass
class CpuCost:
    rounds: int = 0
    seconds: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def counting(self, system: System) -> Iterator[None]:
        """Count all that the system does during the block, and the audit of it. The caller sets `rounds`."""
        self.seconds.subtract(system.cpu_seconds())
        yield
        system.wait_until_quiet()
        self.seconds.update(system.cpu_seconds())

    def add(self, other: "CpuCost") -> None:
        self.rounds += other.rounds
        self.seconds.update(other.seconds)

    def milliseconds(self, *roles: str) -> float:
        """Return the CPU time that one round takes in these roles."""
        return 1000 * sum(self.seconds[role] for role in roles) / self.rounds

    def by_role(self) -> str:
        return ", ".join(f"{role} {self.milliseconds(role):.2f}" for role in ROLES)


@dataclass(frozen=True)
class CommandCost:
    exit_code: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # This is the peak resident memory of the command's largest process, as the kernel counted it.
    last_lines: list[tuple[float, str]]  # Each line of output comes with the second at which it was printed.


def cost_of_command(folder: Folder, *arguments: str) -> CommandCost:
    """Run a `casino` command to its end, and return what it cost."""
    started, environment = time.perf_counter(), folder.environment | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen([*CASINO, *arguments], env=environment, stdout=subprocess.PIPE, text=True) as process:
        lines = deque(((time.perf_counter() - started, line.strip()) for line in process.stdout or ()), LINES_KEPT)
        _, status, usage = os.wait4(process.pid, 0)
    return CommandCost(
        exit_code=os.waitstatus_to_exitcode(status),
        seconds=time.perf_counter() - started,
        cpu_seconds=usage.ru_utime + usage.ru_stime,
        peak_bytes=1024 * usage.ru_maxrss,
        last_lines=list(lines),
    )
