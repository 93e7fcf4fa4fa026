"""casino games"""

import shlex
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from casino.core.commands import CasinoCommand
from casino.core.documents import printable
from casino.core.terminal import progress_bar, whole_number
from casino.core.usage import UsageError
from games import conformance, scaffold
from games.sdk.registry import installed


class Command(CasinoCommand):
    help = "List the installed kinds of game, start a new one, or check one. None of them needs a server."
    needs_schema = False

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="each kind, its package and its shipped games; exits with 1 if one is broken")
        new = actions.add_parser("new", help="write a small working game")
        new.add_argument("folder", metavar="FOLDER", type=Path)
        new.add_argument("--kind", help="the name of the new kind of game (the folder's name)")
        check = actions.add_parser(
            "check", help="find out whether a game will work once published; exits with 1 if not"
        )
        check.add_argument("kind", metavar="KIND")
        check.add_argument(
            "--rounds",
            type=whole_number(1000, 10**9),
            default=conformance.ROUNDS,
            help="how many rounds to simulate for each shipped game (%(default)s)",
        )

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "list":
            self._list()
        elif action == "new":
            self._new(options["folder"], options["kind"])
        else:
            self._check(options["kind"], options["rounds"])

    def _list(self) -> None:
        packages = installed().packages
        kinds = max(map(len, packages), default=0)
        names = max((len(each.name) for each in packages.values()), default=0)
        for kind, package in packages.items():
            slugs = ", ".join(file.name.removesuffix(".json") for file in package.documents("shipped"))
            self.stdout.write(f"{kind:<{kinds}}   {package.name:<{names}}   {slugs}")
        for failure in installed().failures:
            self.stdout.write(str(failure))
        if installed().failures:
            self.found_something()

    def _new(self, folder: Path, kind: str | None) -> None:
        kind, python = scaffold.write(folder, kind), shlex.quote(sys.executable)
        self.stdout.write(
            f"Wrote the game {kind} in {folder}. Install it, check it, and publish it:\n"
            f"  {python} -m pip install -e {shlex.quote(str(folder.resolve()))}\n"
            f"  casino games check {kind}\n"
            "  casino setup\n"
            "Then start the server again. docs/adding-a-game.md goes on from here."
        )

    def _check(self, kind: str, rounds: int) -> None:
        if kind not in installed().packages:
            if not any(failure.kind == kind for failure in installed().failures):
                known = ", ".join(installed().packages)
                raise UsageError(
                    printable(f"There is no kind {kind}, only {known}. Install its package with pip first.")
                )
            self.stdout.write(installed().why_missing(kind))
            self.found_something()
        with progress_bar("Checking") as progress:
            report = conformance.check(kind, rounds, progress)
        self.stdout.write(str(report))
        if report.failed:
            self.found_something()
