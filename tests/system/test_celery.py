"""Celery's own commands, as its documentation gives them, with real processes."""

import json
import os
import sys

import psycopg
import pytest

from casino.celery import app
from casino.core import heartbeat, redis
from games.rounds.models import RoundRow
from games.tables.models import Spin
from tests.support.api import new_player
from tests.support.brands import Operator
from tests.support.endpoint import Receiver
from tests.support.processes import eventually, run
from tests.support.workers import waiting
from verification.models import Checkpoint

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("casino")]

CELERY = (sys.executable, "-m", "celery", "-A", "casino.celery")


def inspect(question):
    [answer] = json.loads(run("inspect", question, "--json", "--timeout=3", program=CELERY).stdout).values()
    return answer


def test_a_plain_worker_does_all_the_work_and_can_be_inspected(processes, postgres, superuser):
    worker = processes.start("worker", "--concurrency=2", "--loglevel=INFO", program=CELERY)
    eventually(lambda: " ready." in worker.output)
    assert "(prefork)" in worker.output
    with Receiver() as receiver:
        assert Operator.of("acme", webhook={"url": receiver.url}).player().bet(wait=10).status == 201
        eventually(lambda: any(item["type"] == "round.settled" for item in receiver.taken))
    eventually(lambda: Checkpoint.objects.exists() and Spin.objects.exists())
    eventually(lambda: "play_rounds" in worker.output and "deliver" in worker.output)
    assert heartbeat.alive(("play", "audit", "outbox")) == {"play": 1, "audit": 1, "outbox": 1}

    assert inspect("ping") == {"ok": "pong"}
    assert {"games.rounds.tasks.play_rounds", "verification.tasks.sign_checkpoint"} < set(inspect("registered"))
    with psycopg.connect(postgres.url(postgres.SUPERUSER)) as blocker:
        blocker.execute("LOCK verification_alert")
        app.send_task("verification.tasks.send_alerts")
        eventually(lambda: "send_alerts" in str(app.control.inspect(timeout=0.3).active()))

    for child in worker.children():
        child.kill()
    player = new_player()
    eventually(lambda: heartbeat.alive(("play",), 3600) == {"play": 2})  # The new first child runs the loops.
    assert player.bet(wait=10).status == 201
    worker.terminate()
    assert worker.wait(30) == 0


def test_a_plain_worker_makes_the_safety_checks():
    new_player()
    refused = run("worker", program=CELERY, env=os.environ | {"CASINO_SEED_KEYS": "x" * 32}, timeout=120)
    assert (refused.returncode, "encrypted with another key" in refused.stderr) == (2, True)


def test_a_plain_beat_sends_the_schedule_and_keeps_no_file(processes):
    beat = processes.start("beat", program=CELERY)
    eventually(lambda: ("verification.tasks.record_incidents", []) in waiting("audit"))
    names = [name for name, _ in waiting("audit")]
    assert (names.count("verification.tasks.audit_new_rows"), heartbeat.alive(("beat",))) == (1, {"beat": 1})
    assert not list(beat.log.parent.glob("celerybeat*"))


def test_our_own_worker_answers_inspect_as_a_redis_user_who_has_only_our_channels(processes, monkeypatch):
    options = redis.client().get_connection_kwargs()
    redis.client().execute_command("ACL", "SETUSER", "ours", "on", ">secret", "~*", "&casino:*", "+@all")
    monkeypatch.setenv("REDIS_URL", f"redis://ours:secret@{options['host']}:{options['port']}/0")
    worker = processes.worker()
    eventually(lambda: b"casino:0:control.pidbox" in redis.client().pubsub_channels())
    new_player().bet()
    eventually(lambda: RoundRow.objects.get().status == "settled")
    assert (inspect("active"), worker.output) == ([], "")
