"""Making server seeds and keeping them encrypted. The keys live outside the database."""

import base64
import hashlib
import secrets
from collections.abc import Collection
from datetime import datetime
from functools import cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from casino.core.sql import run
from casino.core.unusable import Unusable
from games.engines.stream import commitment
from games.seeds.models import Commitment, EncryptedSeed

SHORTEST_KEY = 32

_CIPHERTEXTS = "SELECT commitment_id, ciphertext FROM seeds_encryptedseed WHERE commitment_id = ANY($1)"


class SeedUnreadable(Exception):
    """A server seed is missing, does not decrypt with these keys, or does not match its commitment."""


def new_server_seed() -> str:
    return secrets.token_hex(32)


def new_client_seed() -> str:
    return secrets.token_hex(8)


def commit_new_seed(now: datetime) -> str:
    """Returns the commitment; the seed itself goes only into the vault."""
    seed = new_server_seed()
    committed = Commitment.objects.create(hash=commitment(seed), created_at=now)
    EncryptedSeed.objects.create(commitment=committed, ciphertext=_cipher().encrypt(bytes.fromhex(seed)))
    return committed.hash


class Vault:
    """The server seeds of a batch of rounds, fetched together and decrypted once each."""

    def __init__(self, commitments: Collection[str]) -> None:
        self._ciphertexts: dict[str, bytes] = dict(run(_CIPHERTEXTS, list(commitments)))
        self._seeds: dict[str, str] = {}

    def server_seed(self, committed: str) -> str:
        if committed not in self._seeds:
            try:
                seed = _cipher().decrypt(self._ciphertexts[committed]).hex()
            except (KeyError, InvalidToken):
                raise SeedUnreadable(f"The seed {committed} is missing or does not decrypt.") from None
            if commitment(seed) != committed:
                raise SeedUnreadable(f"The seed stored for {committed} is not the one that was committed.")
            self._seeds[committed] = seed
        return self._seeds[committed]


def require_right_keys() -> None:
    """Stop a process with the wrong keys before it sets rounds aside, or stores seeds that others cannot read."""
    cipher = _cipher()
    samples = EncryptedSeed.objects.order_by("pk").values_list("ciphertext", flat=True)[:5]
    for ciphertext in samples:
        try:
            cipher.decrypt(bytes(ciphertext))
        except InvalidToken:
            continue
        return
    if samples:
        raise Unusable(
            "The seeds in this database were encrypted with another key. "
            "Set CASINO_SEED_KEYS to it, or CASINO_DATA to the folder that holds it."
        )


def _cipher() -> MultiFernet:
    return _cipher_for(tuple(settings.SEED_KEYS))


@cache
def _cipher_for(keys: tuple[str, ...]) -> MultiFernet:
    if not keys or min(map(len, keys)) < SHORTEST_KEY:
        raise Unusable(f"CASINO_SEED_KEYS must list random keys of at least {SHORTEST_KEY} characters each.")
    return MultiFernet(Fernet(base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest())) for key in keys)
