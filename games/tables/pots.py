"""Storing and reading the pots of a spin whose bets share their stakes."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec

from games.sdk.pots import Pot
from games.sdk.spins import DrawnSpin
from games.sdk.tables import PotEntry
from games.tables.models import Spin, SpinPot


class PotMissing(LookupError):
    """No stored pot has the entries that a hash stands for."""


def key_of(brand: str, currency: str) -> str:
    """Return the name under which a spin keeps the pot of one brand and currency."""
    return f"{brand}/{currency}"


def save(spin: Spin, pots: Mapping[str, Pot]) -> None:
    SpinPot.objects.bulk_create(
        SpinPot(hash=pot.hash, spin=spin, book=book, entries=msgspec.to_builtins(pot.entries))
        for book, pot in pots.items()
    )


def of_spin(spin: Spin) -> dict[str, Pot]:
    """Return a spin's pots by their keys. It has none until betting has closed, or if its game has no pots."""
    rows = () if spin.shown_pots is None else spin.pots.order_by("book").values_list("book", "hash")
    return {book: by_hash(pot_hash) for book, pot_hash in rows}


@lru_cache(maxsize=256)
def by_hash(pot_hash: str) -> Pot:
    """Return the pot that has this hash. Raise `PotMissing` if there is none, or if its row has been altered."""
    entries = SpinPot.objects.filter(hash=pot_hash).values_list("entries", flat=True).first()
    if not entries or (pot := Pot.of(msgspec.convert(entries, list[PotEntry]))).hash != pot_hash:
        raise PotMissing(pot_hash)
    return pot


def shown(pots: Mapping[str, Pot], draw: DrawnSpin | None = None, tick: int = 0) -> dict[str, Any]:
    """Return what each pot's players see on a tick or, with no draw, while betting is open."""
    return {
        book: {
            "players": len(pot.entries),
            "stakes": sum(entry.stake for entry in pot.entries),
            "outcome": draw and msgspec.json.decode(msgspec.json.encode(draw.outcome_of_pot(pot, tick))),
        }
        for book, pot in pots.items()
    }
