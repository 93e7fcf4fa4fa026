"""The command `casino checkpoint`, which audits what is new, and signs a checkpoint over it."""

from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock, staff_log
from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from games.seeds.vault import require_right_keys
from verification import backfill, continuous_audit
from verification.checkpoints import signatures, signer


class Command(CasinoCommand):
    help = "Sign a checkpoint over every round settled and transfer made since the last one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--print-key", action="store_true", help="only print the signing key's public half")

    def handle(self, *, print_key: bool, **options: Any) -> None:
        if print_key:
            self.stdout.write(signatures.public_key())
            return
        require_right_keys()
        with progress_bar("Auditing what is new") as progress:
            continuous_audit.catch_up(clock.now(), progress)
            while backfill.add_missing_totals(clock.now()):
                pass
        for signed in signer.sign_all(now := clock.now()):
            staff_log.record(staff=staff_log.COMMAND_LINE, action="Signed a checkpoint", subject=signed.number, now=now)
            self.stdout.write(
                f"Signed checkpoint {signed.number}. Rounds: {signed.rounds:,}. Transfers: {signed.transfers:,}."
            )
            self.stdout.write(f"Hash: {signed.hash}")
        self.stdout.write(f"Public key: {signatures.public_key()}")
