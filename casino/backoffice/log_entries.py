"""Reading the staff log: the entries about a player, what each changed, and a link to its subject."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import Model, Q, UUIDField
from django.db.models.functions import Cast

from casino.backoffice.links import round_link
from casino.core.ids import parse_id
from casino.core.models import StaffLogEntry
from casino.players.models import Player
from games.rounds import support
from games.rounds.models import RoundRow


def about(player_ids: Collection[UUID]) -> Q:
    """Those players, and what support did for their rounds."""
    helped = StaffLogEntry.objects.filter(action__in=support.ACTIONS).values_list(Cast("subject", UUIDField()))
    rounds = RoundRow.objects.filter(player__in=player_ids, id__in=helped).values_list("id", flat=True)
    return Q(subject__in=[str(each) for each in (*player_ids, *rounds)])


def subjects_of(entries: Iterable[StaffLogEntry]) -> dict[str, Model]:
    """Those that are players or rounds."""
    ids = {found for entry in entries if (found := parse_id(entry.subject))}
    return {str(row.pk): row for rows in (Player.objects, RoundRow.objects) for row in rows.filter(id__in=ids)}


def round_helped(entry: StaffLogEntry) -> str:
    return round_link(parse_id(entry.subject)) if entry.action in support.ACTIONS else ""


def change(entry: StaffLogEntry) -> str:
    before, after = entry.before or {}, entry.after or {}
    return "; ".join(
        f"{name.replace('_', ' ')}: " + " → ".join(_brief(values[name]) for values in (before, after) if name in values)
        for name in before | after
    )


def _brief(value: object) -> str:
    if isinstance(value, int):
        return ("yes" if value else "no") if isinstance(value, bool) else f"{value:,}"
    return text if len(text := str(value)) < 40 else f"{text[:12]}…"
