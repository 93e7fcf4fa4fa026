"""casino seeds"""

from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from casino.core import staff_log
from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from casino.integrations.endpoints import reencrypt_secrets
from casino.players import credentials
from games.rounds import attempts
from games.rounds.retiring import retire_all
from games.seeds.models import RetiredPair
from games.seeds.vault import reencrypt_all, require_right_keys


class Command(CasinoCommand):
    help = "Retire every seed in use, or encrypt them all again."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("retire", help="replace every current and next seed, and close betting on open spins")
        actions.add_parser("reencrypt", help="encrypt every seed and secret under the first of CASINO_SEED_KEYS")

    def handle(self, *, action: str, **options: Any) -> None:
        require_right_keys()
        staff, now = staff_log.COMMAND_LINE, timezone.now()
        if action == "retire":
            with progress_bar("Retiring seeds") as progress:
                players = retire_all(staff=staff, now=now, progress=progress)
            waiting = RetiredPair.objects.count()
            self.stdout.write(f"Players with new seeds: {players:,}. Old seeds hidden until a round ends: {waiting:,}.")
        else:
            reencrypt_secrets()
            credentials.reencrypt_wallet_tokens()
            attempts.reencrypt_wallet_tokens()
            with progress_bar("Encrypting seeds") as progress:
                seeds = reencrypt_all(progress)
            staff_log.record(staff=staff, action="Encrypted all seeds again", after={"seeds": seeds}, now=now)
            self.stdout.write(f"Seeds encrypted under the first key: {seeds:,}. The other keys are no longer needed.")
