"""Bonuses stopped at every step, then a killed worker or a restart of everything."""

from datetime import timedelta

import psycopg
import pytest

from casino.core.database import close_pool
from games.rounds.models import RoundRow
from tests.support.play import command, play_all
from tests.support.processes import eventually, kill_all
from tests.support.slots import GAME, Bonus, shipped_document
from tests.support.tampering import all_events

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("casino")]

CHOICE = 1
MOST_SPINS = max(shipped_document(GAME)["free_spins"]["cases"])
STEPS = [lambda bonus: bonus.pick(CHOICE), *(lambda bonus, n=n: bonus.spins(n + 1) for n in range(MOST_SPINS))]


def bonuses_at_every_step():
    """For the base spin, the pick and each free spin up to the one that pays: one just after it, one in its midst."""

    def after(steps):
        bonus = Bonus()
        while len(bonus.outcome(CHOICE)["bonus"]["spins"]) < steps:  # one that is long enough to be open still
            bonus.pick(CHOICE), bonus.spins(100), play_all()
            bonus = Bonus()
        for step in STEPS[:steps]:
            step(bonus)
        play_all()
        return bonus

    waiting = [after(steps) for steps in range(len(STEPS))]
    under_way = [after(steps) for steps in range(len(STEPS))]
    for bonus, step in zip(under_way, STEPS, strict=True):
        assert step(bonus).status == 202
    return waiting, [*under_way, Bonus(play=False)]


def finish_and_check(bonuses, url):
    eventually(lambda: not RoundRow.objects.filter(status="pending").exists())
    for bonus in bonuses:
        bonus.player.server = url
        assert bonus.pick(CHOICE, wait=10).status == bonus.spins(100, wait=10).status == 200
        bonus.assert_paid_once(CHOICE)
    assert command("audit")[0] == command("rebuild", "--check")[0] == 0


@pytest.mark.parametrize("victims", ["the worker", "everything"])
def test_a_bonus_goes_on_from_any_step_to_the_same_end(processes, postgres, valkey, superuser, victims):
    waiting, under_way = bonuses_at_every_step()
    rooms, events = [bonus.player.get("me")["open_rounds"] for bonus in waiting], len(all_events())
    processes.web(), processes.start("beat")
    blocker = psycopg.connect(postgres.url(postgres.SUPERUSER))
    blocker.execute("LOCK ledger_transfer IN SHARE MODE")  # the worker appends its events, then waits here to pay
    worker = processes.worker()
    eventually(lambda: superuser("SELECT FROM pg_locks WHERE locktype <> 'advisory' AND NOT granted"))
    worker.kill()
    if victims == "everything":
        close_pool()
        kill_all([*processes.all(), valkey.process(), postgres.process(), *postgres.process().children()])
        eventually(lambda: not (postgres.process() or valkey.process()))
        postgres.ensure_running(), valkey.ensure_running()
    blocker.close()

    assert len(all_events()) == events
    processes.worker(), processes.start("beat")
    url = processes.web()
    assert [bonus.player.get("me")["open_rounds"] for bonus in waiting] == rooms
    finish_and_check([*waiting, *under_way], url)


def test_a_workers_poll_pays_a_bonus_that_has_expired(processes, settings):
    settings.BONUS_EXPIRY = timedelta(seconds=5)
    bonus = Bonus()
    processes.worker(), processes.start("beat")
    eventually(lambda: bonus.round["finished_by"] == "expiry")
    bonus.assert_paid_once(0)
