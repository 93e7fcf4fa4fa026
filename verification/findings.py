"""What a check reports."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID

from django.db import DataError, transaction
from django.db import Error as DatabaseError

from games.rules.faults import EngineMissing, OutOfOrder

K = TypeVar("K")

REMEDY = "Running `casino rebuild` mends this, unless the history behind it is itself in doubt."


@dataclass(frozen=True, slots=True)
class Finding:
    """`detail` says what is wrong and where. The values are apart from it, since they can move while it stays wrong."""

    code: str
    round: UUID | None
    detail: str
    expected: str = ""
    recorded: str = ""
    mendable: bool = field(default=False, kw_only=True)  # whether `casino rebuild` can work the row out again

    @property
    def with_remedy(self) -> str:
        """Return the finding as one line, which also says how to mend it if that can be done."""
        return f"{self} {REMEDY}" if self.mendable else str(self)

    @property
    def in_full(self) -> str:
        values = f" Expected {self.expected}; recorded {self.recorded}."
        return self.detail + values * bool(self.expected or self.recorded)

    def __str__(self) -> str:
        return f"{self.code}: " + f"round {self.round}: " * bool(self.round) + self.in_full


def out_of_order(fault: OutOfOrder) -> Finding:
    """One for the game, however many rounds it has."""
    code = "engine_missing" if isinstance(fault, EngineMissing) else "engine_failed"
    return Finding(code, None, f"{fault.cause} Its open rounds wait, and its settled ones cannot be replayed.")


def differing(expected: Any, recorded: Any) -> tuple[str, str]:
    """The fields in which two dataclasses, or structs, of one type differ: as each has them."""
    fields = getattr(expected, "__struct_fields__", None) or expected.__dataclass_fields__
    names = [name for name in fields if getattr(expected, name) != getattr(recorded, name)]
    should_be, found = (", ".join(f"{name} {getattr(each, name)}" for name in names) for each in (expected, recorded))
    return should_be, found


def unreadable(error: Exception) -> str:
    """Altered history can hold anything, so any error in reading it is a finding, unless the database itself failed."""
    if isinstance(error, DatabaseError):
        raise error
    return type(error).__name__


def isolating(
    check: Callable[[Sequence[K]], Iterable[Finding]], keys: Sequence[K], named: Callable[[K], tuple[str, object]]
) -> list[Finding]:
    """Halves the keys until a row that cannot even be loaded stands alone, so that it hides no other."""
    try:
        with transaction.atomic():
            return list(dict.fromkeys(check(keys)))
    except (DataError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        if half := len(keys) // 2:
            return isolating(check, keys[:half], named) + isolating(check, keys[half:], named)
        kind, key = named(keys[0])
        detail = f"The {kind} {key}, or a row that it depends on, cannot be read: {type(error).__name__}."
        return [Finding("row_unreadable", UUID(str(key)) if kind == "round" else None, detail)]
