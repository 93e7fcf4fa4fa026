"""The parts of the benchmark. Each is a module with a `measure`, and gets a new system."""

from argparse import Namespace
from importlib import import_module

from benchmarks import report
from benchmarks.system import running
from casino.core.database import close_pool

PARTS = (
    "throughput",
    "beside",
    "actions",
    "storage",
    "open_snapshot",
    "routes",
    "overload",
    "callers",
    "webhooks",
    "wallets",
    "wallet_spin",
    "statements",
    "launch",
    "leaderboard",
    "pooler",
    "audit_workers",
    "streams",
    "first_start",
    "growth",
    "audit_growth",
    "archive",
    "archive_level",
    "upgrade",
    "live_spin",
    "crash",
    "hall",
    "jackpots",
    "idle",
    "beacon",
    "engines",
    "pricing",
    "lobby",
    "soak",
)
ONLY_WHEN_NAMED = {"audit_growth"}  # It takes 40 minutes and 30 GB of disk.
WITH_ANOTHER_COMMIT = {"beside", "storage", "routes", "upgrade"}


def measure_on_a_new_system(part: str, options: Namespace) -> list[str]:
    """Run one part, and return the targets that it missed."""
    report.say(f"\n[{part}]")
    with running() as system:
        system.join()
        system.wait_until_quiet()
        import_module(f"benchmarks.{part}").measure(system, options)
        close_pool()
    return report.missed
