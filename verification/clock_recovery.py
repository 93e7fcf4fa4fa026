"""Noticing that the clock has been put back, and bringing forward the background work that it had scheduled.

Rounds and tables are recovered by the workers for play, in `games.rounds.clock_recovery`.
"""

from datetime import datetime

from django.db import transaction

from casino.core import clock, incidents, leases
from casino.core.models import LatestTime
from casino.integrations.models import Delivery, Endpoint
from games.rules.models import Calculation
from verification.models import AuditSlice


def recover_background_work(now: datetime) -> None:
    """Note the time. If it is well before the last time noted, end every lease and every pause before a retry."""
    with transaction.atomic():
        latest, _ = LatestTime.objects.select_for_update().get_or_create(id=1, defaults={"at": now})
        if latest.at > clock.now() + clock.JUMP:
            Endpoint.objects.filter(due_at__gt=now).update(due_at=now)
            Delivery.objects.filter(due_at__gt=now).update(due_at=now)
            for rows in (Endpoint.objects.all(), Calculation.objects.filter(answer=None), AuditSlice.objects.all()):
                leases.release(rows)
            detail = f"The clock has gone back from {latest.at:%Y-%m-%d %H:%M} to {now:%Y-%m-%d %H:%M} UTC."
            incidents.report(
                incidents.CLOCK_WRONG, f"{detail} Whatever it had scheduled has been brought forward.", now
            )
        latest.at = now
        latest.save()
