"""casino free-rounds"""

from argparse import ArgumentTypeError
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock, documents, files
from casino.core.refusals import Refusal
from casino.core.staff_log import COMMAND_LINE
from casino.core.terminal import whole_number
from casino.core.usage import UsageError
from casino.integrations.uploads.commands import UploadCommand
from casino.integrations.uploads.jobs import Job
from casino.integrations.uploads.player_files import read_ids
from games.rounds import campaigns
from games.rounds.free_rounds import MOST_IN_A_GRANT


class Command(UploadCommand):
    help = "Grant a campaign's free rounds to the players in a spreadsheet, once each."

    def add_arguments(self, parser: CommandParser) -> None:
        grant = self.add_action(parser, "grant", "grant to each player in the column external_id")
        grant.add_argument("--campaign", metavar="NAME", type=str.strip, required=True)
        grant.add_argument("--game", metavar="SLUG", required=True)
        bet = grant.add_mutually_exclusive_group(required=True)
        bet.add_argument("--stake", metavar="N", type=_stake, help="in the currency's smallest unit")
        bet.add_argument(
            "--bet", metavar="JSON", type=_bet, help="for a game that needs more, as `POST rounds` takes it"
        )
        grant.add_argument("--count", metavar="N", type=whole_number(1, MOST_IN_A_GRANT), required=True)
        grant.add_argument("--currency", metavar="CODE", help="(the brand's first)")
        grant.add_argument("--expires", metavar="DATE", type=_day, required=True, help="the last of the brand's days")

    def handle(self, *, file: Path, dry_run: bool, **options: Any) -> None:
        brand = self.brand_named(options["brand"])
        try:
            terms = campaigns.make_terms(
                brand,
                name=options["campaign"],
                game=options["game"],
                bet={"stake": options["stake"]} if options["stake"] else options["bet"],
                count=options["count"],
                currency=brand.currency(options["currency"]).code,
                last_day=options["expires"],
            )
            campaigns.find_or_draft(brand, terms, clock.now())
        except Refusal as refusal:
            needs_more = options["stake"] and {"selection", "bets"} & set(refusal.facts.get("errors", ()))  # type: ignore[call-overload]
            raise UsageError(
                refusal.detail + (" Give this game's whole bet with --bet." if needs_more else "")
            ) from None
        with files.reading(file) as stream:
            found = read_ids(stream)
        self.stdout.write(f"Each player gets {terms.describe(brand)}.")
        self.carry_out(Job(brand, terms, COMMAND_LINE), file, found, dry_run=dry_run)


def _stake(text: str) -> int:
    try:
        return whole_number(1)(text)
    except ArgumentTypeError as error:
        raise ArgumentTypeError(f"{error}. Give it in the currency's smallest unit, so that 0.20 is 20") from None


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{documents.quote(text)} is not a date written as YYYY-MM-DD") from None


def _bet(text: str) -> dict[str, Any]:
    try:
        bet = documents.parse(text.encode(errors="replace"))
    except documents.Unreadable as error:
        raise ArgumentTypeError(str(error)) from None
    if not isinstance(bet, dict):
        raise ArgumentTypeError('it must be a JSON object, such as {"bets": {"1": 10}}')
    return bet
