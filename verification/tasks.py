"""The tasks of the audit workers. `casino.celery` has their schedule.

Each does one slice of its work, and returns True if there is more, so that nothing long keeps the others waiting.
"""

import psutil

from casino.celery import app
from casino.core import clock, partitions
from casino.core.tasks import rest, send_or_run
from games.rounds import seed_retirement, seed_rotation
from games.rounds.traffic import is_play_heavy
from games.rules import calculations, stored_simulations
from verification import (
    alerts,
    audit,
    backfill,
    calendars,
    caps,
    continuous_audit,
    debts,
    incidents,
    overdue,
    rounds,
    spins,
)
from verification.archiving import months, status
from verification.checkpoints import signer
from verification.clock_recovery import recover_background_work

BUSY_CPU_PERCENT = 75
REST_SECONDS = 5


@app.task
def audit_new_rows() -> bool:
    """Audit the rounds, transfers and reveals that have been committed since the last time."""
    return continuous_audit.audit_batch(clock.now()) >= continuous_audit.BATCH_SIZE


@app.task
def send_long_jobs() -> bool:
    """Send a task for each kind of long work that is waiting: a price, a full audit and a simulation."""
    if key := calculations.next_waiting(clock.now()):
        send_or_run(calculate, key)
    has_more_to_audit = audit.is_under_way() and send_or_run(check_audit_slice)
    rules_hash = stored_simulations.next_unfinished()
    has_more_to_simulate = rules_hash is not None and send_or_run(simulate, rules_hash)
    return has_more_to_audit or has_more_to_simulate


@app.task
def calculate(key: str) -> None:
    """Start pricing or tuning a draft, in a child process."""
    calculations.start(key)


@app.task
def check_audit_slice() -> bool:
    """Check the next slice of the full audit that is under way."""
    return audit.carry_on(clock.now()) and not _yields_to_play(check_audit_slice.name)


@app.task
def simulate(rules_hash: str) -> bool:
    """Simulate a slice of these rules' rounds, and go on unless other rules have been asked for since."""
    was_simulated = stored_simulations.simulate_slice(rules_hash)
    return was_simulated and not _yields_to_play(simulate.name) and stored_simulations.next_unfinished() == rules_hash


def _yields_to_play(job_name: str) -> bool:
    """Return whether play is so heavy that a long job must wait until `send_long_jobs` sends it again.

    If this host's cores are full too, the job also rests for some seconds.
    """
    is_heavy, cpu_percent = is_play_heavy(clock.now()), psutil.cpu_percent()  # since the previous slice
    if is_heavy and cpu_percent >= BUSY_CPU_PERCENT:
        rest(job_name, REST_SECONDS)
    return is_heavy


@app.task
def start_full_audit() -> None:
    """Start a full audit if the last one finished long enough ago."""
    audit.start_if_due(clock.now())


@app.task
def sign_checkpoint() -> bool:
    """Sign a checkpoint if one is due, or else follow those that other hosts have signed."""
    return signer.keep_up(clock.now())


@app.task
def add_missing_totals() -> bool:
    """Add totals to the bundles that an earlier release made without them."""
    return backfill.add_missing_totals(clock.now())


@app.task
def follow_time_zones() -> bool:
    """Count a brand's history again by its own days, after it has changed its time zone."""
    return calendars.catch_up() and not _yields_to_play(follow_time_zones.name)


@app.task
def judge_caps() -> None:
    """Check each finished simulation against its rules' price."""
    caps.judge(clock.now())


@app.task
def record_incidents() -> bool:
    """Turn the incidents that other processes have reported into findings."""
    return incidents.record_incidents(clock.now())


@app.task
def report_overdue_audit() -> None:
    """Alert staff if a full audit has run for too long."""
    overdue.alert_if_unfinished(clock.now())


@app.task
def report_late_beacons() -> None:
    """Raise a finding for each live spin that has waited too long for its beacon."""
    spins.report_late_beacons(clock.now())


@app.task
def report_held_up_debts() -> bool:
    """Tell staff of wallets and webhooks that have stopped, and of calls that need a person."""
    return debts.report_held_up(clock.now())


@app.task
def report_missing_engines() -> None:
    """Raise a finding for each enabled game whose engine is not installed."""
    rounds.report_missing_engines(clock.now())


@app.task
def send_alerts() -> None:
    """Email the alerts that are waiting."""
    alerts.send()


@app.task
def reveal_retired_seeds() -> bool:
    """Reveal the retired seeds whose last round has finished."""
    return seed_retirement.reveal_finished(clock.now())


@app.task
def rotate_stale_seeds() -> bool:
    """Rotate the seeds that have been hidden for too long."""
    return seed_rotation.rotate_stale(clock.now())


@app.task
def recover_from_fast_clock() -> None:
    """If the clock has been put back, bring forward the background work that it had scheduled."""
    recover_background_work(clock.now())


@app.task
def archive_old_months() -> bool:
    """Take the next step in moving a month that has left the hot window to the archive."""
    if not months.next_to_archive(clock.now()):
        return False
    from verification.archiving import archiver  # which loads pyarrow

    return archiver.carry_on(clock.now()) and not _yields_to_play(archive_old_months.name)


@app.task
def measure_database() -> None:
    """Note the database's size, from which the admin works out its growth."""
    status.note_size(clock.now())


@app.task
def make_partitions() -> None:
    """Make the partitions of the coming months."""
    partitions.make_ahead()
