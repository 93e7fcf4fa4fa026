"""casino rotate-keys"""

import secrets
from typing import Any

from django.conf import settings
from django.core.management import call_command

from casino.core import clock, staff_log
from casino.core.commands import CasinoCommand
from casino.core.usage import UsageError
from casino.runtime import embedded, folders
from games.seeds.vault import require_right_keys
from verification.checkpoints import signatures


class Command(CasinoCommand):
    help = "Replace the data folder's seed-encryption key and signing key. Old rounds and checkpoints still verify."

    def handle(self, **options: Any) -> None:
        surroundings = embedded.surroundings()
        if given := [name for name in ("CASINO_SEED_KEYS", "CASINO_SIGNING_KEY") if surroundings.given.get(name)]:
            raise UsageError(f"{given[0]} is set in the environment, so it is yours to rotate. See docs/operations.md.")
        require_right_keys()
        with surroundings.alone():
            # In this order, a crash at any point leaves every key that is still needed.
            seed_key, trusted = secrets.token_hex(32), signatures.trusted_keys()
            settings.SEED_KEYS, settings.SIGNING_KEY = [seed_key, *settings.SEED_KEYS], secrets.token_hex(32)
            keys = {"CASINO_SEED_KEYS": ",".join(settings.SEED_KEYS), "CASINO_SIGNING_KEY": settings.SIGNING_KEY}
            folders.keep_secrets(surroundings.data, keys | {"CASINO_TRUSTED_KEYS": ",".join(sorted(trusted))})
            call_command("seeds", "reencrypt", stdout=self.stdout)
            folders.keep_secrets(surroundings.data, {"CASINO_SEED_KEYS": seed_key})
        after = {"public_key": signatures.public_key()}
        staff_log.record(staff=staff_log.COMMAND_LINE, action="Rotated the keys", after=after, now=clock.now())
        self.stdout.write(
            f"New public key: {signatures.public_key()}\nPublish it beside the old, and make a new backup."
        )
