"""casino operator-key"""

from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock
from casino.core.commands import CasinoCommand
from casino.core.refusals import Invalid
from casino.core.staff_log import COMMAND_LINE
from casino.core.usage import UsageError
from casino.players.brands import require_brands
from casino.players.models import DEFAULT_BRAND, Scope
from casino.players.operator_keys import issue_operator_key


class Command(CasinoCommand):
    help = "Print a new key for the operator's routes. Only its hash is kept, so it is shown once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="which of your systems will use it")
        parser.add_argument("--brand", metavar="SLUG", default=DEFAULT_BRAND, help="whose it is (%(default)s)")
        parser.add_argument("--scope", action="append", choices=Scope.values, help="may be repeated (all of them)")

    def handle(self, *, name: str, brand: str, scope: list[str] | None, **options: Any) -> None:
        if not (name.strip() and name.isprintable() and len(name) <= 100):
            raise UsageError("A key's name must be 1 to 100 printable characters.")
        require_brands([brand])
        try:
            key = issue_operator_key(name=name, brand=brand, scopes=scope or (), staff=COMMAND_LINE, now=clock.now())
        except Invalid as refusal:
            raise UsageError(refusal.detail) from None
        self.stdout.write(key)
