"""Applies Django's `Q` conditions to the archive, so that one condition selects both hot and archived rows.

A condition can compare a column of the files with a value, or with another column times a number. A path through
relations, such as `player__brand`, stands for the column that has its last name.
"""

import operator
import zlib
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import product
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, Q
from django.db.models.expressions import CombinedExpression

from casino.archive.models import Kind

# The columns whose values the index of files knows. A file's rows are sorted by the first of them.
INDEXED_COLUMNS: dict[str, tuple[str, ...]] = {
    Kind.ROUNDS: ("player_id", "server_seed_hash", "game", "brand"),
    Kind.TRANSFERS: ("wallet_id", "kind", "brand"),
    Kind.BUNDLES: (),
}
# Nearly every file has every game, so the index also knows which games each player has in it.
INDEXED_PAIRS: dict[str, tuple[str, str]] = {Kind.ROUNDS: ("player_id", "game")}

_COLUMNS = {"pk": "id", "player": "player_id", "wallet": "wallet_id", "hash": "server_seed_hash"}
_COMPARISONS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_NO_FILE = Q(pk__in=[])


class _Test(NamedTuple):
    column: str
    lookup: str  # "in", or one of the comparisons
    value: Any

    @classmethod
    def of(cls, child: Any) -> "_Test":
        path, value = child
        names = path.split("__")
        if (lookup := names[-1]) == "in" or lookup in _COMPARISONS:
            names.pop()
        else:
            lookup, value = "in", [value]
        value = list(map(_as_stored, value)) if lookup == "in" else _as_stored(value)
        return cls(_COLUMNS.get(names[-1], names[-1]), lookup, value)


def mentions_of(column: str, values: Iterable[object]) -> list[int]:
    """Return the hashes by which the index knows these values. A collision only makes a reader open one more file."""
    return [zlib.crc32(f"{column} {value}".encode()) >> 1 for value in values]


def for_parts(kind: str, condition: Q) -> Q:
    """Return a condition on `Part` that holds for every file which could have a matching row."""
    if condition.negated:
        return Q()
    parts = [
        for_parts(kind, child) if isinstance(child, Q) else _for_parts(kind, _Test.of(child))
        for child in condition.children
    ]
    if condition.connector == Q.OR:
        return Q(*parts, _connector=Q.OR) if all(parts) else Q()
    return Q(*filter(None, parts))


def for_pairs(kind: str, condition: Q) -> Q:
    """Return a further condition on `Part`, if the condition limits both columns of the kind's indexed pair."""
    if kind in INDEXED_PAIRS:
        firsts, seconds = (values_allowed(column, condition) for column in INDEXED_PAIRS[kind])
        if firsts is not None and seconds is not None:
            return Q(mentions__overlap=mentions_of("pair", map(" ".join, product(firsts, seconds))))
    return Q()


def values_allowed(column: str, condition: Q) -> set[Any] | None:
    """Return the only values that a matching row can have in this column, or None if it can have any."""
    if condition.negated:
        return None
    each = [
        values_allowed(column, child) if isinstance(child, Q) else _values_allowed(column, _Test.of(child))
        for child in condition.children
    ]
    limited = [values for values in each if values is not None]
    if not limited or (condition.connector == Q.OR and len(limited) < len(each)):
        return None
    return set.union(*limited) if condition.connector == Q.OR else set.intersection(*limited)


def for_rows(condition: Q, field: Callable[[str], Any]) -> Any:
    """Return the condition as a pyarrow expression. `field` is `pyarrow.compute.field`."""
    tests = [
        for_rows(child, field) if isinstance(child, Q) else _for_rows(_Test.of(child), field)
        for child in condition.children
    ]
    joined = reduce(operator.or_ if condition.connector == Q.OR else operator.and_, tests or [field("id").is_valid()])
    return ~joined if condition.negated else joined


def _for_parts(kind: str, test: _Test) -> Q:
    if test.lookup == "in" and not test.value:
        return _NO_FILE
    if test.lookup == "in" and test.column in INDEXED_COLUMNS[kind]:
        return Q(mentions__overlap=mentions_of(test.column, test.value))
    if test.column != "id":
        return Q()
    if test.lookup == "in":
        return Q(*(Q(lowest__lte=each, highest__gte=each) for each in test.value), _connector=Q.OR)
    return Q((f"{'highest' if test.lookup.startswith('g') else 'lowest'}__{test.lookup}", test.value))


def _values_allowed(column: str, test: _Test) -> set[Any] | None:
    return set(test.value) if test.lookup == "in" and (test.column == column or not test.value) else None


def _for_rows(test: _Test, field: Callable[[str], Any]) -> Any:
    column, value = field(test.column), test.value
    if test.lookup == "in":
        return column.isin(value) if value else field("id").is_null()
    if isinstance(value, CombinedExpression) and isinstance(value.lhs, F):
        value = field(value.lhs.name) * value.rhs.value  # type: ignore[attr-defined]
    return _COMPARISONS[test.lookup](column, value)


def _as_stored(value: object) -> object:
    """Return a value as the files have it. An id is text, which sorts as the id does."""
    return str(value) if isinstance(value, UUID | str) else value
