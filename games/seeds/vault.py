"""Making server seeds and keeping them encrypted. The keys live outside the database."""

import secrets
from collections.abc import Callable, Collection
from datetime import datetime

from cryptography.fernet import InvalidToken
from django.db import transaction

from casino.core import key_users
from casino.core.database import advisory_lock, in_pages, insert_rows
from casino.core.encryption import cipher, key_fingerprints
from casino.core.sql import Rows, Statement, text_array
from casino.core.usage import UsageError
from games.sdk.stream import commitment
from games.seeds.models import Commitment, EncryptedSeed, SeedKey

SHORTEST_KEY = 32

_CIPHERTEXTS = "SELECT commitment_id, ciphertext FROM seeds_encryptedseed WHERE commitment_id = ANY($1)"


class SeedUnreadable(Exception):
    """A server seed is missing, does not decrypt with these keys, or does not match its commitment."""


def new_server_seed() -> str:
    return secrets.token_hex(32)


def new_client_seed() -> str:
    return secrets.token_hex(8)


def commit_new_seed(now: datetime) -> str:
    """Make a server seed and return its commitment. The seed itself goes only into the vault."""
    return commit_new_seeds(1, now)[0]


def commit_new_seeds(count: int, now: datetime) -> list[str]:
    return commit_seeds([new_server_seed() for _ in range(count)], now)


def commit_seeds(secret_seeds: Collection[str], now: datetime) -> list[str]:
    """Put these seeds, which are hex text, into the vault, and return their commitments."""
    seeds = {commitment(seed): seed for seed in secret_seeds}
    encrypt = cipher().encrypt
    encrypted = {committed: rf"\x{encrypt(bytes.fromhex(seed)).hex()}" for committed, seed in seeds.items()}
    insert_rows(Commitment, [{"hash": committed, "created_at": now} for committed in seeds])
    insert_rows(EncryptedSeed, [{"commitment_id": key, "ciphertext": text} for key, text in encrypted.items()])
    return list(seeds)


class Vault:
    """The server seeds of a batch of rounds, decrypted once each."""

    def __init__(self, rows: Rows) -> None:
        self._ciphertexts: dict[str, bytes] = dict(rows)
        self._seeds: dict[str, str] = {}

    def server_seed(self, committed: str) -> str:
        if committed not in self._seeds:
            try:
                seed = cipher().decrypt(self._ciphertexts[committed]).hex()
            except (KeyError, InvalidToken):
                raise SeedUnreadable(f"The seed {committed} is missing or does not decrypt.") from None
            if commitment(seed) != committed:
                raise SeedUnreadable(f"The seed stored for {committed} is not the one that was committed.")
            self._seeds[committed] = seed
        return self._seeds[committed]


def vault_sql(commitments: Collection[str]) -> Statement[Vault]:
    return Statement(_CIPHERTEXTS, text_array(commitments), then=Vault)


def read_server_seed(committed: str) -> str:
    return vault_sql([committed]).run().server_seed(committed)


def require_right_keys() -> None:
    """Stop a process that lacks a key in use, before it sets rounds aside or stores seeds that others cannot read."""
    cipher()
    held = key_fingerprints()
    with transaction.atomic():
        advisory_lock("seed keys")
        if SeedKey.objects.exclude(fingerprint__in=held).exists():
            raise UsageError(
                "The seeds in this database are encrypted with another key. "
                "Add it to CASINO_SEED_KEYS, or set CASINO_DATA to the folder that holds it."
            )
        SeedKey.objects.get_or_create(fingerprint=held[0])


def reencrypt_all(progress: Callable[[int, int], None]) -> int:
    """Encrypt every seed under the first key, so that the others can be dropped. Return how many seeds there are."""
    require_right_keys()
    done, total = 0, EncryptedSeed.objects.count()
    for page in in_pages(EncryptedSeed.objects.all(), 500):
        for row in page:
            try:
                row.ciphertext = cipher().rotate(bytes(row.ciphertext))
            except InvalidToken:
                raise UsageError(f"The seed {row.pk} does not decrypt with any key, so keep them all.") from None
        EncryptedSeed.objects.bulk_update(page, ["ciphertext"])
        progress(done := done + len(page), max(total, done))
    key_users.require_only_first_key_in_use()
    SeedKey.objects.exclude(fingerprint=key_fingerprints()[0]).delete()
    return done
