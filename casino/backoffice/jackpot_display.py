"""Jackpots' terms in words, and what a brand's page shows of its jackpots."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from casino.players.models import Brand
from games.jackpots.models import TERMS, Proposal
from games.jackpots.queries import running
from games.jackpots.terms import Terms
from ledger.currencies import Currency


def terms_in_words(terms: Terms, currency: Currency) -> str:
    return (
        f"It gains {Decimal(terms.contribution).scaleb(-2)}% of each stake, starts again from "
        f"{currency.in_words(terms.reset)}, and is won once in every {currency.in_words(terms.one_in)} staked, on "
        f"average. That adds {float(terms.added_return):.2%} to the return."
    )


def of_brand(brand: Brand) -> dict[str, Any]:
    """Return the template's context for the brand's jackpots, and for any change to them that is waiting."""
    proposal = Proposal.objects.filter(brand=brand).first()
    return {
        "jackpots": running(brand.slug).select_related("wallet", "brand"),
        "proposal": proposal,
        "proposed_changes": list(_changes(proposal, brand)) if proposal else [],
    }


def _changes(proposal: Proposal, brand: Brand) -> Iterator[tuple[str, str, str]]:
    """Yield the slug of each jackpot that would change, with what it is now and what it would be."""
    before = {each["slug"]: each for each in proposal.before}
    for entry in proposal.after:
        if (old := before.get(entry["slug"])) != entry:
            yield entry["slug"], _entry_in_words(old, brand) if old else "It is new.", _entry_in_words(entry, brand)
    if (order := [each["slug"] for each in proposal.after]) != list(before) and set(order) == before.keys():
        yield "Their order", ", ".join(before), ", ".join(order)


def _entry_in_words(entry: dict[str, Any], brand: Brand) -> str:
    if "moved_to" in entry:
        return f"It ends, and its contributions move to {entry['moved_to']}."
    terms, currency = Terms(entry["slug"], *(entry[name] for name in TERMS)), brand.currency(entry["currency"])
    return f"{entry['name']}, on {', '.join(entry['games'])}. {terms_in_words(terms, currency)}"
