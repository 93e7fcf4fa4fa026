"""Builds two databases that share some real rounds: one has a million rounds in all, and the other ten million.

The other rounds are copies, each set a day older than the last. Every set has its own bundles, and the product itself
signs a checkpoint over them. So the days, the checkpoints, and each wallet's and seed's history all grow tenfold too.
"""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.report import say
from benchmarks.harness.system import Folder, System
from benchmarks.history import copies
from benchmarks.history.copies import Copier
from casino.core.database import close_pool
from casino.runtime.servers import Postgres
from games.rounds.models import RoundRow
from games.tables.models import Table
from verification import totals
from verification.checkpoints import bundles, signer

SMALL_DATABASE, LARGE_DATABASE = "small", "casino"
ROUNDS = {SMALL_DATABASE: 1_000_000, LARGE_DATABASE: 10_000_000}
REAL_ROUNDS = 4000
PLAYERS, REGULARS = 600, 8

# The audit never reads idempotency keys, and keno's rounds have the fewest events. Both choices save time and disk.
COPIED_TABLES = (*copies.ROUNDS, copies.TRANSFERS, copies.BUNDLES)


def play_real_rounds(system: System) -> None:
    """Play the rounds that will be copied. About half belong to a few regulars, whose own histories will grow long."""
    tokens = crowd.signed_in(system, players=PLAYERS)
    while RoundRow.objects.count() < REAL_ROUNDS / 2:
        load.play(system.port, tokens, seconds=1, bets=load.GAMES["keno"])
    while RoundRow.objects.count() < REAL_ROUNDS:
        load.play(system.port, tokens[:REGULARS], clients=REGULARS, seconds=1, bets=load.GAMES["keno"])
    Table.objects.update(is_open=False)
    system.wait_until_quiet()
    system.run("checkpoint")


def add_copies(folder: Folder) -> None:
    """Fill both databases. The folder's servers must be running, with nothing else connected to them."""
    originals = list(RoundRow.objects.values_list("id", flat=True))
    small_sets, large_sets = (-(-rounds // len(originals)) - 1 for rounds in ROUNDS.values())
    _add_sets(folder, originals, range(small_sets))
    close_pool()
    with folder.sql("postgres") as server:
        server.execute(
            f"CREATE DATABASE {SMALL_DATABASE} OWNER {Postgres.OWNER} TEMPLATE {LARGE_DATABASE} STRATEGY file_copy"
        )
    _add_sets(folder, originals, range(small_sets, large_sets))
    for name in ROUNDS:
        with folder.sql(name) as database:
            database.execute("VACUUM ANALYZE")


def add_a_day(copier: Copier, rounds: int) -> None:
    """Add one set of copies, add it to the reports, and sign a checkpoint over it."""
    copier.add(rounds)
    with transaction.atomic():
        totals.report(bundles.totals_signed_by(None))
    signer.sign(timezone.now())


def _add_sets(folder: Folder, originals: list[UUID], sets: range) -> None:
    with folder.sql() as database:
        copier = Copier(database, originals, tables=COPIED_TABLES, step=timedelta(days=1), copies_made=sets.start)
        for number in sets:
            add_a_day(copier, len(originals))
            if number % 100 == 99:
                say(f"  Copied {(number + 1) * len(originals):,} rounds.")
