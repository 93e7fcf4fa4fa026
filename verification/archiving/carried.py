"""Works out, from a file's rows, what PostgreSQL keeps of that file, so that play and the audit need not open it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from uuid import UUID

import pyarrow.compute as pc

from casino.archive import conditions
from casino.archive.models import Carried, ClosingNonce, ClosingTransfer, GrantTotal, Kind, LargeWinTotal, LoggedRound
from games.rounds.models import LARGE_WIN

MODELS: tuple[type[Carried], ...] = (ClosingTransfer, ClosingNonce, GrantTotal, LargeWinTotal, LoggedRound)


def rows_of(kind: str, table: Any) -> Iterator[Carried]:
    """Yield the rows that follow from a file's table. They are unsaved, and have no `part` yet."""
    if kind == Kind.TRANSFERS:
        for row in _marked(table, "is_closing", columns_of(ClosingTransfer)):
            yield ClosingTransfer(**row | {"wallet_id": UUID(row["wallet_id"])})
    elif kind == Kind.ROUNDS:
        yield from (ClosingNonce(**row) for row in _marked(table, "is_closing", columns_of(ClosingNonce)))
        for row in _marked(table, "is_in_staff_log", ["id", "player_id"]):
            yield LoggedRound(round=UUID(row["id"]), player_id=UUID(row["player_id"]))
        payouts = defaultdict(list)
        for row in table.select(["free_rounds", "payout"]).drop_null().to_pylist():
            payouts[row["free_rounds"]].append(row["payout"])
        yield from (GrantTotal(grant=UUID(grant), rounds=len(each), won=sum(each)) for grant, each in payouts.items())
        yield from _large_wins(table.select(["brand", "currency", "stake", "payout"]))


def _large_wins(table: Any) -> Iterator[LargeWinTotal]:
    totals: dict[tuple[str, str], LargeWinTotal] = {}
    for row in table.filter(conditions.for_rows(LARGE_WIN, pc.field)).to_pylist():
        brand, currency = book = row["brand"], row["currency"]
        total = totals.setdefault(book, LargeWinTotal(brand=brand, currency=currency, staked=0, paid=0))
        total.staked += row["stake"]
        total.paid += row["payout"]
    yield from totals.values()


def columns_of(model: type[Carried]) -> list[str]:
    """Return the names of a model's fields that come from the file."""
    return [field.name for field in model._meta.fields if field.name not in ("id", "part")]


def _marked(table: Any, mark: str, columns: list[str]) -> list[dict[str, Any]]:
    return list(table.select(columns).filter(table[mark]).to_pylist())
