"""What a check reports."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import Error as DatabaseError


@dataclass(frozen=True, slots=True)
class Finding:
    """`detail` says what is wrong and where. The values are apart from it, since they can move while it stays wrong."""

    code: str
    round: UUID | None
    detail: str
    expected: str = ""
    recorded: str = ""

    @property
    def in_full(self) -> str:
        values = f" Expected {self.expected}; recorded {self.recorded}."
        return self.detail + values * bool(self.expected or self.recorded)

    def __str__(self) -> str:
        return f"{self.code}: " + f"round {self.round}: " * bool(self.round) + self.in_full


@dataclass
class Report:
    rounds: int = 0
    wallets: int = 0
    findings: list[Finding] = field(default_factory=list)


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
