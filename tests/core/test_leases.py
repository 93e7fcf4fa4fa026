from datetime import timedelta

import psycopg
import pytest

from casino.core import clock, leases
from games.rules.models import Calculation

MINUTE = timedelta(minutes=1)


@pytest.fixture
def rows(casino):
    Calculation.objects.create(key="work", request="", asked_at=clock.now())
    return Calculation.objects.filter(key="work")


def test_a_row_has_one_holder_until_its_lease_runs_out_or_is_released(rows):
    def is_taken_after(minutes):
        return leases.take(rows, now + (minutes + 1) * MINUTE, now + minutes * MINUTE) is not None

    now = clock.now()
    assert [is_taken_after(0), is_taken_after(0.5), is_taken_after(1)] == [True, False, True]
    assert leases.extend(rows, now + 5 * MINUTE)
    assert not is_taken_after(4)
    leases.release(rows)
    assert is_taken_after(4)


@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_row_that_another_worker_is_just_leasing_is_not_taken_too(rows, postgres, monkeypatch, is_guarded):
    def save_after_the_other(row, **options):
        other.commit()
        save(row, **options)

    save, now = Calculation.save, clock.now()
    monkeypatch.setattr(Calculation, "save", save_after_the_other)
    if not is_guarded:
        monkeypatch.setattr("django.db.models.QuerySet.select_for_update", lambda unlocked, **_: unlocked)
    with psycopg.connect(postgres.url(postgres.APPLICATION)) as other:
        other.execute("UPDATE rules_calculation SET leased_until = %s WHERE key = 'work'", [now + MINUTE])
        assert (leases.take(rows, now + MINUTE, now) is None) == is_guarded
