"""Links between the admin's pages."""

import re
from uuid import UUID

from django.contrib.admin.utils import quote
from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from casino.backoffice.search import SHORT_ID
from casino.players.models import Player
from games.rounds.models import RoundRow

_PLAYER_ID = re.compile(r"(?<=\b[Pp]layer )([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


def page_url(row: Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[quote(row.pk)])


def link(row: Model, text: object = None) -> SafeString:
    name = player_name(row) if isinstance(row, Player) else row
    return format_html('<a class="link" href="{}">{}</a>', page_url(row), text or name)


def player_name(player: Player) -> SafeString:
    """Return the name for a list, where it is cut to a column's width: an external id can have 255 characters."""
    return format_html('<span class="player-name" title="{0}">{0}</span>', player)


def with_players_linked(text: str) -> SafeString:
    """Return stored text, which knows players only by id, with each id as a link that gives the player's name."""
    parts = _PLAYER_ID.split(text)
    links = {str(player.id): link(player) for player in Player.objects.filter(id__in=parts[1::2])}
    return format_html_join("", "{}", ([links.get(part, part)] for part in parts))


def round_link(round_id: UUID | None) -> SafeString | str:
    """Ids begin with the time, so it is their end that tells them apart."""
    return link(RoundRow(id=round_id), f"…{round_id.hex[-SHORT_ID:]}") if round_id else ""


def referring_page(request: HttpRequest) -> str | None:
    """Return the path and query of the admin page that a form was sent from, if the browser named it."""
    page = re.fullmatch(r"https?://[^/]+(/admin/.*)", request.headers.get("Referer", ""))
    return page[1] if page else None
