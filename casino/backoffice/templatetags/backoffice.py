"""Filters for the admin's templates."""

from uuid import UUID

from django import template
from django.utils.safestring import SafeString

from casino.backoffice import links
from games.rounds.models import RoundRow

register = template.Library()
register.filter("link", links.link)


@register.filter
def round_link(round_id: UUID | None) -> SafeString | str:
    """Ids begin with the time, so it is their end that tells them apart."""
    return links.link(RoundRow(id=round_id), f"…{round_id.hex[-12:]}") if round_id else ""


@register.filter
def signed(coins: int) -> str:
    return f"{coins:+,}".replace("-", "−")


@register.filter
def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"
