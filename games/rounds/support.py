"""Support's two actions on a round: resume and finish. Neither draws, pays or chooses, which only workers do.

Both use only the round's summary, because the events of a round in trouble may be unreadable.
"""

from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction

from casino.core import staff_log
from casino.core.refusals import WrongState
from games.rounds import store, updates
from games.rounds.events import FinishOrdered, RoundResumed
from games.rounds.models import Actor
from games.rounds.state import Summary
from games.rounds.tasks import play_after_commit
from games.sdk.events import Event

ACTIONS = RESUMED, FINISHED = "Resumed a round", "Finished a round for the player"  # as the staff log names them


def resume(*, round_id: UUID, staff: str, reason: str, now: datetime) -> Summary | None:
    """Hand a stalled round back to the workers, or extend a waiting round's expiry. Return None if it has settled."""
    with transaction.atomic():
        summary = store.lock(round_id)
        if summary is None or summary.settled_at:
            return None
        renews = summary.player_has_time(now) and not summary.table_spin  # a table has one deadline for all
        event = RoundResumed(now + settings.BONUS_EXPIRY if renews else None)
        return _intervene(summary, event, RESUMED, staff, reason, now)


def finish(*, round_id: UUID, staff: str, reason: str, now: datetime) -> Summary | None:
    """Order a round to be finished with its engine's default actions. Return None if it is settled or so ordered."""
    with transaction.atomic():
        summary = store.lock(round_id)
        if summary is None or summary.settled_at or summary.finisher:
            return None
        if summary.table_spin:
            raise WrongState(f"Round {summary.id} is a live bet. It is finished by its table.")
        return _intervene(summary, FinishOrdered(), FINISHED, staff, reason, now)


def _intervene(summary: Summary, event: Event, action: str, staff: str, reason: str, now: datetime) -> Summary:
    """Append support's event. Players can read events, so the staff's name and reason go only into the staff log."""
    try:
        changed = store.append(summary, event, Actor.SUPPORT, now)
    except IntegrityError:
        raise WrongState(f"The row of round {summary.id} disagrees with its events. Run `casino rebuild`.") from None
    staff_log.record(staff=staff, action=action, subject=summary.id, reason=reason, now=now)
    play_after_commit([changed])
    updates.announce([changed])
    return changed
