"""casino rebuild"""

from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from casino.core import staff_log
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
        for finding in found.findings:
            self.stdout.write(str(finding))
        self.stdout.write(
            f"Rounds compared: {found.rounds_compared:,}. Wallets compared: {found.wallets_compared:,}. "
            f"Differences: {len(found.findings) or 'none'}."
        )
        if found.findings and (check or not self._mend(found)):
            self.found_something()

    def _mend(self, found: rebuild.Differences) -> bool:
        blockers = rebuild.mend(found)
        mended = len(found.findings) - len(blockers)
        after = {"mended": mended, "left": len(blockers)}
        staff_log.record(staff=staff_log.COMMAND_LINE, action="Rebuilt state", after=after, now=timezone.now())
        self.stdout.write(f"Mended: {mended:,}.")
        for blocker in blockers:
            self.stdout.write(f"Left as it is, because its history is in doubt. {blocker}")
        return not blockers
