"""casino operator-key"""

from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from casino.core.commands import CasinoCommand
from casino.core.staff_log import COMMAND_LINE
from casino.core.usage import UsageError
from casino.players.operator_keys import issue_operator_key


class Command(CasinoCommand):
    help = "Print a new key for the operator's routes. Only its hash is kept, so it is shown once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="which of your systems will use it")

    def handle(self, *, name: str, **options: Any) -> None:
        if not (name.strip() and name.isprintable() and len(name) <= 100):
            raise UsageError("A key's name must be 1 to 100 printable characters.")
        self.stdout.write(issue_operator_key(name=name, staff=COMMAND_LINE, now=timezone.now()))
