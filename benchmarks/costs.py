"""The CPU time that rounds take, in each role."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from benchmarks.system import System

ROLES = ("web", "play", "audit", "postgresql", "valkey")


@dataclass
class CpuCost:
    rounds: int = 0
    seconds: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def counting(self, system: System) -> Iterator[None]:
        """All that the system does during the block, and the audit of it. The block adds its own `rounds`."""
        self.seconds.subtract(system.cpu_seconds())
        yield
        system.wait_until_quiet()
        self.seconds.update(system.cpu_seconds())

    def add(self, other: "CpuCost") -> None:
        self.rounds += other.rounds
        self.seconds.update(other.seconds)

    def milliseconds(self, *roles: str) -> float:
        """For one round."""
        return 1000 * sum(self.seconds[role] for role in roles) / self.rounds

    def by_role(self) -> str:
        return ", ".join(f"{role} {self.milliseconds(role):.2f}" for role in ROLES)
