"""casino rules"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psycopg
from django.core.management.base import CommandParser
from django.utils import timezone

from casino.core import documents, schema
from casino.core.commands import CasinoCommand
from casino.core.files import read_document
from casino.core.staff_log import COMMAND_LINE
from casino.core.terminal import progress_bar, whole_number
from casino.core.usage import UsageError
from games.rules import figures, simulating
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.operations import publish
from games.sdk import ruleset
from games.sdk.ruleset import InvalidRules, Ruleset


class Command(CasinoCommand):
    help = "Check a rules document, or publish it."
    needs_schema = False

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        check = actions.add_parser("check", help="list its problems, or print its PAR sheet")
        check.add_argument("file", metavar="FILE", type=Path)
        check.add_argument("--json", action="store_true", help="print JSON")
        check.add_argument(
            "--simulate", metavar="ROUNDS", type=whole_number(1, 10**10), help="add the figures that need simulation"
        )
        check.add_argument("--stake", type=whole_number(1), help="for the cost per hour (the lowest stake)")
        check.add_argument(
            "--rounds-per-hour",
            type=whole_number(1, figures.MOST_ROUNDS_PER_HOUR),
            default=figures.ROUNDS_PER_HOUR,
            help="for the cost per hour (%(default)s)",
        )
        publishing = actions.add_parser("publish", help="make it its game's current version")
        publishing.add_argument("file", metavar="FILE", type=Path)

    def handle(self, *, action: str, file: Path, **options: Any) -> None:
        document = read_document(file, ruleset.MOST_MEBIBYTES)
        try:
            with calling_engine(f"of {file}", OSError, UsageError, psycopg.Error):
                self._act(action, file, document, options)
        except OutOfOrder as fault:
            raise UsageError(f"The engine of {file} is out of order. {fault.cause}") from None

    def _act(self, action: str, file: Path, document: object, options: dict[str, Any]) -> None:
        try:
            if action == "publish":
                self._publish(document)
            else:
                self._print_sheet(ruleset.check(document), options)
        except InvalidRules as invalid:
            self._print_problems(file, invalid, as_json=options.get("json", False))
            self.found_something()

    def _publish(self, document: object) -> None:
        schema.require_current()
        version, is_new = publish(document=document, staff=COMMAND_LINE, now=timezone.now())
        self.stdout.write(f"Published {version}." if is_new else f"Nothing changed: this is {version}.")
        self.stdout.write(f"Rules hash: {version.rules_hash}")

    def _print_sheet(self, rules: Ruleset, options: dict[str, Any]) -> None:
        pace = figures.Pace.of(rules, options["stake"], options["rounds_per_hour"])
        tallies = None
        if options["simulate"]:
            with progress_bar("Simulating") as progress:
                tallies = simulating.on_all_cores(rules, options["simulate"], progress)
        if options["json"]:
            bets = [asdict(bet) for bet in figures.bet_figures(rules, pace)]
            sheet = {"rules_hash": rules.hash, **asdict(pace), "bets": bets, **figures.breakdown_figures(rules)}
            simulated = {"simulation": simulating.figures(tallies)} if tallies else {}
            self.stdout.write(json.dumps(sheet | simulated, indent=2))
            return
        self.stdout.write(f"{documents.quote(rules.name)} ({rules.slug}) is valid.\nRules hash: {rules.hash}")
        for table in figures.tables(rules, pace) + (simulating.tables(tallies) if tallies else []):
            self.stdout.write(f"\n{table.title}")
            lines = (table.columns, *table.rows)
            first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
            for label, *cells in lines:
                self.stdout.write("   ".join(["", label.ljust(first), *map(str.rjust, cells, widths)]))

    def _print_problems(self, file: Path, invalid: InvalidRules, *, as_json: bool) -> None:
        if as_json:
            problems = [{"place": problem.place, "message": problem.message} for problem in invalid.problems]
            self.stdout.write(json.dumps({"problems": problems}, indent=2))
        else:
            self.report_problems(file, invalid.problems)
