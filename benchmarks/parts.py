"""The parts of the benchmark. Each is a module with a `measure`, and gets a new system."""

from argparse import Namespace
from importlib import import_module

from benchmarks.harness import report
from benchmarks.harness.system import running
from casino.core.database import close_pool

_BY_FOLDER = {
    "play": "throughput beside books jackpots open_snapshot overload callers pooler soak",
    "live": "streams live_spin crash hall idle",
    "operators": "webhooks wallets wallet_spin statements launch leaderboard lobby",
    "history": "storage growth audit_growth audit_workers archive archive_level upgrade",
    "maths": "engines pricing",
}
PARTS = {part: f"benchmarks.{folder}.{part}" for folder, parts in _BY_FOLDER.items() for part in parts.split()}
ONLY_WHEN_NAMED = {"audit_growth"}  # It takes 40 minutes and 30 GB of disk.
WITH_ANOTHER_COMMIT = {"beside", "storage", "upgrade"}


def measure_on_a_new_system(part: str, options: Namespace) -> list[str]:
    """Run one part, and return the targets that it missed."""
    report.say(f"\n[{part}]")
    with running() as system:
        system.join()
        system.wait_until_quiet()
        import_module(PARTS[part]).measure(system, options)
        close_pool()
    return report.missed
