"""Turns the incidents that other layers have reported into findings."""

from datetime import datetime

from django.db import transaction

from casino.core.models import Incident
from verification import finding_store
from verification.findings import Finding

AT_A_TIME = 200


def record_incidents(now: datetime) -> bool:
    """Turn the oldest incidents into findings, which also alerts staff. Return whether there may be more."""
    with transaction.atomic():
        incidents = list(Incident.objects.select_for_update(skip_locked=True).order_by("id")[:AT_A_TIME])
        finding_store.record((Finding(each.code, None, each.detail) for each in incidents), now)
        Incident.objects.filter(id__in=[each.id for each in incidents]).delete()
    return len(incidents) == AT_A_TIME
