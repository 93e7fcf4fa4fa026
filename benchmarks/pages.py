"""Every admin page and player's list, with a hundred thousand rounds stored and with a million.

The rounds are copies of real ones, made in SQL, so they would not pass an audit. This part therefore comes last.
"""

import asyncio
import time
from argparse import Namespace
from http.client import HTTPConnection
from statistics import median
from typing import Any
from uuid import UUID

import psycopg
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from benchmarks import load
from benchmarks.report import say, target
from benchmarks.system import System
from casino.core.staff import Role, appoint
from casino.local.ports import LOOPBACK
from casino.players.credentials import player_of
from games.rounds.models import RoundRow
from games.rules import drafts
from games.rules.models import RulesVersion
from games.tables.models import Spin, Table
from verification import recording
from verification.findings import Finding
from verification.models import FindingRow, Watch
from verification.reports import REPORTS

SIZES = (100_000, 1_000_000)
SAMPLES = 15
MOST_RATIO = 2

# Copy number n of each round is dated n hours earlier, and has a new id to match. `moved` keeps the id's random end.
PREPARE = """
    SET session_replication_role = replica;
    CREATE FUNCTION pg_temp.moved(id uuid, n int) RETURNS uuid LANGUAGE sql IMMUTABLE RETURN
        (lpad(to_hex(('x' || left(replace(id::text, '-', ''), 12))::bit(48)::bigint - n * 3600000::bigint), 12, '0')
        || right(replace(id::text, '-', ''), 20))::uuid;
    CREATE TEMP TABLE rounds AS SELECT * FROM rounds_round WHERE game = 'bingo' AND payout IS NOT NULL
        ORDER BY id DESC LIMIT 2000;
    CREATE TEMP TABLE events AS SELECT * FROM rounds_roundevent WHERE round IN (SELECT id FROM rounds);
    CREATE TEMP TABLE transfers AS SELECT * FROM ledger_transfer WHERE round IN (SELECT id FROM rounds)
"""
COPY = """
    INSERT INTO rounds_round ({rounds}) SELECT {moved_rounds} FROM generate_series({first}, {last}) n, rounds;
    INSERT INTO rounds_roundevent ({events}) SELECT {moved_events} FROM generate_series({first}, {last}) n, events;
    INSERT INTO ledger_transfer ({transfers}) SELECT {moved_transfers} FROM generate_series({first}, {last}) n,
        transfers
"""
EARLIER = "{} - n * interval '1 hour'"
MOVED = {
    "rounds": {
        "id": "pg_temp.moved(id, n)",
        "nonce": "nonce - n * 100000",
        "created_at": EARLIER,
        "settled_at": EARLIER,
    },
    "events": {"round": "pg_temp.moved(round, n)", "at": EARLIER},
    "transfers": {
        "id": "pg_temp.moved(id, n)",
        "round": "pg_temp.moved(round, n)",
        "seq": "seq - n * 100000",
        "created_at": EARLIER,
    },
}


