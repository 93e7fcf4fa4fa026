"""The provably fair stream: every draw of a round follows from its seeds and its nonce."""

import hashlib
import hmac
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeVar

from casino.core.documents import canonical

T = TypeVar("T")

_WORDS = 1 << 64


def commitment(server_seed: str) -> str:
    return hashlib.sha256(server_seed.encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Seeds:
    server_seed: str = field(repr=False)
    client_seed: str
    nonce: int


class Stream:
    """Draws in order from `cursor`, which each word advances by one."""

    def __init__(self, seeds: Seeds, cursor: int = 0) -> None:
        self.cursor = cursor
        prefix = f"{seeds.client_seed}-{seeds.nonce}-"
        self._keyed = hmac.new(seeds.server_seed.encode(), prefix.encode(), "sha256")

    def word(self) -> int:
        signature = self._sign(b"%d" % self.cursor)
        self.cursor += 1
        return int.from_bytes(signature[:8])

    def below(self, n: int) -> int:
        """A whole number from 0 to n − 1, each exactly as likely: words that would favour some are dropped."""
        while True:
            product = self.word() * n
            if product % _WORDS >= _WORDS % n:
                return product >> 64

    def weighted(self, weights: Iterable[int]) -> int:
        totals = list(accumulate(weights))
        return bisect_right(totals, self.below(totals[-1]))

    def take(self, items: Iterable[T], count: int) -> list[T]:
        pool = list(items)
        taken = []
        for _ in range(count):
            index = self.below(len(pool))
            taken.append(pool[index])
            pool[index] = pool[-1]
            pool.pop()
        return taken

    def seal(self, options: Sequence[int]) -> str:
        """Commit to hidden options. It is keyed, because a plain hash of a few options could be guessed."""
        return self._sign(canonical(options)).hex()

    def _sign(self, suffix: bytes) -> bytes:
        signer = self._keyed.copy()
        signer.update(suffix)
        return signer.digest()
