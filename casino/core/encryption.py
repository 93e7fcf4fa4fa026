"""Encrypting the secrets that the database holds. The keys, in CASINO_SEED_KEYS, live outside the database.

Server seeds, webhooks' secrets, wallets' signing keys and wallet tokens all use these keys. Whatever else is encrypted
with them must be added to `casino seeds reencrypt`, or it becomes unreadable when an old key is dropped.
"""

import base64
import hashlib
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from casino.core.database import in_pages
from casino.core.usage import UsageError

SHORTEST_KEY = 32
ROWS_AT_A_TIME = 500


def cipher() -> MultiFernet:
    """Return the cipher, which encrypts with the first key and decrypts with any of them."""
    return _cipher_for(tuple(settings.SEED_KEYS))


def key_fingerprints() -> list[str]:
    """Return a fingerprint of each key, in order. The database records the fingerprints of the keys in use."""
    return [hashlib.sha256(f"fingerprint of {key}".encode()).hexdigest() for key in settings.SEED_KEYS]


def encrypt_text(text: str) -> str:
    """Encrypt a secret for a text column. An empty text stays empty, so that SQL can tell that there is no secret."""
    return cipher().encrypt(text.encode()).decode() if text else ""


def decrypt_text(stored: str) -> str:
    """Decrypt what `encrypt_text` returned. Raise `InvalidToken` if none of the keys fits."""
    return cipher().decrypt(stored.encode()).decode() if stored else ""


def reencrypt_column(rows: QuerySet[Any], column: str) -> None:
    """Encrypt a text column of these rows again, under the first key.

    Each page is locked and read afresh, so that a secret which is erased meanwhile is not written back.
    """
    with_secret = rows.filter(**{f"{column}__gt": ""})
    for page in in_pages(with_secret.only("pk"), ROWS_AT_A_TIME):
        with transaction.atomic():
            locked = list(
                with_secret.filter(pk__in=[row.pk for row in page]).order_by("pk").select_for_update(no_key=True)
            )
            for row in locked:
                try:
                    setattr(row, column, encrypt_text(decrypt_text(getattr(row, column))))
                except InvalidToken:
                    raise UsageError(
                        f"The {column} of {row} does not decrypt with any key, so keep them all."
                    ) from None
            rows.model._default_manager.bulk_update(locked, [column])


@cache
def _cipher_for(keys: tuple[str, ...]) -> MultiFernet:
    if not keys or min(map(len, keys)) < SHORTEST_KEY:
        raise UsageError(f"CASINO_SEED_KEYS must list random keys of at least {SHORTEST_KEY} characters each.")
    return MultiFernet(Fernet(base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest())) for key in keys)
