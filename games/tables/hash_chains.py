"""The arithmetic of hash chains, which anyone can repeat. Nothing here reads the database.

A chain's last seed is random, and each earlier seed is the SHA-256 of the next. So the seeds are used in the opposite
order to that in which they are made, and the commitment to the first one fixes them all.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

SPINS_IN_A_CHAIN = 1_000_000
SEEDS_BETWEEN_LINKS = 1000


@dataclass(frozen=True, slots=True)
class ChainStart:
    """The first spin of a hash chain, and that spin's commitment. Each later spin's is the seed of the spin before."""

    first_spin: int
    commitment: str


def hashed(seed: str, times: int) -> str:
    """Return the seed that comes this many places earlier in its chain."""
    sha256 = hashlib.sha256
    for _ in range(times):
        seed = sha256(seed.encode()).hexdigest()
    return seed


def make_links(last_seed: str, length: int) -> list[str]:
    """Return every thousandth seed of a chain, beginning with its last. They make any seed quick to find."""
    links = [last_seed]
    for _ in range((length - 1) // SEEDS_BETWEEN_LINKS):
        links.append(hashed(links[-1], SEEDS_BETWEEN_LINKS))
    return links


def seed_at(links: Sequence[str], length: int, place: int) -> str:
    """Return a chain's seed, counting from 0 in the order of use."""
    link, further = divmod(length - 1 - place, SEEDS_BETWEEN_LINKS)
    return hashed(links[link], further)


class ChainWalker:
    """Checks that commitments are in their chains. It goes on from the last one it found, so a run of them is cheap."""

    def __init__(self) -> None:
        self._last_found: dict[ChainStart, tuple[int, str]] = {}

    def is_in_chain(self, start: ChainStart, spin: int, commitment: str) -> bool:
        """Return whether this is the commitment that the chain has for that spin."""
        if not 0 <= spin - start.first_spin < SPINS_IN_A_CHAIN:
            return False
        known = self._last_found.get(start, (start.first_spin, start.commitment))
        (earlier_spin, earlier), (later_spin, later) = sorted([known, (spin, commitment)])
        if is_found := hashed(later, later_spin - earlier_spin) == earlier:
            self._last_found[start] = spin, commitment
        return is_found
