"""casino backup"""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from casino.archive.models import Month
from casino.core import clock, staff_log
from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from casino.core.usage import UsageError
from casino.runtime import backups, embedded
from games.seeds.vault import require_right_keys


class Command(CasinoCommand):
    help = "Write the embedded database and its keys to one file. Play can go on meanwhile."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help="a new file (one named for the time)")

    def handle(self, *, file: Path | None, **options: Any) -> None:
        postgres, now = embedded.surroundings().postgres(), clock.now()
        if (file := file or Path(f"evenhand-{now:%Y%m%d-%H%M%S}.tar")).exists():
            raise UsageError(f"{file} is already there. Name a new file.")
        require_right_keys()
        try:
            with progress_bar("Backing up"):
                backups.write(file, postgres, now)
        except OSError as error:
            raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
        staff_log.record(staff=staff_log.COMMAND_LINE, action="Made a backup", now=now)
        self.stdout.write(f"Wrote {file}. It holds the keys and the hidden seeds, so keep it as secret as the server.")
        if months := Month.objects.exclude(dropped_at=None).count():
            self.stdout.write(
                f"It does not hold the {months:,} archived month{'s' * (months > 1)}. Keep a copy of the archive too, "
                f"which is in {settings.ARCHIVE_URL or 'the store that CASINO_ARCHIVE_URL names'}."
            )
