"""Real web, worker and beat processes, while things are killed, paused and flushed."""

import sys
import time
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import psycopg
import pytest

from casino.core import redis, subscriptions
from casino.core.database import close_pool
from games.rounds.models import RoundRow
from games.rounds.tasks import play_rounds
from tests.support.api import Caller, new_player
from tests.support.play import at_once, command, play_all
from tests.support.processes import eventually
from tests.support.tables import LiveTable
from tests.support.tampering import all_events

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("casino")]

# A worker whose sweep never finds a round, so that only a message can bring one.
NO_SWEEP = """
import django; django.setup()
from games.rounds import sweep
sweep.DueRounds.count = lambda *_, **__: 0
from casino.celery import app
app.worker_main(["worker", "--queues=play", "--pool=solo", "--without-gossip", "--without-mingle"])
"""


def assert_each_settles_once(players, bets_each):
    eventually(lambda: not RoundRow.objects.filter(settled_at=None).exists())
    for player in players:
        rounds = player.everything("rounds")
        assert len(rounds) == bets_each
        assert player.balance == 10_000 + sum(round_["payout"] - round_["stake"] for round_ in rounds)
    assert len(all_events("RoundSettled")) == len(players) * bets_each
    assert not all_events("RoundSetAside")
    assert command("audit")[0] == command("rebuild", "--check")[0] == 0


@contextmanager
def worker_stopped_at(table, processes, postgres, superuser):
    with psycopg.connect(postgres.url(postgres.SUPERUSER)) as blocker:
        blocker.execute(f"LOCK {table} IN EXCLUSIVE MODE")
        worker = processes.worker()
        eventually(lambda: superuser(f"SELECT FROM pg_locks WHERE relation = '{table}'::regclass AND NOT granted"))
        yield worker


# At the first it has drawn and written nothing. At the second it has appended its events, but not yet paid.
@pytest.mark.parametrize("table", ["ledger_wallet", "ledger_transfer"])
def test_a_worker_killed_in_the_middle_of_a_batch_loses_nothing(processes, postgres, superuser, table):
    players = [new_player() for _ in range(40)]
    for player in players:
        player.bet()
    with worker_stopped_at(table, processes, postgres, superuser) as worker:
        worker.kill()
        worker.wait()
    assert RoundRow.objects.filter(status="pending").count() == len(all_events()) == 40
    processes.worker()
    assert_each_settles_once(players, 1)


def test_a_worker_frozen_in_the_middle_of_a_batch_loses_its_locks(processes, postgres, superuser):
    player = new_player()
    player.bet()
    with worker_stopped_at("ledger_wallet", processes, postgres, superuser) as frozen:
        frozen.suspend()
    try:
        assert RoundRow.objects.get().status == "pending"
        processes.worker(), processes.start("beat")
        assert_each_settles_once([player], 1)
    finally:
        frozen.resume()


def test_doubled_messages_to_two_workers_pay_once(processes):
    processes.worker(), processes.worker()
    players = [new_player() for _ in range(20)]
    for player in players:
        round_id = player.bet()["id"]
        for _ in range(5):
            assert play_rounds.delay([round_id])
    assert_each_settles_once(players, 1)


@contextmanager
def stopped(valkey):
    valkey.process().kill()
    try:
        yield
    finally:
        valkey.stop()
        valkey.ensure_running()


@contextmanager
def paused(valkey):
    valkey.process().suspend()
    try:
        yield
        time.sleep(6)  # past every client's timeout
    finally:
        valkey.process().resume()


@pytest.mark.parametrize("fault", [stopped, paused])
def test_bets_stand_and_no_request_hangs_while_redis_is_away(processes, valkey, fault):
    worker, beat, url = processes.worker(), processes.start("beat"), processes.web()
    players = [new_player(server=url) for _ in range(8)]
    assert {player.bet(wait=10).status for player in players} == {201}
    with fault(valkey):
        started = time.monotonic()
        answers = at_once(*(partial(player.bet, wait=1) for player in players))
        # A guard against hanging, not a measure of speed: a default Celery publish blocks for good here.
        assert time.monotonic() - started < 3
        assert {answer.status for answer in answers} <= {201, 202}
        assert (Caller(server=url).get("/healthz").status, Caller(server=url).get("/readyz").status) == (200, 503)
    assert_each_settles_once(players, 2)
    assert {player.bet(wait=10).status for player in players} == {201}
    assert (worker.poll(), beat.poll()) == (None, None)


def test_notifications_return_after_redis_is_killed_and_then_paused(valkey):
    table = LiveTable()
    assert table.shown["phase"] == "betting"
    eventually(lambda: subscriptions._subscriber.is_connected)
    with stopped(valkey):
        eventually(lambda: not subscriptions._subscriber.is_connected)
    with paused(valkey):
        pass
    eventually(lambda: subscriptions._subscriber.is_connected, seconds=20)
    assert table.end_phase()["phase"] == "spinning"


def test_a_lost_message_is_made_up_for_by_the_sweep(processes):
    processes.worker()
    players = [new_player() for _ in range(5)]
    with patch.object(play_rounds, "apply_async"):
        for player in players:
            player.bet()
    assert_each_settles_once(players, 1)


def test_without_the_sweep_a_round_is_played_only_if_its_message_arrives(processes):
    processes.start(program=[sys.executable, "-c", NO_SWEEP])
    with patch.object(play_rounds, "apply_async"):
        lost = new_player().bet()["id"]
    sent = new_player().bet()["id"]
    eventually(lambda: RoundRow.objects.get(id=sent).status == "settled")
    assert RoundRow.objects.get(id=lost).status == "pending"


def test_play_goes_on_while_redis_is_flushed_again_and_again(processes):
    processes.worker(), processes.start("beat")
    players = [new_player(server=url) for url in [processes.web()] for _ in range(4)]

    def flush():
        for _ in range(100):
            redis.client().flushall()
            time.sleep(0.01)

    *statuses, _ = at_once(*(lambda p=p: {p.bet(10, wait=10).status for _ in range(25)} for p in players), flush)
    assert statuses == [{201}] * 4
    assert_each_settles_once(players, 25)


def test_web_and_worker_recover_from_a_database_restart(processes, postgres):
    processes.worker(), processes.start("beat")
    player = new_player(server=processes.web())
    assert player.bet(wait=10).status == 201
    close_pool()
    postgres.stop()
    try:
        refused = player.bet(key="again")
        assert (refused["code"] in ("busy", "unavailable"), refused.headers["Retry-After"]) == (True, "1")
    finally:
        postgres.ensure_running()
    eventually(lambda: player.bet(key="again", wait=10).status == 201)
    assert_each_settles_once([player], 2)


def test_waiting_requests_hold_no_thread(processes):
    url = processes.web(CASINO_WEB_THREADS="4")
    players = [new_player(server=url) for _ in range(12)]

    def play_once_all_are_waiting():
        eventually(lambda: RoundRow.objects.count() == 12)
        return Caller(server=url).get("games").status, play_all()

    *answers, (other, _) = at_once(*(partial(each.bet, wait=10) for each in players), play_once_all_are_waiting)
    assert ([answer.status for answer in answers], other) == ([201] * 12, 200)
