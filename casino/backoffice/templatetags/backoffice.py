"""Tags and filters for the admin's templates."""

import secrets
from fractions import Fraction

from django import template

from casino.backoffice import links, log_entries
from casino.players.locking import how_long
from ledger.currencies import Currency

register = template.Library()
register.filter("link", links.link)
register.filter("round_link", links.round_link)
register.filter("how_long", how_long)
register.filter("change", log_entries.change)
register.filter("round_helped", log_entries.round_helped)


@register.inclusion_tag("backoffice/form_key.html", takes_context=True)
def form_key(context: template.RequestContext, action: str = "") -> dict[str, str]:
    """Add the fields with which a form keeps its text until it is accepted, and is known when it is sent again.

    Name the action if it has a premise, so that the form also says what its page showed.
    """
    return {
        "key": secrets.token_hex(16),
        "staff": context["request"].user.get_username(),
        "seen": (context.get("seen") or {}).get(action, ""),
    }


@register.filter
def figure(amount: int | None, currency: Currency) -> str:
    return "" if amount is None else currency.figure(amount)


@register.filter
def signed(amount: int, currency: Currency) -> str:
    return currency.figure(amount, "+")


@register.filter
def in_words(amount: int, currency: Currency) -> str:
    return currency.in_words(amount)


@register.filter
def percent(share: float | Fraction | None) -> str:
    return "" if share is None else f"{float(share):.2%}"
