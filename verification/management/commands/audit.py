"""The command `casino audit`, which runs a full audit in this process."""

from typing import Any

import msgspec
from django.core.management.base import CommandParser

from casino.core import clock
from casino.core.commands import CasinoCommand
from casino.core.documents import printable
from casino.core.staff_log import COMMAND_LINE
from casino.core.terminal import progress_bar
from games.seeds.vault import require_right_keys
from verification.audit import audit
from verification.checkpoints import anchor
from verification.models import AuditRun


class Command(CasinoCommand):
    help = "Replay every round, reconcile every wallet and check every checkpoint. Exits with 1 if anything is wrong."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *, json: bool, **options: Any) -> None:
        require_right_keys()
        if warning := anchor.warning():
            self.stderr.write(warning)
        run = AuditRun(started_by=COMMAND_LINE, started_at=clock.now())
        # Findings are printed as they come, so that no number of them fills memory.
        if json:
            self.stdout.write('{"findings": [', ending="")
        with progress_bar("Auditing") as progress:
            for number, finding in enumerate(audit(run, progress)):
                if json:
                    self.stdout.write(
                        (",\n  " if number else "\n  ") + msgspec.json.encode(finding).decode(), ending=""
                    )
                else:
                    self.stdout.write(printable(finding.with_remedy))
        if json:
            self.stdout.write(f'], "rounds": {run.rounds + run.archived_rounds}, "wallets": {run.wallets}}}')
        else:
            archived = f"Archived rounds checked: {run.archived_rounds:,}. " if run.archived_rounds else ""
            self.stdout.write(
                f"Rounds replayed: {run.rounds:,}. {archived}Wallets reconciled: {run.wallets:,}. "
                f"Findings: {run.findings or 'none'}."
            )
        if run.findings:
            self.found_something()
