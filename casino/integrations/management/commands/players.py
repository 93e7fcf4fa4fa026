"""casino players"""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock, files
from casino.core.spreadsheets.dates import DateOrder
from casino.core.staff_log import COMMAND_LINE
from casino.integrations.uploads.commands import UploadCommand
from casino.integrations.uploads.jobs import Job
from casino.integrations.uploads.player_files import read_players
from games.seeds.vault import require_right_keys


class Command(UploadCommand):
    help = "Import a brand's players from a spreadsheet, with their self-exclusions and balances."

    def add_arguments(self, parser: CommandParser) -> None:
        purpose = "read the columns external_id and date_of_birth, and optionally excluded_until and balance_CODE"
        self.add_action(parser, "import", purpose).add_argument(
            "--dates", choices=[each.value for each in DateOrder], help="how to read a date such as 01/02/1990"
        )

    def handle(self, *, brand: str, file: Path, dates: str | None, dry_run: bool, **options: Any) -> None:
        job = Job(self.brand_named(brand), None, COMMAND_LINE)
        require_right_keys()
        with files.reading(file) as stream:
            found = read_players(stream, job.brand, DateOrder(dates) if dates else None, clock.now())
        self.carry_out(job, file, found, dry_run=dry_run)
