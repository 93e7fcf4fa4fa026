"""Importing 100,000 players and granting them a campaign, alone and beside full play."""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.costs import CommandCost, cost_of_command
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from casino.integrations import brand_files

PLAYERS = 100_000
MOST_BYTES = 300 * 10**6
MOST_SECONDS = {"import": 120, "campaign": 60}
CURRENCIES = [{"code": "GC", "decimals": 0}, {"code": "SC", "decimals": 2}]
TERMS = ("--campaign=Launch", "--game=bingo", "--stake=100", "--count=5", "--currency=SC", "--expires=2099-01-01")


def measure(system: System, options: Namespace) -> None:
    tokens, file = crowd.signed_in(system), system.data / "players.csv"
    _write_players(file)
    load.play(system.port, tokens, seconds=8)  # warms up, and every player reads their seeds

    def rate_alone() -> float:
        system.wait_until_quiet()
        return load.play(system.port, tokens, seconds=options.seconds).rate

    def beside_play(arguments: list[str]) -> tuple[CommandCost, float, float]:
        """Return the command's cost, the rate of play for as long as it ran, and the rate just before and after."""
        before, tallies = rate_alone(), []
        with ThreadPoolExecutor(1) as thread:
            command = thread.submit(cost_of_command, system, *arguments)
            while not command.done():
                tallies.append(load.play(system.port, tokens, seconds=5))
        rate = sum(len(each.latencies) for each in tallies) / sum(each.seconds for each in tallies)
        return command.result(), rate, (before + rate_alone()) / 2

    for name, arguments in _commands("quiet", file).items():
        _report(f"The {name} alone", cost_of_command(system, *arguments))
        system.wait_until_quiet()
    runs = [
        {name: beside_play(arguments) for name, arguments in _commands(f"busy-{run}", file).items()}
        for run in range(options.runs)
    ]
    for name, most_seconds in MOST_SECONDS.items():
        costs, rates, alone = zip(*(run[name] for run in runs), strict=True)
        for cost in costs:
            _report(f"The {name} beside play", cost)
        is_met = (
            median(each.seconds for each in costs) < most_seconds
            and max(each.peak_bytes for each in costs) < MOST_BYTES
        )
        target(f"the {name} beside play in under {most_seconds} s and {MOST_BYTES // 10**6} MB", met=is_met)
        ratio(f"rounds a second beside the {name}", rates, alone, least=0.8)


def _write_players(file: Path) -> None:
    """Write players who all have both balances, and of whom one in fifty is self-excluded."""
    with file.open("w") as lines:
        lines.write("external_id,date_of_birth,excluded_until,balance_GC,balance_SC\n")
        for n in range(PLAYERS):
            born, excluded = f"{1950 + n % 50}-{1 + n % 12:02}-{1 + n % 28:02}", "" if n % 50 else "permanent"
            lines.write(f"{n:08},{born},{excluded},{1000 + n},{1 + n % 9000 / 100:.2f}\n")


def _commands(slug: str, file: Path) -> dict[str, list[str]]:
    """Make a brand, and return the commands that fill it."""
    document = {"slug": slug, "name": slug, "currencies": CURRENCIES}
    brand_files.apply(document=document, staff="benchmark", now=timezone.now())
    return {
        "import": ["players", "import", slug, str(file)],
        "campaign": ["free-rounds", "grant", slug, str(file), *TERMS],
    }


def _report(name: str, cost: CommandCost) -> None:
    counts = [line for _, line in cost.last_lines if line.startswith(("New players:", "Players granted:"))]
    if cost.exit_code or not counts:
        raise SystemExit(f"{name} failed: {cost.last_lines[-5:]}")
    say(f"{name}: {cost.seconds:.0f} s ({cost.cpu_seconds:.0f} s of CPU), {cost.peak_bytes / 1e6:.0f} MB. {counts[0]}")
