"""Times one live spin with 20,000 winners, beside plain set-based SQL that writes the same rows."""

import time
from argparse import Namespace
from datetime import timedelta
from statistics import median
from typing import Any
from uuid import UUID

import psycopg
from django.db import transaction
from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.report import say, target
from benchmarks.harness.system import System
from casino.core.batches import MOST_AT_ONCE
from games.rounds.bets import Bet
from games.rounds.live_bets import bets_on
from games.rounds.operations import accept_bets
from games.rules.operations import publish
from games.rules.queries import published
from games.tables.models import Spin, Table
from verification.models import FindingRow

PLAYERS = 20_000
MOST_TIMES_SQL = 3
MOST_WORKER_BYTES = 500 * 10**6
TIMEOUT_SECONDS = 300

# The two ends of what a spin can cost: a number, and a Cash Hunt in which nobody chooses in time.
CASH_HUNT = {"type": "tiles", "theme": "cash-hunt", "count": 108, "picker": "player"}
SPOTS: dict[str, dict[str, Any]] = {
    "a number": {"odds": 4, "bonus": None},
    "a Cash Hunt": {"odds": 0, "bonus": CASH_HUNT | {"prizes": [{"value": n, "weight": 1} for n in range(1, 8)]}},
}

COPIED = (
    "core_logentry",
    "rounds_openround",
    "rounds_settledround",
    "rounds_commit",
    "ledger_wallet",
    "ledger_transfer",
)
STAGE = """
    CREATE TEMP TABLE rounds AS
        SELECT * FROM rounds_settledround WHERE seed_id = (SELECT number FROM seeds_commitment WHERE hash = %(spin)s);
    CREATE TEMP TABLE commits AS SELECT * FROM rounds_commit WHERE round IN (SELECT id FROM rounds) AND seq > 1;
    CREATE TEMP TABLE payouts AS SELECT * FROM ledger_transfer WHERE round IN (SELECT id FROM rounds) AND into_wallet;
    CREATE TEMP TABLE wallets AS SELECT * FROM ledger_wallet WHERE id IN (SELECT player_id FROM rounds);
    ANALYZE
"""
PLAIN_SQL = """
    INSERT INTO copy.rounds_commit SELECT * FROM commits;
    INSERT INTO copy.ledger_transfer SELECT * FROM payouts;
    INSERT INTO copy.core_logentry (logged_at, is_published, kind, subjects)
        SELECT now(), false, kind, array_agg(id::text) FROM (
            SELECT *, row_number() OVER () / 40 AS part
            FROM (SELECT 'round' AS kind, id FROM rounds UNION ALL SELECT 'transfer', id FROM payouts) AS subjects
        ) AS parts GROUP BY kind, part;
    UPDATE copy.ledger_wallet old
        SET (balance, seq, won, last_moved_at) = (new.balance, new.seq, new.won, new.last_moved_at)
        FROM wallets new WHERE new.id = old.id;
    DELETE FROM copy.rounds_openround WHERE id IN (SELECT id FROM rounds);
    INSERT INTO copy.rounds_settledround SELECT * FROM rounds
"""


def measure(system: System, options: Namespace) -> None:
    tokens = crowd.signed_in(system)
    say(f"Enrolling {PLAYERS:,} players for the live table")
    players = crowd.gather(PLAYERS)
    for number, (name, spot) in enumerate(SPOTS.items()):
        spin = _take_bets(f"bench-{number}", spot, players)
        with system.sql() as database:
            system.wait_until_quiet()
            _copy_tables(database)
            seconds, solo, most_bytes = _settle(system, spin, tokens)
            yardstick = _write_the_same_rows(database, spin)
        if (winners := bets_on(spin.pk).filter(payout__gt=0).count()) != PLAYERS:
            raise SystemExit(f"Only {winners:,} bets were paid.")
        say(
            f"A spin on {name}: {winners:,} winners paid in {seconds:.2f} s, plain SQL {yardstick:.2f} s, "
            f"ratio {seconds / yardstick:.1f}; worker {most_bytes / 1e6:.0f} MB; {len(solo)} solo rounds meanwhile, "
            f"median {1000 * median(solo):.0f} ms, slowest {1000 * max(solo):.0f} ms"
        )
        target(f"{name} within {MOST_TIMES_SQL} times plain SQL", met=seconds <= MOST_TIMES_SQL * yardstick)
        target("under 500 MB a worker", met=most_bytes < MOST_WORKER_BYTES)
    system.wait_until_quiet()
    if finding := FindingRow.objects.first():
        raise SystemExit(f"The audit found: {finding.detail}")


