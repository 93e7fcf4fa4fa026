"""Real rounds of bingo, played in this process in months gone by, and audited and signed as they would have been."""

import logging
import os
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from unittest.mock import patch
from uuid import UUID, uuid4

import psycopg
from django.conf import settings

from benchmarks.harness import crowd, load
from benchmarks.harness.system import SETTINGS, Folder, System
from benchmarks.history.old_months import back_at, begin_months_ago, month_start
from benchmarks.stand_ins.object_store import ObjectStore
from casino.core import clock, schema
from casino.runtime.embedded import shared
from games.rounds import runner
from games.rounds.bets import Bet
from games.rounds.operations import accept_bets
from games.tables.models import Table
from verification import continuous_audit
from verification.checkpoints import signer

BETS_AT_A_TIME = 100
AUDITED_AT_A_TIME = 1000  # about what the audit finds waiting at full load

_random = random.Random(0)


@contextmanager
def casino_since(system: System, months: int) -> Iterator[list[UUID]]:
    """Stop `up`, make the casino so many months old, and give it an archive in S3. Yield its players' ids."""
    Table.objects.update(is_open=False)
    logging.getLogger(runner.__name__).setLevel(logging.WARNING)  # or each round would print a line
    store = ObjectStore(system.data)
    with shared(system.data, (system.postgres, system.valkey)):  # This keeps the two servers running without `up`.
        system.stop()
        try:
            store.ensure_running()
            os.environ.update(store.environment())
            store.make_bucket()
            settings.ARCHIVE_URL = SETTINGS["CASINO_ARCHIVE_URL"] = os.environ["CASINO_ARCHIVE_URL"]
            schema.allow_archiving()
            with psycopg.connect(system.postgres.url(system.postgres.OWNER)) as owner:
                begin_months_ago(owner, months)
            with patch("django.utils.timezone.now", lambda: month_start(-months)):
                players = crowd.gather(crowd.PLAYERS)
            yield players
        finally:
            store.stop()
            del SETTINGS["CASINO_ARCHIVE_URL"]


def play(players: Sequence[UUID], rounds: int, moment: datetime) -> None:
    """Play so many rounds from this moment on, each by a random player at one of the benchmark's stakes."""
    with back_at(moment):
        for played in range(0, rounds, BETS_AT_A_TIME):
            bettors = _random.sample(players, min(BETS_AT_A_TIME, rounds - played))
            stakes = [{"stake": _random.choice(load.GAMES["bingo"])["stake"]} for _ in bettors]
            bets = [
                Bet(player_id=each, key=uuid4().hex, game="bingo", bet=bet)
                for each, bet in zip(bettors, stakes, strict=True)
            ]
            accept_bets(bets, clock.now())
            while runner.play_batch(now=clock.now()):
                pass
            if played % AUDITED_AT_A_TIME == 0:
                _audit()
        _audit()
        list(signer.sign_all(clock.now()))


def bytes_by_table(folder: Folder) -> dict[str, int]:
    """Vacuum, and return each table's size on disk, with its partitions and indexes."""
    folder.vacuum()
    sizes = """
        SELECT coalesce(pg_partition_root(oid), oid)::regclass::text, sum(pg_total_relation_size(oid))::bigint
        FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace GROUP BY 1
    """
    with folder.sql() as database:
        return dict(database.execute(sizes).fetchall())


def _audit() -> None:
    while continuous_audit.audit_batch(clock.now()):
        pass
