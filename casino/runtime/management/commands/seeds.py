"""casino seeds"""

from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock, key_users, staff_log
from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from casino.integrations.endpoints import reencrypt_secrets
from casino.players import credentials
from casino.runtime.retirements import finish_retirement
from games.rounds import wallet_debits
from games.seeds import restores
from games.seeds.vault import reencrypt_all, require_right_keys


class Command(CasinoCommand):
    help = "Retire every seed in use, or encrypt them all again."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("retire", help="replace every current and next seed, close betting, and finish open rounds")
        actions.add_parser("reencrypt", help="encrypt every seed and secret under the first of CASINO_SEED_KEYS")

    def handle(self, *, action: str, **options: Any) -> None:
        require_right_keys()
        staff, now = staff_log.COMMAND_LINE, clock.now()
        if action == "retire":
            restores.begin_retirement(started_by=staff)
            finish_retirement(self.stdout)
        else:
            key_users.require_only_first_key_in_use()
            reencrypt_secrets()
            credentials.reencrypt_wallet_tokens()
            wallet_debits.reencrypt_wallet_tokens()
            with progress_bar("Encrypting seeds") as progress:
                seeds = reencrypt_all(progress)
            staff_log.record(staff=staff, action="Encrypted all seeds again", after={"seeds": seeds}, now=now)
            self.stdout.write(f"Seeds encrypted under the first key: {seeds:,}. The other keys are no longer needed.")