def open_table(slug: str, spot: dict[str, Any]) -> tuple[Spin, dict[str, Any]]:
    """Open a table whose wheel has six such spots. Return its first spin, and a bet on all six that always wins."""
    ids = list("abcdef")
    wheel = {"slug": slug, "segments": ids, "spots": [{"id": each, **spot} for each in ids]}
    with transaction.atomic():
        publish(document={**published("money-wheel").ruleset.document, **wheel}, staff="benchmark", now=timezone.now())
        Table.objects.filter(pk=slug).update(betting_seconds=3600, spinning_seconds=0, picking_seconds=0)
    while not (spin := Spin.objects.filter(table=slug).first()):
        time.sleep(0.1)
    Table.objects.filter(pk=slug).update(is_open=False)
    return spin, {"bets": dict.fromkeys(ids, 10)}


def _take_bets(slug: str, spot: dict[str, Any], players: list[UUID]) -> Spin:
    spin, bet = open_table(slug, spot)
    bets = [Bet(player_id=player, game=slug, bet=bet, table_spin=spin.number, key=slug) for player in players]
    for start in range(0, len(bets), MOST_AT_ONCE):
        accept_bets(bets[start : start + MOST_AT_ONCE], timezone.now())
    return spin


def _settle(system: System, spin: Spin, tokens: list[str]) -> tuple[float, list[float], float]:
    """End the spin's betting, and have one client play bingo until the spin has been revealed.

    Return the seconds that the spin took, the bingo rounds' latencies, and the worker's peak memory in bytes.
    """
    row, started = Spin.objects.filter(pk=spin.pk), timezone.now()
    row.update(ends_at=started, due_at=started)
    solo, most_bytes = [], 0.0
    while not (spin := row.get()).server_seed and (timezone.now() - started).total_seconds() < TIMEOUT_SECONDS:
        solo += load.play(system.port, tokens, clients=1, seconds=0.25).latencies
        most_bytes = max(most_bytes, system.resident_bytes()["play"])
    settled_at = spin.ends_at - timedelta(seconds=spin.table.settled_seconds)
    return (settled_at - started).total_seconds(), solo, most_bytes


def _copy_tables(database: psycopg.Connection[Any]) -> None:
    """Copy the tables as they are before the spin, with their indexes and constraints."""
    database.execute("DROP SCHEMA IF EXISTS copy CASCADE; CREATE SCHEMA copy")
    for table in COPIED:
        # A partitioned table's unique indexes are on its partitions, so its copy is modelled on one of those.
        [(model,)] = database.execute("SELECT coalesce(to_regclass(%s)::text, %s)", [f"{table}_tail", table])
        database.execute(f"CREATE TABLE copy.{table} (LIKE {model} INCLUDING ALL)")
        database.execute(f"INSERT INTO copy.{table} TABLE {table}")
    database.execute("CHECKPOINT")


def _write_the_same_rows(database: psycopg.Connection[Any], spin: Spin) -> float:
    psycopg.ClientCursor(database).execute(STAGE, {"spin": spin.pk})
    started = time.perf_counter()
    database.execute(PLAIN_SQL)
    seconds = time.perf_counter() - started
    database.execute("DROP SCHEMA copy CASCADE")
    return seconds
