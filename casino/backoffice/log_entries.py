"""Reading the staff log: the entries about a player, what each changed, and a link to its subject."""

import re
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from django.db.models import Model, Q, UUIDField
from django.db.models.functions import Cast

from casino.archive.models import LoggedRound
from casino.backoffice.links import round_link
from casino.core.ids import parse_id
from casino.core.models import StaffLogEntry
from casino.players.models import Player
from games.rounds import support
from games.rounds.models import RoundRow

_HASH = re.compile("[0-9a-f]{64}")


def about(player_ids: Collection[UUID]) -> Q:
    """Those players, and what support did for their rounds."""
    helped = StaffLogEntry.objects.filter(action__in=support.ACTIONS).values_list(Cast("subject", UUIDField()))
    rounds = RoundRow.objects.filter(player__in=player_ids, id__in=helped).values_list("id", flat=True)
    archived = LoggedRound.objects.filter(player_id__in=player_ids, round__in=helped).values_list("round", flat=True)
    return Q(subject__in=[str(each) for each in (*player_ids, *rounds, *archived)])


def subjects_of(entries: Iterable[StaffLogEntry]) -> dict[str, Model]:
    """Those that are players or rounds."""
    ids = {found for entry in entries if (found := parse_id(entry.subject))}
    archived = [RoundRow(id=each.round) for each in LoggedRound.objects.filter(round__in=ids)]
    rows: list[Model] = [*Player.objects.filter(id__in=ids), *RoundRow.objects.filter(id__in=ids), *archived]
    return {str(row.pk): row for row in rows}


def round_helped(entry: StaffLogEntry) -> str:
    return round_link(parse_id(entry.subject)) if entry.action in support.ACTIONS else ""


def change(entry: StaffLogEntry) -> str:
    before, after = entry.before or {}, entry.after or {}
    return "; ".join(
        f"{name.replace('_', ' ')}: {_one_change([values[name] for values in (before, after) if name in values])}"
        for name in before | after
    )


def _one_change(values: list[Any]) -> str:
    """Write a value before and after. Of a list, which may name hundreds of games, write only what came and went."""
    match values:
        case [list() as old, list() as new]:
            added = [f"added {_brief(each)}" for each in new if each not in old]
            removed = [f"removed {_brief(each)}" for each in old if each not in new]
            return ", ".join(added + removed) or "in another order"
    return " → ".join(map(_brief, values))


def _brief(value: object) -> str:
    """Write a logged value for staff to read. Only a hash is cut short, since its beginning tells it from others."""
    if isinstance(value, int):
        return ("yes" if value else "no") if isinstance(value, bool) else f"{value:,}"
    if isinstance(value, dict):
        return "(" + ", ".join(f"{name} {_brief(each)}" for name, each in value.items()) + ")"
    if isinstance(value, list):
        return ", ".join(map(_brief, value)) or "none"
    text = "none" if value is None else str(value)
    return f"{text[:12]}…" if _HASH.fullmatch(text) else text
