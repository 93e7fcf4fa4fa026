"""Defines a finding, which is what every check reports, and helps checks to survive altered rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID

from django.db import DataError, transaction
from django.db import Error as DatabaseError

from casino.archive.errors import ArchiveUnavailable, FileDamaged
from games.rules.faults import EngineMissing, OutOfOrder

K = TypeVar("K")

REMEDY = "Running `casino rebuild` mends this, unless the history behind it is itself in doubt."


@dataclass(frozen=True, slots=True)
class Finding:
    """A discrepancy. `detail` says what is wrong and where.

    The expected and recorded values are kept apart from `detail`, because they can change while the fault remains.
    """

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
        """Return the detail, followed by the expected and recorded values if there are any."""
        if self.expected or self.recorded:
            return f"{self.detail} Expected {self.expected}; recorded {self.recorded}."
        return self.detail

    def __str__(self) -> str:
        return f"{self.code}: round {self.round}: {self.in_full}" if self.round else f"{self.code}: {self.in_full}"


def out_of_order(fault: OutOfOrder) -> Finding:
    """Return the finding for a game whose engine is missing or failing. All of the game's rounds share it."""
    code = "engine_missing" if isinstance(fault, EngineMissing) else "engine_failed"
    return Finding(code, None, f"{fault.cause} Its open rounds wait, and its settled ones cannot be replayed.")


def differing(expected: Any, recorded: Any) -> tuple[str, str]:
    """Describe the fields in which two dataclasses or structs of one type differ, once for each of the two."""
    fields = getattr(expected, "__struct_fields__", None) or expected.__dataclass_fields__
    names = [name for name in fields if getattr(expected, name) != getattr(recorded, name)]
    should_be, found = (", ".join(f"{name} {getattr(each, name)}" for name in names) for each in (expected, recorded))
    return should_be, found


def unreadable(error: Exception) -> str:
    """Return the name of an error that came from reading history. Re-raise it if the database or store failed.

    Altered history can hold anything, so every other error in reading it is a finding.
    """
    if isinstance(error, DatabaseError | ArchiveUnavailable):
        raise error
    return type(error).__name__


def isolating(
    check: Callable[[Sequence[K]], Iterable[Finding]], keys: Sequence[K], named: Callable[[K], tuple[str, object]]
) -> list[Finding]:
    """Run a check on these keys in a savepoint, and report any row that cannot even be loaded.

    When the check raises, the keys are halved until the unreadable row stands alone, so that it hides no other finding.
    `named` returns the kind of row that a key stands for, and the key to show.
    """
    try:
        with transaction.atomic():
            return list(dict.fromkeys(check(keys)))
    except (DataError, FileDamaged, ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        if half := len(keys) // 2:
            return isolating(check, keys[:half], named) + isolating(check, keys[half:], named)
        if isinstance(error, FileDamaged):
            return [Finding("archive_mismatch", None, error.cause)]
        kind, key = named(keys[0])
        detail = f"The {kind} {key}, or a row that it depends on, cannot be read: {type(error).__name__}."
        return [Finding("row_unreadable", UUID(str(key)) if kind == "round" else None, detail)]
