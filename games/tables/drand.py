"""drand's public randomness: a chain signs each round's number when it is due, and nobody can know that sooner."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from py_arkworks_bls12381 import GT, G1Point, G2Point

SCHEME = "bls-unchained-g1-rfc9380"
DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
MARGIN = timedelta(seconds=2)  # between the close of betting and the beacon, for clocks that disagree

SIGNATURE = re.compile("[0-9a-f]{96}")


@dataclass(frozen=True, slots=True)
class Chain:
    """A drand chain's parameters. Its hash covers them all, so whoever trusts the hash can take them from anyone."""

    public_key: str
    genesis_time: int
    period: int
    group_hash: str
    beacon_id: str

    @property
    def hash(self) -> str:
        name = "" if self.beacon_id == "default" else self.beacon_id
        times = self.period.to_bytes(4) + self.genesis_time.to_bytes(8)
        return hashlib.sha256(times + bytes.fromhex(self.public_key + self.group_hash) + name.encode()).hexdigest()

    def due_at(self, round_: int) -> datetime:
        return datetime.fromtimestamp(self.genesis_time + (round_ - 1) * self.period, UTC)

    def round_after(self, betting_ends_at: datetime) -> int:
        """The first that is due at least the margin later."""
        return max(1 - (self.due_at(1) - betting_ends_at - MARGIN) // timedelta(seconds=self.period), 1)

    def has_signed(self, round_: int, signature: str) -> bool:
        """A round has just one signature, and that has just one spelling."""
        try:
            key = G2Point.from_compressed_bytes(bytes.fromhex(self.public_key))
            point = G1Point.from_compressed_bytes(bytes.fromhex(signature))
        except ValueError:
            return False
        is_canonical = SIGNATURE.fullmatch(signature) and point != G1Point.identity()
        return bool(is_canonical) and GT.pairing_check([point, -message_of(round_)], [G2Point(), key])


QUICKNET = Chain(
    public_key="83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451"
    "0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
    genesis_time=1692803367,
    period=3,
    group_hash="f477d5c89f21a17c863a7f937c6a6d15859414d2be09cd448d4279af331c5d3e",
    beacon_id="quicknet",
)


@dataclass(frozen=True, slots=True)
class BeaconChosen:
    """What a spin commits to before its betting opens."""

    chain: str
    round: int
    betting_ends_at: datetime

    def faults(self, chain: Chain, signature: str | None, client_seed: str | None) -> list[str]:
        """Of a spin that draws from `client_seed`, which is None until it has been drawn."""
        found = []
        if self.round != chain.round_after(self.betting_ends_at):
            found.append("its beacon's round is not the first that was due after betting closed")
        if client_seed is None:
            return found
        if not (signature and chain.has_signed(self.round, signature)):
            found.append("it was drawn without the signature of its beacon's round")
        elif client_seed != randomness_of(signature):
            found.append("its client seed is not its beacon's randomness")
        return found


def message_of(round_: int) -> G1Point:
    return G1Point.hash_to_curve(hashlib.sha256(round_.to_bytes(8)).digest(), DOMAIN)


def randomness_of(signature: str) -> str:
    return hashlib.sha256(bytes.fromhex(signature)).hexdigest()
