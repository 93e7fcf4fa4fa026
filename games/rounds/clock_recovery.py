"""Getting play going again after the clock has run fast and been put right.

Whatever was scheduled meanwhile would otherwise wait until the true time caught up with it.
"""

from contextlib import suppress
from datetime import datetime

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q

from casino.core import clock, incidents
from games.rounds import store, updates
from games.rounds.events import RoundResumed
from games.rounds.models import SOLO, Actor, Commit, OpenRound, Status
from games.rounds.phase_cuts import cut_overlong_phases

AT_A_TIME = 1000


def recover_play(now: datetime) -> None:
    """Bring forward the tables and the rounds that were scheduled by a fast clock, and report that there were any."""
    tables, rounds = cut_overlong_phases(now, slack=clock.JUMP), _resume_misdated_rounds(now)
    if tables or rounds:
        detail = f"On {now:%Y-%m-%d}, tables or rounds were found to be waiting for a time that is too far ahead."
        incidents.report(incidents.CLOCK_WRONG, f"{detail} A clock had run fast. They have been brought forward.", now)


def _resume_misdated_rounds(now: datetime) -> int:
    """Make due now each round that needs a worker and whose last event is dated in the future. Return their number."""
    future = now + clock.JUMP
    last_event = Commit.objects.filter(round=OuterRef("id"), head=OuterRef("head"), at__gt=future)
    needs_a_worker = Q(status__in=[Status.PENDING, Status.AWAITING_TABLE]) | Q(failures__gt=0) | Q(due_tick__gte=0)
    misdated = OpenRound.objects.filter(needs_a_worker, Exists(last_event), due_at__gt=future)
    ids = misdated.values_list("id", flat=True)
    round_ids = [*ids.filter(SOLO)[:AT_A_TIME], *ids.filter(~SOLO)[:AT_A_TIME]]  # Each kind has its own index.
    for round_id in round_ids:
        with suppress(IntegrityError), transaction.atomic():  # The audit names a row that disagrees with its events.
            if (summary := store.lock(round_id)) and summary.due_at and summary.due_at > future:
                updates.announce([store.append(summary, RoundResumed(None), Actor.WORKER, now)])
    return len(round_ids)
