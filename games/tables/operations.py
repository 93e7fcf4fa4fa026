"""An operator's control of a table. A change applies from the next phase, so a spin under way always finishes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.db import transaction

from casino.core import staff_log
from casino.core.notifications import notify, table_channel
from casino.core.refusals import WrongState
from games.tables import relays
from games.tables.models import BeaconChain, ChainEnding, Table
from games.tables.spin_seeds import end_chains


def set_open(*, slug: str, is_open: bool, staff: str, reason: str, now: datetime) -> None:
    _change(slug, {"is_open": is_open}, "Opened a table" if is_open else "Closed a table", staff, reason, now)
    if is_open:
        due_from(now, game=slug)


def due_from(now: datetime, **which: str) -> None:
    """For tables that may turn again: the next spin is not late for the time that they stood still."""
    Table.objects.filter(due_at__lt=now, **which).update(due_at=now)


def set_timings(*, slug: str, seconds: Mapping[str, int], staff: str, reason: str, now: datetime) -> None:
    _change(slug, seconds, "Changed a table's timings", staff, reason, now)


def use_beacon(
    *, slug: str, relay_urls: Sequence[str], chain_hash: str, staff: str, reason: str, now: datetime
) -> None:
    """Have a table draw on a drand chain, which every one of the relays must serve.

    The chain applies from the next spin. The relays are used at once, so a new one can rescue a spin that waits.
    """
    try:
        chain = relays.chain_at(relay_urls, chain_hash)
    except relays.RelayFault as fault:
        raise WrongState(f"Nothing was saved, because a relay cannot be used. {fault}") from None
    BeaconChain.objects.get_or_create(hash=chain_hash, defaults={"parameters": asdict(chain)})
    _change(slug, {"relay_urls": list(relay_urls), "chain": chain_hash}, "Set a table's beacon", staff, reason, now)


def stop_beacon(*, slug: str, staff: str, reason: str, now: datetime) -> None:
    """A spin that has committed to a beacon still waits for it."""
    _change(slug, {"chain": None}, "Turned a table's beacon off", staff, reason, now)


def _change(slug: str, changes: Mapping[str, Any], action: str, staff: str, reason: str, now: datetime) -> None:
    table = Table.objects.filter(game=slug)
    with transaction.atomic():
        if "chain" in changes:
            end_chains(table.exclude(chain=changes["chain"]), ChainEnding.BEACON_CHANGED)
        staff_log.change(table, changes, staff=staff, action=action, subject=slug, reason=reason, now=now)
    notify(table_channel(slug))
