"""What support can do for a round. Neither action draws, pays or chooses: that stays with the workers.

They need nothing of the round but its row, since a round in trouble may not even fold.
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
from games.sdk.events import Event

ACTIONS = RESUMED, FINISHED = "Resumed a round", "Finished a round for the player"  # in the staff log


def resume(*, round_id: UUID, staff: str, reason: str, now: datetime) -> Summary | None:
    """Hand a stalled round back to the workers, or renew a waiting one's expiry. None if it has settled."""
    with transaction.atomic():
        summary = store.lock(round_id)
        if summary is None or summary.settled_at:
            return None
        renews = summary.player_has_time(now) and not summary.table_spin  # a table's deadline is everyone's
        event = RoundResumed(now + settings.BONUS_EXPIRY if renews else None)
        return _intervene(summary, event, RESUMED, staff, reason, now)


def finish(*, round_id: UUID, staff: str, reason: str, now: datetime) -> Summary | None:
    """Have the rest played, with the engine's default actions, and paid. None if that is done or already under way."""
    with transaction.atomic():
        summary = store.lock(round_id)
        if summary is None or summary.settled_at or summary.finisher:
            return None
        if summary.table_spin:
            raise WrongState(f"Round {summary.id} is a live bet. It is finished by its table.")
        return _intervene(summary, FinishOrdered(), FINISHED, staff, reason, now)


def _intervene(summary: Summary, event: Event, action: str, staff: str, reason: str, now: datetime) -> Summary:
    # Players read the events, so the name and the reason go only into the staff log.
    try:
        changed = store.append(summary, event, Actor.SUPPORT, now)
    except IntegrityError:
        raise WrongState(f"The row of round {summary.id} disagrees with its events. Run `casino rebuild`.") from None
    staff_log.record(staff=staff, action=action, subject=summary.id, reason=reason, now=now)
    updates.announce([changed], wake_workers=True)
    return changed
