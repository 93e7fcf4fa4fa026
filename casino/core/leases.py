"""Leases, for work that takes too long to hold a row's lock: an audit's slice, a calculation, a batch of deliveries.

A worker marks a row as its own until some time, commits, and then works with no lock or connection held. If it dies,
another worker takes the row when that time has passed. A slow worker can outlast its lease, so leased work must be
safe to do twice.
"""

from datetime import datetime
from typing import TypeVar

from django.db import models, transaction
from django.db.models import Q, QuerySet


class Leased(models.Model):
    """A row that one worker at a time works on."""

    leased_until = models.DateTimeField(null=True)

    class Meta:
        abstract = True


L = TypeVar("L", bound=Leased)


def available(rows: QuerySet[L], now: datetime) -> QuerySet[L]:
    """Narrow the rows to those that have no lease, or whose lease has run out."""
    return rows.filter(Q(leased_until=None) | Q(leased_until__lte=now))


def take(rows: QuerySet[L], until: datetime, now: datetime) -> L | None:
    """Lease the first of the rows that is available, and return it. Return None if there is none."""
    with transaction.atomic():
        if row := available(rows, now).select_for_update(no_key=True, skip_locked=True, of=["self"]).first():
            row.leased_until = until
            row.save(update_fields=["leased_until"])
    return row


def extend(rows: QuerySet[L], until: datetime) -> bool:
    """Make the rows' leases last until this time. Return whether there was any such row."""
    return bool(rows.update(leased_until=until))


def release(rows: QuerySet[L]) -> None:
    """End the rows' leases, so that any worker may take them."""
    rows.exclude(leased_until=None).update(leased_until=None)
