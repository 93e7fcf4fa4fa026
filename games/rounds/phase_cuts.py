"""Cutting short a live table's phase that would last longer than the table's timings allow.

That happens when staff correct a timing that was typed by mistake, and when a clock that ran fast is put right.
"""

from datetime import datetime, timedelta

from django.db import transaction

from casino.core.notifications import notify, table_channel
from games.rounds import store, updates
from games.rounds.events import RoundResumed
from games.rounds.live_bets import open_bets_on
from games.rounds.models import Actor
from games.tables.models import Phase, Spin, Table


def cut_overlong_phases(now: datetime, *, slack: timedelta = timedelta()) -> set[str]:
    """Make every phase end within its table's current length for it, and return the tables that were changed.

    A phase that is too long by no more than `slack` is left alone. So is the betting of a spin that has committed to
    a beacon, since its players have been told which beacon will decide it.
    """
    under_way = Spin.objects.filter(due_at__isnull=False).select_related("table")
    changed = {spin.table_id for spin in under_way if _is_overlong(spin, now, slack) and _cut(spin.pk, now, slack)}
    for table in Table.objects.filter(due_at__gt=now + slack):
        latest = now + timedelta(seconds=table.settled_seconds)
        if Table.objects.filter(pk=table.pk, due_at__gt=latest + slack).update(due_at=latest):
            changed.add(table.pk)
    notify(*map(table_channel, changed))
    return changed


def _latest_end(spin: Spin, now: datetime) -> datetime:
    if spin.phase == Phase.BETTING and spin.chain_id:
        return spin.ends_at
    return min(spin.ends_at, now + spin.table.length_of(spin.phase))


def _latest_choice(spin: Spin, now: datetime) -> datetime:
    """Return the time until which this spin's bets may wait for their players' choices."""
    if spin.choosing and spin.phase == Phase.SPINNING:
        return max(_latest_end(spin, now), now) + timedelta(seconds=spin.table.picking_seconds)
    return max(_latest_end(spin, now), now)


def _is_overlong(spin: Spin, now: datetime, slack: timedelta) -> bool:
    latest_end = _latest_end(spin, now)
    return (
        spin.ends_at > latest_end + slack
        or (spin.due_at is not None and spin.due_at > max(latest_end, now) + slack)
        or (spin.choosing and open_bets_on(spin.pk).filter(due_at__gt=_latest_choice(spin, now) + slack).exists())
    )


def _cut(commitment: str, now: datetime, slack: timedelta) -> bool:
    with transaction.atomic():
        spin = Spin.objects.select_related("table").select_for_update(no_key=True, of=["self"]).get(pk=commitment)
        if not (spin.due_at and _is_overlong(spin, now, slack)):
            return False
        spin.ends_at, choose_by = _latest_end(spin, now), _latest_choice(spin, now)
        spin.due_at = min(spin.due_at, max(spin.ends_at, now))
        spin.save(update_fields=["ends_at", "due_at"])
        promised_more = open_bets_on(spin.pk).filter(expires_at__gt=choose_by, failures=0)
        for round_id in promised_more.values_list("id", flat=True):
            if (summary := store.lock(round_id)) and not summary.settled_at:
                updates.announce([store.append(summary, RoundResumed(choose_by), Actor.WORKER, now)])
    return True
