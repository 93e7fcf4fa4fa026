"""Ids that sort by time (UUID version 7), so that new rows land together and "newest first" needs no index."""

import secrets
from datetime import UTC, datetime, timedelta
from uuid import UUID

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def new_id(now: datetime) -> UUID:
    return UUID(int=first_id(now).int | secrets.randbits(62))


def first_id(moment: datetime) -> UUID:
    """The lowest id that can be made at this moment, and higher than all made before it."""
    milliseconds, microseconds = divmod(max((moment - _EPOCH) // timedelta(microseconds=1), 0), 1000)
    return UUID(int=milliseconds << 80 | 7 << 76 | microseconds * 4096 // 1000 << 64 | 2 << 62)


def last_id(moment: datetime) -> UUID:
    return UUID(int=first_id(moment).int | (1 << 62) - 1)


def time_of(id_: UUID) -> datetime:
    """Return the millisecond in which an id was made."""
    return _EPOCH + timedelta(milliseconds=id_.int >> 80)


def parse_id(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None
