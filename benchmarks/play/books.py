"""A mode of a million books: the time and memory that importing it takes, and its play beside bingo's."""

import json
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any

from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.costs import CpuCost, cost_of_command
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from examples.books.write_books import Book, write_folder
from games.rules.operations import publish
from verification.models import FindingRow

BOOKS = 1_000_000
SYMBOLS = [{"name": name} for name in ("H1", "H2", "H3", "H4", "L1", "L2", "L3", "L4", "L5", "W", "S")]
PAY100 = (0, 0, 0, 380)  # So one round in four wins, and needs a second request to collect.
ROLES = ("web", "play", "audit")


def measure(system: System, options: Namespace) -> None:
    _import(system, options.rounds or BOOKS)
    tokens, rates = crowd.signed_in(system), defaultdict[str, list[float]](list)
    bets = {"bingo": load.GAMES["bingo"], "books": [{**bet, "game": "books"} for bet in load.GAMES["bingo"]]}
    load.play(system.port, tokens, bets=bets["bingo"], seconds=8)  # This warms the system up.
    system.wait_until_quiet()
    before, costs = system.resident_bytes(), {name: CpuCost() for name in bets}
    for run in range(options.runs):
        for name in sorted(bets, reverse=bool(run % 2)):  # A drift in speed then favours neither.
            with costs[name].counting(system):
                tally = load.play(system.port, tokens, bets=bets[name], seconds=options.seconds)
                costs[name].rounds += len(tally.latencies)
            rates[name].append(tally.rate)
            say(f"  {name}: {tally}")
    for name, cost in costs.items():
        say(f"A round of {name}, CPU in ms: {cost.by_role()}")
    ratio("books to bingo", rates["books"], rates["bingo"], least=0.8)
    added = {role: (system.resident_bytes()[role] - before[role]) / 1e6 for role in ROLES}
    say(f"Memory added, in MB: {', '.join(f'{role} {size:.0f}' for role, size in added.items())}")
    target("under 50 MB in each process", met=max(added.values()) < 50)
    if finding := FindingRow.objects.first():
        raise SystemExit(f"The audit found: {finding.detail}")


def _import(system: System, count: int) -> None:
    write_folder(folder := system.data / "studio", {"base": (1.0, _books(count))})
    cost = cost_of_command(system, "books", "import", str(folder), "--slug=books", "--name=Books")
    if cost.exit_code:
        raise SystemExit("The import failed.")
    with system.sql() as database:
        [(stored,)] = database.execute("SELECT pg_total_relation_size('books_bookfile')")
    sample = sum(len(json.dumps(book.events)) for book in _books(1000)) / 1000
    say(
        f"{count:,} books of {sample:,.0f} bytes each, on average, were imported in {cost.seconds:.0f} s and "
        f"{cost.peak_bytes / 1e6:.0f} MB. They take {stored / 1e6:,.0f} MB in PostgreSQL."
    )
    target("an import in under 2 minutes and 500 MB", met=cost.seconds < 120 and cost.peak_bytes < 500e6)
    publish(document=json.loads("".join(line for _, line in cost.last_lines)), staff="benchmark", now=timezone.now())
    system.vacuum()


def _books(count: int) -> Iterator[Book]:
    """Yield books that are shaped like the SDK's own. All differ, and all are about as likely, so few are cached."""
    random = Random(0)
    boards = [[random.choices(SYMBOLS, k=5) for _ in range(5)] for _ in range(5000)]
    for number in range(count):
        pay100, events = PAY100[number % 4], list[dict[str, Any]]()
        for _ in range(15 if number % 8 == 7 else 1):  # Half the wins are of a bonus with free spins.
            stops = [number, *(random.getrandbits(8) for _ in range(4))]
            reveal = {"type": "reveal", "board": random.choice(boards), "paddingPositions": stops}
            events += [reveal | {"gameType": "basegame"}, {"type": "setTotalWin", "amount": pay100}]
        yield Book(number, 10**12 + random.getrandbits(32), pay100, [*events, {"type": "finalWin", "amount": pay100}])
