"""The provably fair stream: every draw of a round follows from its seeds and its nonce."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeVar

from casino.core.documents import canonical

T = TypeVar("T")

_WORDS = 1 << 64
_LOW_BITS = _WORDS - 1
_BLOCK = 64
_INNER_PAD = bytes(byte ^ 0x36 for byte in range(256))
_OUTER_PAD = bytes(byte ^ 0x5C for byte in range(256))


def commitment(server_seed: str) -> str:
    """Return the hash that commits the house to a server seed before the seed is used."""
    return hashlib.sha256(server_seed.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Seeds:
    server_seed: str = field(repr=False)
    client_seed: str
    nonce: int


class Stream:
    """A round's source of chance. It draws 64-bit words in order from `cursor`, which each word advances by one."""

    def __init__(self, seeds: Seeds, cursor: int = 0) -> None:
        self.cursor = cursor
        # HMAC by its definition (RFC 2104). Copying these two keyed states takes half the time that `hmac` does.
        key = seeds.server_seed.encode()
        key = (key if len(key) <= _BLOCK else hashlib.sha256(key).digest()).ljust(_BLOCK, b"\0")
        self._inner = hashlib.sha256(key.translate(_INNER_PAD) + f"{seeds.client_seed}-{seeds.nonce}-".encode())
        self._outer = hashlib.sha256(key.translate(_OUTER_PAD))

    def word(self) -> int:
        signature = self._sign(b"%d" % self.cursor)
        self.cursor += 1
        return int.from_bytes(signature[:8])

    def below(self, n: int) -> int:
        """Draw a whole number from 0 to n − 1. Words that would make some numbers likelier than others are dropped."""
        while True:
            product = self.word() * n
            low = product & _LOW_BITS
            if low >= n or low >= _WORDS % n:  # the first test spares the division
                return product >> 64

    def weighted(self, weights: Iterable[int], count: int) -> list[int]:
        """Draw `count` indices independently. An index's chance is in proportion to its weight."""
        totals = list(accumulate(weights))
        return [bisect_right(totals, self.below(totals[-1])) for _ in range(count)]

    def take(self, items: Iterable[T], count: int) -> list[T]:
        """Draw `count` of the items without replacement, and return them in the order drawn."""
        pool = list(items)
        taken = []
        for _ in range(count):
            index = self.below(len(pool))
            taken.append(pool[index])
            pool[index] = pool[-1]
            pool.pop()
        return taken

    def seal(self, options: Sequence[int]) -> str:
        """Return a commitment to hidden numbers, without drawing anything.

        It is keyed with the server seed, because a plain hash of a few options could be guessed.
        """
        return self._sign(canonical(options)).hex()

    def _sign(self, suffix: bytes) -> bytes:
        inner, outer = self._inner.copy(), self._outer.copy()
        inner.update(suffix)
        outer.update(inner.digest())
        return outer.digest()
