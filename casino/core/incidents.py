"""Telling staff about trouble from any layer. An audit worker turns each incident into a finding and an alert."""

import logging
import socket
from datetime import datetime, timedelta
from functools import lru_cache

from casino.core import clock
from casino.core.models import Incident

log = logging.getLogger(__name__)

CLOCK_WRONG = "clock_wrong"


def report(code: str, detail: str, now: datetime) -> None:
    """Record an incident in the caller's transaction. Incidents with the same code and detail become one finding."""
    log.warning("%s", detail)
    Incident.objects.create(code=code, detail=detail, at=now)


def report_clocks() -> None:
    """Report a jump of PostgreSQL's clock, or a host whose clock disagrees with it. This is free while all is well."""
    if jump := clock.take_jump():
        now, direction = clock.now(), "forward" if jump > timedelta() else "back"
        detail = f"On {now:%Y-%m-%d}, PostgreSQL's clock jumped {direction} by {_whole_minutes(jump):,} minutes."
        report(CLOCK_WRONG, f"{detail} All play goes by that clock, so check that it is right.", now)
    if abs(lead := clock.host_lead()) > clock.JUMP:
        _report_host(_whole_minutes(lead), "ahead of" if lead > timedelta() else "behind", f"{clock.now():%Y-%m-%d}")


@lru_cache(1)
def _report_host(minutes: int, direction: str, day: str) -> None:
    """Report this host's wrong clock. The cache keeps a process from repeating the report on the same day."""
    detail = f"On {day}, the clock of {socket.gethostname()} was {minutes:,} minutes {direction} PostgreSQL's."
    report(CLOCK_WRONG, f"{detail} All play goes by PostgreSQL's clock, so check which of them is right.", clock.now())


def _whole_minutes(span: timedelta) -> int:
    return round(abs(span) / timedelta(minutes=1))
