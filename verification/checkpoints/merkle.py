"""Builds Merkle trees, which are shaped and hashed as RFC 6962 describes."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from casino.core.documents import canonical

HASH_BYTES = 32


@dataclass(frozen=True, slots=True)
class Step:
    """One step from a leaf towards the root: the hash to join on, and the side on which it goes."""

    side: Literal["left", "right"]
    hash: str


def leaf(content: object) -> bytes:
    """Return the leaf for a value, which is hashed as canonical JSON."""
    return hashlib.sha256(b"\0" + canonical(content)).digest()


def round_leaf(round_id: UUID, head: str) -> bytes:
    """Return a round's leaf. `head` is the hash of its last event, which covers all the earlier ones."""
    return leaf({"round": round_id, "head": head})


class Tree:
    def __init__(self, leaves: Sequence[bytes]) -> None:
        self._levels = [list(leaves)]
        while len(level := self._levels[-1]) > 1:
            joined = [_join(level[index], level[index + 1]) for index in range(0, len(level) - 1, 2)]
            self._levels.append(joined + level[2 * len(joined) :])  # A hash with no sibling moves up unchanged.

    @property
    def root(self) -> bytes:
        return self._levels[-1][0] if self._levels[0] else hashlib.sha256().digest()

    def path(self, index: int) -> list[Step]:
        """Return the steps that lead from the leaf at this index to the root."""
        siblings = (((index >> height) ^ 1, level) for height, level in enumerate(self._levels))
        return [Step("right" if at % 2 else "left", level[at].hex()) for at, level in siblings if at < len(level)]


def climb(start: bytes, path: Iterable[Step]) -> bytes:
    """Return the root that a path leads to from this leaf."""
    for step in path:
        other = bytes.fromhex(step.hash)
        start = _join(other, start) if step.side == "left" else _join(start, other)
    return start


def _join(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()
