"""Defines what a checkpoint states, and signs that statement with Ed25519."""

import hashlib
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings

from casino.core.documents import canonical, digest
from casino.core.usage import UsageError
from games.seeds.vault import SHORTEST_KEY
from verification.models import Checkpoint


@dataclass(frozen=True, slots=True)
class SignedCheckpoint:
    """`root` covers the rounds and transfers since `previous`, the hash of the checkpoint before.

    `hash` is the SHA-256, and `signature` the Ed25519 signature, of the canonical JSON of the other fields.
    """

    number: int
    previous: str
    root: str
    rounds: int
    transfers: int
    signed_at: datetime
    public_key: str
    hash: str
    signature: str

    @classmethod
    def of(cls, row: Checkpoint) -> "SignedCheckpoint":
        return cls(*(getattr(row, field.name) for field in fields(cls)))

    @property
    def statement(self) -> dict[str, object]:
        """Return the fields that are hashed and signed."""
        values = asdict(self) | {"signed_at": as_hashed(self.signed_at)}
        return {name: value for name, value in values.items() if name not in ("hash", "signature")}

    @property
    def is_intact(self) -> bool:
        """Return whether the key that the checkpoint names signed it. The caller decides whether to trust that key."""
        is_signed = is_signed_by(self.public_key, self.signature, canonical(self.statement))
        return is_signed and self.hash == digest(self.statement)


def as_hashed(moment: datetime) -> datetime:
    """Return a time in UTC, as it was hashed. A program that saved a file since may have used another offset."""
    return moment.astimezone(UTC) if moment.utcoffset() and 1 < moment.year < 9999 else moment


def sign(*, number: int, previous: str, root: str, rounds: int, transfers: int, now: datetime) -> SignedCheckpoint:
    """Return a checkpoint with these fields, signed with this server's key."""
    unsigned = SignedCheckpoint(number, previous, root, rounds, transfers, now, public_key(), "", "")
    return replace(unsigned, hash=digest(unsigned.statement), signature=signature_of(canonical(unsigned.statement)))


def signature_of(message: bytes) -> str:
    """Sign a message with this server's key, and return the signature in hex."""
    return _signing_key().sign(message).hex()


def is_signed_by(public_key: str, signature: str, message: bytes) -> bool:
    """Return whether a signature is this key's, for this message. The key and the signature are in hex."""
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(bytes.fromhex(signature), message)
    except (InvalidSignature, ValueError):
        return False
    return True


def public_key() -> str:
    return _signing_key().public_key().public_bytes_raw().hex()


def trusted_keys() -> set[str]:
    """Return this server's public key, and the earlier ones in CASINO_TRUSTED_KEYS."""
    return {public_key(), *settings.TRUSTED_KEYS}


def _signing_key() -> Ed25519PrivateKey:
    if len(settings.SIGNING_KEY) < SHORTEST_KEY:
        raise UsageError(f"CASINO_SIGNING_KEY must be a random key of at least {SHORTEST_KEY} characters.")
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(f"signing {settings.SIGNING_KEY}".encode()).digest())
