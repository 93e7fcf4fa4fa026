"""What `casino players import` and `casino free-rounds grant` have in common."""

from pathlib import Path

from django.core.management.base import CommandParser

from casino.core.commands import CasinoCommand
from casino.core.documents import quote
from casino.core.refusals import Refusal
from casino.core.terminal import progress_bar
from casino.core.usage import UsageError
from casino.integrations.uploads.jobs import Job
from casino.integrations.uploads.player_files import PlayerFile
from casino.players.brands import require_brands
from casino.players.models import Brand


class UploadCommand(CasinoCommand):
    def add_action(self, parser: CommandParser, name: str, purpose: str) -> CommandParser:
        action: CommandParser = parser.add_subparsers(dest="action", required=True).add_parser(name, help=purpose)
        action.add_argument("brand", metavar="BRAND")
        action.add_argument("file", metavar="FILE", type=Path, help="CSV, .xlsx, .xls or .ods")
        action.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing")
        return action

    def brand_named(self, slug: str) -> Brand:
        require_brands([slug])
        return Brand.objects.get(slug=slug)

    def carry_out(self, job: Job, path: Path, file: PlayerFile, *, dry_run: bool) -> None:
        """Apply the file and print the outcome. If the file has any problem, list them all instead, and exit with 1."""
        for sentence in file.method:
            self.stdout.write(sentence)
        if file.problems:
            self.report_problems(path, file.problems)
            self.stdout.write("Nothing was changed.")
            self.found_something()
        try:
            with progress_bar("Checking" if dry_run else "Granting" if job.terms else "Importing") as progress:
                outcome = job.run(file.rows, dry_run=dry_run, progress=progress)
        except Refusal as refusal:
            raise UsageError(f"{refusal.detail} What was done so far stays. Run it again to go on.") from None
        for remark in outcome.passed_over:
            self.stdout.write(f"Row {remark.row} ({quote(remark.external_id)}): {remark.text}")
        for label, figure in job.figures(outcome):
            self.stdout.write(f"{label}: {figure}")
        if dry_run:
            self.stdout.write("This was a dry run, so nothing was changed.")
