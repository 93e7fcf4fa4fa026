"""casino audit"""

from typing import Any

import msgspec
from django.core.management.base import CommandParser

from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from games.seeds.vault import require_right_keys
from verification.audit import audit


class Command(CasinoCommand):
    help = "Replay every round and reconcile every wallet. Exits with 1 if anything is wrong."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *, json: bool, **options: Any) -> None:
        require_right_keys()
        with progress_bar("Replaying rounds") as progress:
            report = audit(progress)
        if json:
            self.stdout.write(msgspec.json.format(msgspec.json.encode(report)).decode())
        else:
            for finding in report.findings:
                self.stdout.write(str(finding))
            self.stdout.write(
                f"Rounds replayed: {report.rounds:,}. Wallets reconciled: {report.wallets:,}. "
                f"Findings: {len(report.findings) or 'none'}."
            )
        if report.findings:
            self.found_something()
