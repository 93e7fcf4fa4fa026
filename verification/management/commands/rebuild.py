"""The command `casino rebuild`, which compares derived rows with history, and mends them."""

from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock, staff_log
from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from verification import rebuild


class Command(CasinoCommand):
    help = "Rebuild round state, balances and reports from history. It is safe while play goes on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--check", action="store_true", help="only compare; exit with 1 on a difference")

    def handle(self, *, check: bool, **options: Any) -> None:
        with progress_bar("Comparing rounds") as progress:
            found = rebuild.compare(progress)
        findings = found.findings
        for finding in findings:
            self.stdout.write(str(finding))
        self.stdout.write(
            f"Rounds compared: {found.rounds_compared:,}. Wallets compared: {found.wallets_compared:,}. "
            f"Differences: {len(findings) or 'none'}."
        )
        if findings and (check or not self._mend(found)):
            self.found_something()

    def _mend(self, found: rebuild.Comparison) -> bool:
        """Mend what can be mended, and return whether that was everything."""
        now = clock.now()
        outcome = rebuild.mend(found.repairs, staff=staff_log.COMMAND_LINE, now=now)
        after = {"mended": len(outcome.mended), "left": len(found.findings) - len(outcome.mended)}
        staff_log.record(staff=staff_log.COMMAND_LINE, action="Rebuilt state", after=after, now=now)
        self.stdout.write(f"Mended: {len(outcome.mended):,}.")
        for doubt in outcome.doubts:
            self.stdout.write(f"Left as it is, because its history is in doubt. {doubt}")
        return not outcome.doubts
