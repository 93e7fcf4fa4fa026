"""Reading tables and spins."""

from datetime import datetime

from django.db.models import Exists, F, QuerySet

from casino.core.documents import quote
from casino.core.refusals import NotFound
from casino.core.sql import Statement, send
from casino.players.models import HouseSettings
from games.sdk.ruleset import SLUG
from games.tables.models import Phase, Spin, SpinClock, Table

_SPINS_DUE = "SELECT commitment_id FROM tables_spin WHERE due_at <= $1 ORDER BY due_at"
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


def due(now: datetime) -> tuple[list[str], list[str]]:
    """The spins that need a worker, by commitment, and the tables that need a spin."""
    send(spins := Statement(_SPINS_DUE, now, then=list), tables := Statement(_TABLES_DUE, now, then=list))
    return [row[0] for row in spins.result], [row[0] for row in tables.result]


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
    return sorted({*late_tables, *stopped, *due(since)[1]})
