"""Encrypt the wallet tokens that version 0.1.0 stored in plain text."""

from typing import Any

from django.db import migrations

from casino.core.database import in_pages
from casino.core.encryption import encrypt_text, key_fingerprints
from casino.core.usage import UsageError


def encrypt_wallet_tokens(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    sessions = apps.get_model("players", "Session").objects.using(database)
    attempts = apps.get_model("rounds", "Attempt").objects.using(database)
    for rows in (sessions, attempts.filter(status__in=["standing", "opened", "dead"])):
        for page in in_pages(rows.filter(wallet_token__gt=""), 500):
            record_the_key(apps.get_model("seeds", "SeedKey").objects.using(database))
            for row in page:
                row.wallet_token = encrypt_text(row.wallet_token)
            rows.bulk_update(page, ["wallet_token"])


def record_the_key(keys_in_use: Any) -> None:
    """Refuse keys that are not this database's, since tokens encrypted with those could never be read again."""
    held = key_fingerprints()
    if not held or keys_in_use.exclude(fingerprint__in=held).exists():
        raise UsageError(
            "The seeds in this database are encrypted with another key. "
            "Add it to CASINO_SEED_KEYS, or set CASINO_DATA to the folder that holds it."
        )
    keys_in_use.get_or_create(fingerprint=held[0])


class Migration(migrations.Migration):
    dependencies = [
        ("integrations", "0003_debt_triggers"),
        ("players", "0007_own_wallets"),
        ("rounds", "0006_attempts_in_doubt"),
        ("seeds", "0001_initial"),
    ]

    operations = [migrations.RunPython(encrypt_wallet_tokens)]
