"""casino wallet"""

import asyncio
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock, files, http
from casino.core.commands import CasinoCommand
from casino.core.documents import is_text
from casino.core.refusals import Invalid
from casino.core.staff_log import COMMAND_LINE
from casino.core.terminal import whole_number
from casino.core.usage import UsageError
from casino.integrations import endpoints
from casino.integrations.models import Endpoint, EndpointKind
from casino.integrations.wallets import wire
from casino.integrations.wallets.conformance import Trial
from casino.integrations.wallets.differences import Amounts
from casino.integrations.wallets.reconciliation import reconcile
from casino.players.brands import require_brands
from games.seeds.vault import require_right_keys


class Command(CasinoCommand):
    help = "Reconcile, try out or change the key of a brand's own wallet."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        books = actions.add_parser(
            "reconcile", help="compare the operator's statement, CSV or a workbook, with our books"
        )
        check = actions.add_parser("check", help="try the wallet on a test player, and say what to mend")
        rotate = actions.add_parser("rotate-key", help="make a new signing key, and print its public half")
        for action in (books, check, rotate):
            action.add_argument("brand", metavar="BRAND")
        books.add_argument("file", metavar="FILE", type=Path)
        meaning = "hundred-thousandths as sent, the currency's smallest unit, or whole units such as 1.50 (%(default)s)"
        books.add_argument("--amounts", choices=[each.value for each in Amounts], default="wire", help=meaning)
        books.add_argument("--since", type=date.fromisoformat, metavar="DAY", help="the first UTC day that it covers")
        books.add_argument("--until", type=date.fromisoformat, metavar="DAY", help="the last")
        check.add_argument("--user", required=True, help="the external id of a test player who has some funds")
        check.add_argument("--token", required=True, help="a wallet_token of theirs")
        check.add_argument("--expired-token", help="one that has expired (a made-up one)")
        check.add_argument("--currency", help="(the brand's first)")
        check.add_argument("--game", default="bingo", help="the game_code to send (%(default)s)")
        rotate.add_argument(
            "--in-hours", type=whole_number(0, 720), default=24, help="the earliest that it begins to sign (24)"
        )

    def handle(self, *, action: str, brand: str, **options: Any) -> None:
        require_brands([brand])
        if not (endpoint := endpoints.find(brand, EndpointKind.WALLET)):
            raise UsageError(f"The brand {brand} has no wallet of its own.")
        {"reconcile": self._reconcile, "check": self._check, "rotate-key": self._rotate}[action](endpoint, options)

    def _reconcile(self, endpoint: Endpoint, options: dict[str, Any]) -> None:
        if options["since"] and options["until"] and options["since"] > options["until"]:
            raise UsageError("--until must not be before --since.")
        amounts = Amounts(options["amounts"])
        with (
            files.reading(options["file"]) as stream,
            reconcile(endpoint.brand, stream, amounts, options["since"], options["until"]) as found,
        ):
            for difference in found.differences:
                self.stdout.write(str(difference))
        for sentence in found.method:
            self.stdout.write(sentence)
        count = f"{found.difference_count:,}" if found.difference_count else "none"
        self.stdout.write(
            f"Transactions read: {found.line_count:,}. Bets compared: {found.bet_count:,}. Differences: {count}."
        )
        if found.difference_count:
            self.found_something()

    def _check(self, endpoint: Endpoint, options: dict[str, Any]) -> None:
        require_right_keys()
        expired = options["expired_token"] or ""
        if not all(map(is_text, (options["user"], options["token"], options["game"], expired))):
            raise UsageError("The user, the tokens and the game must be UTF-8 text.")
        try:
            player = wire.about(endpoint.brand, options["user"], options["token"], options["game"], options["currency"])
        except Invalid as refusal:
            raise UsageError(refusal.detail) from None
        if not asyncio.run(self._passes(Trial(wire.Wallet.at(endpoint), player, expired))):
            self.found_something()

    async def _passes(self, trial: Trial) -> bool:
        passes = True
        async for result in trial.results():
            self.stdout.write(f"FAIL  {result.claim}. {result.advice}" if result.advice else f"ok    {result.claim}.")
            passes &= not result.advice
        await http.close()
        return passes

    def _rotate(self, endpoint: Endpoint, options: dict[str, Any]) -> None:
        require_right_keys()
        now, overlap = clock.now(), timedelta(hours=options["in_hours"])
        public_key = endpoints.rotate_secret(
            brand=endpoint.brand, kind=EndpointKind.WALLET, overlap=overlap, staff=COMMAND_LINE, reason="", now=now
        )
        self.stdout.write(public_key)
        self.stderr.write(
            f"It signs from {now + overlap:%Y-%m-%d %H:%M} UTC, once the wallet accepts it. "
            "Until then the old key signs."
        )
