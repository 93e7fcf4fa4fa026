"""How tasks are sent, and what happens when they fail."""

import time
from unittest.mock import Mock

import pytest
from celery.beat import Scheduler
from celery.schedules import crontab
from django.db import OperationalError, connection

from casino.celery import app
from casino.core import broker, clock, heartbeat, redis
from casino.core.tasks import Job, run_unit_of_work
from casino.runtime.worker import AuditSweep
from games.rules import calculations
from tests.support.workers import waiting
from verification import tasks

pytestmark = pytest.mark.usefixtures("casino")

SCHEDULED = sorted(entry["task"] for entry in app.conf.beat_schedule.values())


def beat_three_times():
    scheduler = Scheduler(app)
    for entry in [*scheduler.schedule.values()] * 3:
        scheduler.apply_entry(entry)
    return sorted(name for name, _ in waiting("audit"))


def test_beat_piles_up_no_messages_while_the_workers_are_away():
    assert beat_three_times() == SCHEDULED
    assert heartbeat.alive(("beat",)) == {"beat": 1}


def test_beat_would_pile_up_messages_if_it_did_not_look_at_the_queue(monkeypatch):
    monkeypatch.setattr(Job, "is_redundant", lambda *_: False)
    assert beat_three_times() == sorted(SCHEDULED * 3)


def test_jobs_with_different_subjects_each_get_a_message():
    for key in ("one", "two", "one"):
        tasks.calculate.delay(key)
    assert waiting("audit") == [(tasks.calculate.name, ["one"]), (tasks.calculate.name, ["two"])]


def test_every_scheduled_task_runs_on_a_new_casino(caplog):
    for name in SCHEDULED:
        app.tasks[name]()
    assert caplog.records == []


def test_a_job_with_more_to_do_is_sent_again(monkeypatch):
    monkeypatch.setattr(tasks.signer, "keep_up", Mock(side_effect=[False, True]))
    assert (tasks.sign_checkpoint(), waiting("audit")) == (False, [])
    assert (tasks.sign_checkpoint(), waiting("audit")) == (True, [(tasks.sign_checkpoint.name, [])])


def test_a_failing_job_rests_is_logged_and_holds_up_no_other(monkeypatch, caplog):
    monkeypatch.setattr(tasks.signer, "keep_up", failing := Mock(side_effect=ValueError("no such day")))
    monkeypatch.setattr(tasks.alerts, "send", other := Mock())
    for _ in range(2):
        tasks.sign_checkpoint(), tasks.send_alerts()
    [line] = caplog.records
    assert (failing.call_count, other.call_count, connection.connection) == (1, 2, None)
    assert (line.getMessage(), "ValueError: no such day" in caplog.text) == (
        f"{tasks.sign_checkpoint.name} failed",
        True,
    )


def test_a_task_goes_by_the_databases_clock_from_its_first_line(monkeypatch):
    right = clock.timestamp()
    monkeypatch.setattr(clock, "_setting", clock._Setting(clock._setting.offset_seconds + 86400))
    monkeypatch.setattr(tasks.caps, "judge", judge := Mock())
    tasks.judge_caps()
    assert abs(judge.call_args.args[0].timestamp() - right) < 3600


def test_work_is_skipped_with_no_error_raised_while_the_databases_clock_cannot_be_read(monkeypatch, caplog):
    """An error that escaped would end the thread of a worker's sweep for good."""
    monkeypatch.setattr(clock, "is_stale", lambda: True)
    monkeypatch.setattr("casino.core.tasks.read_clock", Mock(side_effect=[OperationalError(), None]))
    work = Mock(return_value=0.25)
    assert (run_unit_of_work("The sweep", work), work.call_count) == (None, 0)
    assert "The sweep is held up" in caplog.text
    assert run_unit_of_work("The sweep", work) == 0.25


@pytest.mark.parametrize(("hung_after_seconds", "heard"), [(-1, 0), (3600, 1)])
def test_a_worker_sends_no_heartbeat_while_a_task_hangs(monkeypatch, settings, tmp_path, hung_after_seconds, heard):
    def sweep_once():
        run_unit_of_work("The sweep", Mock(), "audit")

    settings.HEARTBEAT_FILE = str(file := tmp_path / "heartbeat")
    monkeypatch.setattr(heartbeat, "HUNG_AFTER_SECONDS", hung_after_seconds)
    monkeypatch.setattr(tasks.alerts, "send", sweep_once)  # The sweep makes a pass while the task is still running.
    tasks.send_alerts()
    assert (heartbeat.alive(("audit",)), file.exists()) == ({"audit": heard}, bool(heard))
    sweep_once()
    assert (heartbeat.alive(("audit",)), file.exists()) == ({"audit": 1}, True)


def test_a_long_calculation_does_not_stop_the_heartbeats(monkeypatch):
    monkeypatch.setattr(heartbeat, "HUNG_AFTER_SECONDS", -1)
    monkeypatch.setattr(calculations, "calculate", lambda _key: heartbeat.beat("audit"))
    calculations.start("key")
    with calculations._running:
        assert heartbeat.alive(("audit",)) == {"audit": 1}


def test_the_sweep_sends_the_periodic_tasks_at_start_and_then_only_if_beat_is_silent():
    def sent_when_all_are_due():
        redis.client().delete("audit")
        sweep._due_at = dict.fromkeys(sweep._due_at, 0)
        sweep()
        return sorted(name for name, _ in waiting("audit"))

    sweep = AuditSweep()
    heartbeat.beat("beat")
    assert (sent_when_all_are_due(), sent_when_all_are_due()) == (SCHEDULED, [])
    redis.client().delete(heartbeat.KEY)
    assert sent_when_all_are_due() == SCHEDULED


def test_the_sweep_runs_the_periodic_tasks_itself_while_redis_is_away(monkeypatch):
    monkeypatch.setattr(redis, "is_away", lambda: True)
    monkeypatch.setattr(tasks.alerts, "send", send := Mock())
    AuditSweep()()
    assert (send.call_count, waiting("audit")) == (1, [])


def test_the_sweep_follows_a_crontab_too(monkeypatch):
    entry = {"task": tasks.send_alerts.name, "schedule": crontab(minute=0, hour=(clock.now().hour + 2) % 24)}
    monkeypatch.setitem(app.conf, "beat_schedule", {"alerts": entry})
    (sweep := AuditSweep())()
    assert waiting("audit") == [(tasks.send_alerts.name, [])]
    assert 3500 < sweep._due_at[0] - time.monotonic() <= 7200


def test_merging_messages_leaves_those_of_other_tasks_in_the_queue():
    tasks.calculate.delay("one"), redis.client().lpush("audit", b"nonsense"), tasks.calculate.delay("two")
    assert broker.take_waiting("audit", tasks.calculate.name, most=5) == [["one"]]
    assert waiting("audit") == [("", []), (tasks.calculate.name, ["two"])]
