"""Reading tables and spins."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, F, QuerySet

from casino.core.documents import quote
from casino.core.refusals import NotFound
from casino.core.sql import Statement, send
from casino.players.models import HouseSettings
from games.sdk.ruleset import SLUG
from games.tables.models import Phase, Spin, SpinClock, Table

_SPINS_DUE = "SELECT commitment_id FROM tables_spin WHERE due_at <= $1 ORDER BY due_at"
_SPINS_TO_DEAL = """
    SELECT commitment_id FROM tables_spin WHERE due_at > '-infinity'
    AND CASE WHEN phase = 'betting' AND shown_pots IS NOT NULL THEN (
        SELECT true FROM rounds_openround AS bet
        WHERE seed_id = (SELECT number FROM seeds_commitment WHERE hash = commitment_id) AND table_spin IS NOT NULL
            AND bet.due_at <= $1 AND due_tick IS NULL LIMIT 1
    ) END
"""
_TABLES_DUE = """
    SELECT game_id FROM tables_table WHERE due_at <= $1 AND is_open
    AND (SELECT enabled FROM rules_game WHERE slug = game_id)
    AND NOT EXISTS (SELECT FROM players_housesettings WHERE id = 1 AND play_stopped)
"""


def spins_of(slug: str) -> QuerySet[Spin]:
    spins = Spin.objects.filter(table=slug if SLUG.fullmatch(slug) else "")
    spins = spins.select_related("table__game", "hash_chain", "clock")
    return spins.annotate(play_stopped=Exists(HouseSettings.objects.filter(play_stopped=True)))


def latest_spin(slug: str) -> Spin:
    if spin := spins_of(slug).order_by("number").last():
        return spin
    require_table(slug)
    raise NotFound(f"The table of {slug} has had no spin yet. It is closed, or no worker has run.")


def require_table(slug: str) -> None:
    if not (SLUG.fullmatch(slug) and Table.objects.filter(game=slug).exists()):
        raise NotFound(f"There is no live table {quote(slug)}.")


class Due(NamedTuple):
    """What needs a worker. Spins are given by their commitments."""

    spins: list[str]
    deals: list[str]  # spins that are taking bets into pots, some of which have been dealt nothing yet
    tables: list[str]  # that need a new spin


def due(now: datetime) -> Due:
    send(*(found := [Statement(sql, now, then=list) for sql in (_SPINS_DUE, _SPINS_TO_DEAL, _TABLES_DUE)]))
    return Due(*([row[0] for row in each.result] for each in found))


def awaiting_beacons(since: datetime) -> list[Spin]:
    """Those whose beacon was due by then."""
    spins = Spin.objects.filter(due_at__isnull=False, phase=Phase.BETTING, ends_at__lt=since, chain__isnull=False)
    waiting = spins.select_related("table", "chain")
    return [spin for spin in waiting if spin.chain and spin.chain.chain.due_at(spin.beacon_round or 0) < since]


def stalled(since: datetime) -> list[str]:
    """Tables whose spin should have moved on by then, or whose next should have opened."""
    late = Spin.objects.filter(due_at__isnull=False, ends_at__lt=since).exclude(phase=Phase.SETTLED)
    late_tables = late.filter(clock__tick_at=None).values_list("table", flat=True)
    running = SpinClock.objects.filter(spin__phase=Phase.RUNNING)
    stopped = running.filter(tick_at__lt=since - F("tick_length")).values_list("spin__table", flat=True)
    return sorted({*late_tables, *stopped, *due(since).tables})
