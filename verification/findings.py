"""What a check reports."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import Error as DatabaseError


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    round: UUID | None
    detail: str

    def __str__(self) -> str:
        return f"{self.code}: " + f"round {self.round}: " * bool(self.round) + self.detail


@dataclass
class Report:
    rounds: int = 0
    wallets: int = 0
    findings: list[Finding] = field(default_factory=list)


def differences(expected: Any, recorded: Any) -> Iterator[str]:
    """Field by field, for two dataclasses or structs of one type."""
    for name in expected.__match_args__:
        should_be, found = getattr(expected, name), getattr(recorded, name)
        if should_be != found:
            yield f"{name} should be {should_be} but is {found}"


def unreadable(error: Exception) -> str:
    """Altered history can hold anything, so any error in reading it is a finding, unless the database itself failed."""
    if isinstance(error, DatabaseError):
        raise error
    return type(error).__name__
