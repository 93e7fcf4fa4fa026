"""Retiring seeds from a command, with progress on the terminal."""

from django.core.management.base import OutputWrapper

from casino.core import clock
from casino.core.terminal import progress_bar
from games.rounds import lost_safeguards, seed_retirement
from games.seeds import restores
from games.seeds.models import KnownDatabase, RetiredPair
from verification.checkpoints import anchor
from verification.models import Checkpoint


def retire_seeds_if_restored(output: OutputWrapper) -> None:
    """Examine the database, and retire its seeds if it may have lost commits.

    A database from before version 0.2.0 has no commit counters. The only evidence against it is an anchor that is ahead
    of its checkpoints.
    """
    has_no_counters = not KnownDatabase.objects.exists()
    restores.examine(settle_doubt=True)
    latest = Checkpoint.objects.order_by("number").last()
    if has_no_counters and latest and anchor.read().number > latest.number:
        cause = "The database lacks checkpoints that were signed, so it has been restored from a backup."
        restores.begin_retirement(started_by=restores.AUTOMATIC, cause=cause, restored_to=latest.signed_at)
    finish_retirement(output)
    lost_safeguards.apply_if_due(clock.now())


def finish_retirement(output: OutputWrapper) -> None:
    """Carry any unfinished retirement to its end, and say what it did."""
    with progress_bar("Retiring seeds") as progress:
        retirement = seed_retirement.finish(progress)
    if retirement:
        players, hidden = retirement.players, RetiredPair.objects.count()
        summary = f"Players with new seeds: {players:,}. Old seeds hidden until a round ends: {hidden:,}."
        output.write(f"{retirement.cause} {summary}".lstrip())
