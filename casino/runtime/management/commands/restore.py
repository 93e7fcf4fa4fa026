"""casino restore"""

from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db import connections

from casino.archive.models import Month
from casino.core import clock, journal, staff_log
from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from casino.core.usage import UsageError
from casino.runtime import backups, embedded, folders
from casino.runtime.retirements import finish_retirement
from games.seeds import commit_marks, restores
from games.seeds.models import Retirement
from verification.checkpoints import anchor


class Command(CasinoCommand):
    help = "Restore a backup into a new data folder, and retire its seeds, which players may have been shown since."
    needs_schema = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        surroundings = embedded.surroundings()
        postgres, data = surroundings.postgres(), surroundings.data
        with connections["owner"].temporary_connection():
            if connections["owner"].introspection.table_names() and not surroundings.restore_marker.exists():
                raise UsageError(f"{data} already holds a casino. Set CASINO_DATA to a new folder.")
        with surroundings.alone(), backups.reading(file, data) as (manifest, dump):
            surroundings.restore_marker.touch()
            folders.keep_secrets(data, manifest.secrets)
            if not surroundings.given.get("CASINO_SEED_KEYS"):
                settings.SEED_KEYS = manifest.secrets["CASINO_SEED_KEYS"].split(",")
            with progress_bar("Restoring"):
                backups.load(dump, postgres)
            anchor.advance(manifest.anchor)
            if manifest.anchor_folder:
                journal.adopt(Path(manifest.anchor_folder))
                commit_marks.adopt(Path(manifest.anchor_folder))
            self._set_up_with_new_seeds(manifest.made_at)
            after = {"made_at": manifest.made_at.isoformat()}
            staff_log.record(staff=staff_log.COMMAND_LINE, action="Restored a backup", after=after, now=clock.now())
            surroundings.restore_marker.unlink()
        self.stdout.write(f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC into {data}.")
        if last := Month.objects.exclude(dropped_at=None).order_by("below").last():
            self.stdout.write(
                f"Its history up to the end of {last} is in an archive, and not in the backup. Set CASINO_ARCHIVE_URL "
                "to that archive or a copy of it, and `casino audit` will check every file."
            )

    def _set_up_with_new_seeds(self, made_at: datetime) -> None:
        """Run `setup`, which notices the restore and retires the seeds, unless the backup is too old to show it."""
        began = clock.now()
        call_command("setup", stdout=self.stdout)
        if not Retirement.objects.filter(started_at__gte=began).exists():
            restores.begin_retirement(
                started_by=restores.AUTOMATIC, cause="A backup has been restored.", restored_to=made_at
            )
            finish_retirement(self.stdout)
