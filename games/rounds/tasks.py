"""The Celery task that plays solo rounds, and the function that sends it."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from casino.celery import app
from casino.core import broker, clock
from casino.core.tasks import Task
from games.rounds import runner
from games.rounds.state import Summary

MOST_MESSAGES_MERGED = 20


def play_after_commit(rounds: Iterable[Summary]) -> None:
    """Send one task for these rounds once the transaction has committed. Live bets are left to their table."""
    if round_ids := [each.id.hex for each in rounds if each.table_spin is None]:
        shown = f"({len(round_ids)} rounds)"  # Celery would otherwise format every id, for its logs.
        transaction.on_commit(lambda: play_rounds.apply_async((round_ids,), argsrepr=shown), robust=True)


@app.task(base=Task)
def play_rounds(round_ids: list[str]) -> None:
    """Play those of these rounds that are still due.

    The rounds of the messages that are waiting behind this one are played with them, because a batch of twenty rounds
    costs the same round trips as a batch of one. So a worker that falls behind becomes more efficient.
    """
    waiting = broker.take_waiting("play", play_rounds.name, most=MOST_MESSAGES_MERGED)
    ids = [UUID(each) for listed, *_ in ([round_ids], *waiting) for each in listed]
    for start in range(0, len(ids), runner.BATCH_SIZE):
        runner.play_rounds(ids[start : start + runner.BATCH_SIZE], now=clock.now())