def measure(system: System, tokens: list[str], options: Namespace) -> None:
    # Among twenty players, so that each one's own history grows large too.
    while RoundRow.objects.filter(player__in=[_player(token) for token in tokens[:20]]).count() < 4000:
        asyncio.run(load.play(system.port, tokens[:20], clients=10, seconds=6))
    Table.objects.update(is_open=False)
    system.wait_until_quiet()
    system.run("checkpoint")
    pages, headers, timings, copies = _pages(_player(tokens[0])), _headers(tokens[0]), [], 0
    with system.sql() as database:
        database.execute(PREPARE)
        for size in SIZES:
            needed = -(-(size - RoundRow.objects.count()) // 2000)
            _copy(database, copies + 1, copies := copies + needed)
            say(f"Timing {len(pages)} pages with {RoundRow.objects.count():,} rounds")
            timings.append({page: _seconds(system.port, page, headers) for page in pages})
    few, many = timings
    slowest, grown = max(pages, key=many.__getitem__), max(pages, key=lambda page: many[page] / few[page])
    for name, page in (("Slowest", slowest), ("Most slowed", grown)):
        say(f"{name}: {page}, {1000 * few[page]:.1f} ms and then {1000 * many[page]:.1f} ms")
    for page in (page for page in pages if many[page] > MOST_RATIO * few[page]):
        say(f"  {page}: {1000 * few[page]:.1f} ms and then {1000 * many[page]:.1f} ms")
    target("every page under a second", met=many[slowest] < 1)
    target("none over twice as slow with ten times the rounds", met=many[grown] <= MOST_RATIO * few[grown])


def _player(token: str) -> UUID | None:
    return player_of(token, timezone.now())


def _copy(database: psycopg.Connection[Any], first: int, last: int) -> None:
    parts = {}
    for name, changes in MOVED.items():
        columns = [column.name for column in database.execute(f"TABLE {name} LIMIT 0").description or ()]
        parts[name] = ", ".join(columns)
        parts[f"moved_{name}"] = ", ".join(changes.get(column, "{}").format(column) for column in columns)
    database.execute(COPY.format(first=first, last=last, **parts))
    database.execute("VACUUM ANALYZE")
    database.execute("CHECKPOINT")


def _pages(player_id: UUID | None) -> list[str]:
    now, version = timezone.now(), RulesVersion.objects.filter(game="golden-tiger").get()
    round_id = RoundRow.objects.filter(player=player_id).latest("id").id
    draft = drafts.save(draft_id=None, text=version.document, staff="benchmark", now=now)
    recording.record([Finding("drill", round_id, "So that there is a finding to open.")], now)
    rounds, transfers = "rounds/roundrow/", "ledger/transfer/"
    admin = [
        *("", "rounds/openround/", "players/player/", "players/player/?q=bench-1", f"players/player/{player_id}/"),
        *(
            rounds,
            f"{rounds}{round_id}/",
            f"{rounds}?player={player_id}",
            f"{rounds}?game=bingo",
            f"{rounds}?game=dragons-gold",
        ),
        *(f"{rounds}?state={state}" for state in ("open", "set-aside", "won", "lost")),
        *(f"{each}?q={term}" for each in (rounds, transfers) for term in (round_id, "bench-1", now.date())),
        *(
            transfers,
            f"{transfers}?wallet={player_id}",
            f"{transfers}?kind__exact=adjustment",
            f"{transfers}?kind__exact=payout",
        ),
        *("rules/game/", "rules/game/golden-tiger/", "rules/rulesversion/", f"rules/rulesversion/{version.id}/"),
        *("rules/draft/", f"rules/draft/{draft.id}/", "core/stafflogentry/", "players/housesettings/"),
        *(
            "tables/table/",
            "tables/table/money-wheel/",
            "tables/spin/",
            f"tables/spin/{Spin.objects.earliest('opened_at').pk}/",
        ),
        *(f"verification/{name}/" for name in ("auditrun", "checkpoint", "findingrow", "watch")),
        f"verification/findingrow/{FindingRow.objects.latest('id').id}/",
        f"verification/watch/{Watch.objects.get(game='bingo').id}/",
        *(f"verification/playerday/{name}/" for name in REPORTS),
    ]
    api = ["me", "wallet", "wallet/entries", "seeds/history", "checkpoints", f"rounds/{round_id}/receipt", "rounds"]
    api += [f"rounds?{query}" for query in ("open=true", "open=false", "game=bingo", "game=dragons-gold")]
    return [*(f"/admin/{page}" for page in admin), *(f"/api/v1/{page}" for page in api)]


def _headers(token: str) -> dict[str, str]:
    appoint(name="benchmark", role=Role.OPERATOR, by="benchmark", now=timezone.now())
    (browser := Client()).force_login(User.objects.get(username="benchmark"))
    cookie = browser.cookies[settings.SESSION_COOKIE_NAME]
    return {"Cookie": f"{cookie.key}={cookie.value}", "Authorization": f"Bearer {token}"}


def _seconds(port: int, page: str, headers: dict[str, str]) -> float:
    connection, times = HTTPConnection(LOOPBACK, port, timeout=60), []
    for _ in range(SAMPLES):
        started = time.perf_counter()
        connection.request("GET", page, headers=headers)
        (response := connection.getresponse()).read()
        if response.status != 200:
            raise SystemExit(f"{page} answered {response.status}.")
        times.append(time.perf_counter() - started)
    connection.close()
    return median(times)
