"""A week's leaderboard over a million rounds, for a brand with 10,000 active players and for one with 100,000.

The players and the rounds' rows are made in SQL, with each round given to a random player, game and time in the week.
They are then counted by the audit's own code, and the leaderboard is asked for over HTTP.
"""

import time
from argparse import Namespace
from statistics import median

from django.utils import timezone

from benchmarks.harness.report import say, target
from benchmarks.harness.system import System
from casino.core.database import bounded_transaction
from casino.integrations import brand_files
from casino.runtime.http import call
from casino.runtime.ports import LOOPBACK
from verification import calendars, totals

ROUNDS = 1_000_000
MOST_MILLISECONDS = 200
COUNTED_AT_A_TIME = 5000

PLAYERS = """
    INSERT INTO players_player (id, wallet_id, brand_id, external_id, password_hash, status, created_at)
    SELECT id, id, %(brand)s, n, '', 'active', now()
    FROM generate_series(1, %(players)s) AS n, LATERAL (SELECT md5(%(brand)s || n)::uuid AS id) AS made
"""
SETTLED_ROUNDS = """
    INSERT INTO rounds_settledround (
        id, player_id, nonce, stake, payout, created_at, settled_at, rules_version, seq, external, game, currency, head
    )
    SELECT (left(first_id_at(at AT TIME ZONE 'UTC')::text, 14) || right(gen_random_uuid()::text, 22))::uuid,
        md5(%(brand)s || 1 + floor(random() * %(players)s))::uuid, n, 100, floor(random() ^ 8 * 860), at, at,
        1, 3, false, (ARRAY['bingo', 'keno', 'hanabi'])[1 + n %% 3], 'GC', ''
    FROM generate_series(1, %(rounds)s) AS n,
        LATERAL (SELECT now() - n * interval '6 days' / %(rounds)s AS at) AS placed
    RETURNING id
"""


def measure(system: System, options: Namespace) -> None:
    for players in (10_000, 100_000):
        key = _brand_with_rounds(system, players, options.rounds or ROUNDS)
        system.vacuum()
        slowest = 0.0
        for query in ("by=staked", "by=paid", "by=multiplier", "by=paid&game=bingo"):
            milliseconds = median(_milliseconds(system, key, query) for _ in range(5 * options.runs))
            say(f"  {query}: {milliseconds:.0f} ms")
            slowest = max(slowest, milliseconds)
        target(f"a week of {players:,} players in under {MOST_MILLISECONDS} ms", met=slowest < MOST_MILLISECONDS)


def _brand_with_rounds(system: System, players: int, rounds: int) -> str:
    """Make a brand that has played and counted so many rounds in the last week, and return a key of its own."""
    brand = f"of-{players}"
    document = {
        "slug": brand,
        "name": brand,
        "time_zone": "Asia/Kolkata",
        "currencies": [{"code": "GC", "decimals": 0}],
    }
    brand_files.apply(document=document, staff="benchmark", now=timezone.now())
    with system.sql() as database:
        database.execute("SET session_replication_role = replica")  # so that the audit is not told of these rows
        sizes = {"brand": brand, "players": players, "rounds": rounds}
        database.execute(PLAYERS, sizes)
        ids = sorted(row[0] for row in database.execute(SETTLED_ROUNDS, sizes))
        database.execute("ANALYZE rounds_settledround, players_player")
    started = time.perf_counter()
    for start in range(0, rounds, COUNTED_AT_A_TIME):
        with bounded_transaction():
            totals.lock()
            calendars.count_new(calendars.Activity.of(ids[start : start + COUNTED_AT_A_TIME], []))
    say(
        f"{rounds:,} rounds of {players:,} players, counted at {rounds / (time.perf_counter() - started):,.0f} a second"
    )
    return system.run("operator-key", "benchmark", f"--brand={brand}").strip()


def _milliseconds(system: System, key: str, query: str) -> float:
    url, started = f"http://{LOOPBACK}:{system.port}/api/v1/operator/leaderboard?{query}", time.perf_counter()
    reply = call("GET", url, headers={"Authorization": f"Bearer {key}"})
    if reply.status != 200 or len(reply.body["results"]) != 50:
        raise SystemExit(f"The leaderboard was answered {reply.status}: {reply.body}")
    return 1000 * (time.perf_counter() - started)
