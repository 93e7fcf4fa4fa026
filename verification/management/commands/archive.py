"""The commands `casino archive run` and `casino archive status`."""

from typing import Any

import msgspec
from django.conf import settings
from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat

from casino.archive.models import Month
from casino.core import clock, leases, partitions, schema
from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from casino.core.usage import UsageError
from games.seeds.vault import require_right_keys
from verification import backfill, continuous_audit
from verification.archiving import months, status
from verification.archiving.months import HeldUp
from verification.checkpoints import signer
from verification.models import Bundle


class Command(CasinoCommand):
    help = "Move old history to CASINO_ARCHIVE_URL, as the audit workers do by themselves, or say what has been moved."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("run", help="archive every month that is older than CASINO_HOT_DAYS; play can go on")
        showing = actions.add_parser("status", help="print the database's size and what has been archived")
        showing.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *, action: str, json: bool = False, **options: Any) -> None:
        if action == "run":
            self._run()
        elif json:
            found = msgspec.structs.asdict(status.current(clock.now())) | {"hot_rounds": status.count_hot_rounds()}
            self.stdout.write(msgspec.json.encode(found).decode())
        else:
            self._describe(status.current(clock.now()))

    def _run(self) -> None:
        if not settings.ARCHIVE_URL:
            raise UsageError("Set CASINO_ARCHIVE_URL first, to file:///A/FOLDER or to s3://BUCKET/FOLDER.")
        require_right_keys()
        schema.allow_archiving()
        partitions.make_ahead()
        if months.next_to_archive(clock.now()):
            self._sign_what_is_new()
        while month := months.next_to_archive(clock.now()):
            try:
                self._archive(month)
            except HeldUp as reason:
                self.stdout.write(f"{month} is held up, and nothing has been lost. {reason}")
                self.found_something()
        self.stdout.write(f"No month is waiting to be archived. The next is due on {months.next_due_on()}.")

    def _sign_what_is_new(self) -> None:
        with progress_bar("Auditing what is new") as progress:
            continuous_audit.catch_up(clock.now(), progress)
            while backfill.add_missing_totals(clock.now()):
                pass
        if Bundle.objects.filter(totalled_in=None).exists():
            list(signer.sign_all(clock.now()))

    def _archive(self, month: Month) -> None:
        """Take a month to its end. The lease keeps the workers off, and is not waited for, since that is safe."""
        from verification.archiving import archiver

        same, total = Month.objects.filter(below=month.below), months.estimated_rows(month)
        try:
            with progress_bar(f"Archiving {month}") as progress:
                while (latest := months.next_to_archive(clock.now())) and latest.below == month.below:
                    progress(done := latest.rounds + latest.transfers, max(total, done))
                    leases.extend(same, clock.now() + archiver.LEASE)
                    archiver.take_step(latest)
        finally:
            leases.release(same)
        for each in same:
            size = filesizeformat(each.bytes)
            self.stdout.write(f"Archived {each}. Rounds: {each.rounds:,}. Transfers: {each.transfers:,}. Size: {size}.")

    def _describe(self, found: status.Status) -> None:
        growth = found.growth_bytes_a_day
        lines = [
            f"Archive: {found.url or 'none, because CASINO_ARCHIVE_URL is not set'}",
            f"Kept in PostgreSQL: {f'at least {found.hot_days} days' if found.url else 'all history'}",
            f"Rounds in PostgreSQL: {status.count_hot_rounds():,}",
            f"Database: {filesizeformat(found.database_bytes)}"
            + ("" if growth is None else f", growing by {filesizeformat(growth)} a day"),
            f"Archived months: {found.archived_months:,}",
            f"Archived rounds: {found.archived_rounds:,}, in {filesizeformat(found.archived_bytes)}",
        ]
        if found.next_month_due_on:
            lines.append(f"The next month is due on {found.next_month_due_on}.")
        if found.month_under_way:
            lines.append(f"Under way: {found.month_under_way}. {found.stage}.")
        if found.held_up_by:
            lines.append(f"Held up: {found.held_up_by}")
        self.stdout.write("\n".join(lines))
