"""The command `casino books import`, which stores a game that was made for Stake Engine."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core import clock
from casino.core.commands import CasinoCommand
from casino.core.terminal import progress_bar
from casino.core.usage import UsageError
from games.books import importing
from games.books.sources import MOST_PROBLEMS, InvalidBooks
from games.rules.models import Game
from games.rules.queries import document_of, published
from games.rules.text import laid_out
from games.sdk import ruleset
from games.sdk.ruleset import InvalidRules

_FLAGS = {"slug": "--slug", "name": "--name", "front_end": "--front-end"}


class Command(CasinoCommand):
    help = "Check and store the books of a game that was made for Stake Engine, and print its rules document."

    def add_arguments(self, parser: CommandParser) -> None:
        load = parser.add_subparsers(dest="action", required=True).add_parser("import", description=self.help)
        load.add_argument("folder", metavar="FOLDER", type=Path, help="that has index.json")
        load.add_argument("--slug", required=True, help="the game's id, such as fruit-clusters")
        load.add_argument("--name", required=True, help="that players see")
        load.add_argument("--front-end", metavar="URL", help="of the game's own front end, on an origin of its own")

    def handle(self, *, folder: Path, slug: str, name: str, front_end: str | None, **options: Any) -> None:
        named = {"kind": "books", "slug": slug, "name": name}
        _require_good_flags(named | {"front_end": front_end})
        try:
            with progress_bar("Importing") as progress:
                modes = importing.import_modes(folder=folder, slug=slug, progress=progress, now=clock.now())
        except InvalidBooks as invalid:
            self.stdout = self.stderr  # The output is usually sent to a file, where nobody would look for problems.
            self.report_problems(folder, invalid.problems)
            more = " There may be more problems than these." * (len(invalid.problems) >= MOST_PROBLEMS)
            self.stdout.write(f"Nothing was stored.{more}")
            self.found_something()
        document = named | {"stake": importing.stakes_for(modes), "front_end": front_end, "modes": modes}
        self.print_json(laid_out(document := _keeping_what_is_published(document)))
        try:
            ruleset.check(document)
        except InvalidRules as invalid:
            self.stderr.write(f"The books are stored, but these rules cannot be published.\n{invalid}")


def _keeping_what_is_published(document: dict[str, Any]) -> dict[str, Any]:
    """Keep a published game's front end unless another is given, its stakes if they still fit, and its `variant_of`."""
    if not Game.objects.filter(slug=document["slug"], kind="books").exists():
        return document
    live = document_of(published(document["slug"]).rules_hash)
    kept: dict[str, Any]
    kept = {name: live[name] for name in ("front_end", "variant_of") if name in live and not document.get(name)}
    if live["stake"]["step"] % document["stake"]["step"] == 0:
        kept["stake"] = live["stake"]
    return document | kept


def _require_good_flags(document: dict[str, Any]) -> None:
    """Refuse a bad slug, name or URL at once, and not after a long import."""
    try:
        ruleset.read(document)
    except InvalidRules as invalid:
        if found := [f"{_FLAGS[each.place]}: {each.message}" for each in invalid.problems if each.place in _FLAGS]:
            raise UsageError("\n".join(found)) from None
