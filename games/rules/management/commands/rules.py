"""casino rules"""

import json
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import psycopg
from django.core.management.base import CommandParser

from casino.core import clock, documents, schema
from casino.core.commands import CasinoCommand
from casino.core.files import read_document, reading
from casino.core.refusals import Refusal
from casino.core.staff_log import COMMAND_LINE
from casino.core.terminal import decimal_number, progress_bar, whole_number
from casino.core.usage import UsageError
from games.rules import all_cores, figures, seed_search, simulation_report, strips, tuning
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.operations import publish
from games.rules.text import laid_out
from games.sdk import playing, ruleset
from games.sdk.reading import Problem
from games.sdk.ruleset import InvalidRules, Ruleset
from games.sdk.sheet import NoPrice
from games.sdk.simulation import Tally
from games.sdk.strips import Target


class Command(CasinoCommand):
    help = "Check a rules document, tune it, find a rare round of it, or publish it."
    needs_schema = False

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, does: str) -> CommandParser:
            added = actions.add_parser(name, help=does, description=does)
            added.add_argument("file", metavar="FILE", type=Path)
            return added

        check = action("check", "list its problems, or print its PAR sheet")
        check.add_argument("--json", action="store_true", help="print JSON")
        check.add_argument("--xlsx", metavar="OUT", type=Path, help="also write the PAR sheet as a workbook")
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
        load = action("strips", "print it with reel strips from a spreadsheet")
        load.add_argument("sheet", metavar="SHEET", type=Path, help="CSV or .xlsx, with a column for each reel")
        load.add_argument("--set", dest="which", default="base", help="base, or free for the free spins' (base)")
        tune = action("tune", "print it with its strips changed to meet a target")
        tune.add_argument(
            "--return", metavar="PERCENT", type=decimal_number(*tuning.RETURNS), required=True, help="after the cap"
        )
        tune.add_argument("--hit-rate", metavar="PERCENT", type=decimal_number(1, 100))
        find = action("find", "print seeds and a nonce that give a rare round, as a body for POST verify")
        find.add_argument(
            "--min-win", metavar="STAKES", type=decimal_number(0, 10**12), help="that pays so many first stakes"
        )
        find.add_argument("--bonus", action="store_true", help="that has a bonus")
        find.add_argument("--bet", help="a bet of its PAR sheet (the first)")
        find.add_argument("--stake", type=whole_number(1), help="(the lowest)")
        find.add_argument("--rounds", type=whole_number(1, 10**10), default=10**7, help="to try at most (ten million)")
        find.add_argument("--rules-version", type=whole_number(1), default=1, help="that it is published as (1)")
        for seeded in (tune, find):
            seeded.add_argument("--seed", type=whole_number(0), default=0, help="another gives another result (0)")
        action("publish", "make it its game's current version")

    def handle(self, *, action: str, file: Path, **options: Any) -> None:
        document = read_document(file, ruleset.MOST_MEBIBYTES)
        try:
            with calling_engine(f"of {file}", OSError, UsageError, psycopg.Error, InvalidRules):
                getattr(self, f"_{action}")(document, options | {"file": file})
        except OutOfOrder as fault:
            raise UsageError(f"The engine of {file} is out of order. {fault.cause}") from None
        except Refusal as refusal:
            raise UsageError(refusal.detail) from None
        except InvalidRules as invalid:
            self._print_problems(file, invalid, as_json=options.get("json", False))
            self.found_something()

    def _publish(self, document: object, _options: dict[str, Any]) -> None:
        schema.require_current()
        version, is_new = publish(document=document, staff=COMMAND_LINE, now=clock.now())
        self.stdout.write(f"Published {version}." if is_new else f"Nothing changed: this is {version}.")
        self.stdout.write(f"Rules hash: {version.rules_hash}")

    def _check(self, document: object, options: dict[str, Any]) -> None:
        try:
            rules = ruleset.check(document)
        except InvalidRules as invalid:
            if options["json"] or not invalid.priced:
                raise
            self.report_problems(options["file"], invalid.problems)
            self._print_sheet(invalid.priced, options)
            self.found_something()
        if not options["json"]:
            self.stdout.write(f"{documents.quote(rules.name)} ({rules.slug}) is valid.\nRules hash: {rules.hash}")
        self._print_sheet(rules, options)

    def _print_sheet(self, rules: Ruleset, options: dict[str, Any]) -> None:
        tallies = {}
        pace = figures.Pace.of(rules, options["stake"], options["rounds_per_hour"])
        if options["simulate"]:
            _require_no_books(rules)
            with progress_bar("Simulating") as progress:
                tallies = simulation_report.on_all_cores(rules, options["simulate"], progress)
        if options["xlsx"]:
            _write_workbook(options["xlsx"], rules, pace, tallies)
        if options["json"]:
            bets = figures.for_designers(rules, pace)
            at = {"stake": pace.stake, "rounds_per_hour": pace.rounds_per_hour}
            sheet = {"rules_hash": rules.hash, **at, "bets": bets, **figures.breakdown_figures(rules)}
            if families := figures.family_figures(rules):
                sheet["bet_families"] = list(map(asdict, families))
            simulated = {"simulation": simulation_report.figures(tallies)} if tallies else {}
            self.stdout.write(json.dumps(sheet | simulated, indent=2))
            return
        for table in figures.tables(rules, pace) + simulation_report.tables(tallies):
            self.stdout.write(f"\n{table.title}")
            lines = [list(map(documents.printable, line)) for line in (table.columns, *table.rows)]
            first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
            for label, *cells in lines:
                self.stdout.write("   ".join(["", label.ljust(first), *map(str.rjust, cells, widths)]))
        self.stdout.write("\n" + "\n".join(figures.accuracy(rules)))
        if not tallies and (unknown := figures.not_exact(rules)):
            self.stdout.write(f"--simulate ROUNDS estimates {', '.join(unknown)}.")

    def _strips(self, document: object, options: dict[str, Any]) -> None:
        with reading(options["sheet"]) as stream:
            loaded, read = strips.load(document, options["which"], stream.read((strips.MOST_MEBIBYTES << 20) + 1))
        self._note(read)
        self.print_json(laid_out(loaded))

    def _tune(self, document: object, options: dict[str, Any]) -> None:
        if not (rules := ruleset.check(document, with_price=False)).engine.strips:
            raise UsageError(f"Only reel strips can be tuned, and the kind {rules.engine.kind} has none.")
        target = Target(options["return"] / 100, options["hit_rate"] and options["hit_rate"] / 100)
        try:
            with progress_bar("Tuning") as progress:
                tuned = tuning.tune(rules, target, options["seed"], lambda done: progress(int(100 * done), 100))
        except NoPrice as problem:
            raise InvalidRules([Problem(problem.path, str(problem))]) from None
        self._note(tuned.summary)
        if not tuned.is_reached:
            self.found_something()
        self.print_json(laid_out(tuned.document))

    def _find(self, document: object, options: dict[str, Any]) -> None:
        rules, least, rounds = ruleset.check(document), options["min_win"] or Fraction(), options["rounds"]
        _require_no_books(rules)
        if options["min_win"] is None and not options["bonus"]:
            raise UsageError("Say what to find: --min-win STAKES, --bonus, or both.")
        name = options["bet"] or rules.sheet.bets[0].bet
        bet = _bet(rules, name, options["stake"] or rules.stakes.allowed[0])
        [priced] = (each for each in rules.sheet.bets if each.bet == name)
        most = priced.top_award.pays if priced.top_award else rules.price.most_paid / priced.stakes
        if least > most or (options["bonus"] and not rules.can_have_bonus):
            self._note(
                f"No round pays over {float(most):,.10g} first stakes." if least > most else "This game has no bonus."
            )
            self.found_something()
        search = seed_search.Search(bet, seeds := seed_search.seeds_for(options["seed"]), least, options["bonus"])
        with progress_bar("Looking") as progress:
            found = all_cores.in_parts(rules, rounds, search.first_in, progress)
            nonce = next((each for each in found if each is not None), None)
            found.close()
        if nonce is None:
            self._note(f"No such round came up in {rounds:,}. Try more --rounds, or another --seed.")
            self.found_something()
        given = {"server_seed": seeds.server_seed, "client_seed": seeds.client_seed, "nonce": nonce}
        body = {"game": rules.slug, "rules_version": options["rules_version"], **bet, **given}
        state, actions = search.play(rules, nonce)
        if actions:
            body["actions"] = [action.document() for action in actions]
            self._note(f"The player's actions are {', '.join(action.type for action in actions)}.")
        self.stdout.write(json.dumps(body))
        room = f"/play/#/practice/{rules.slug}?{urlencode(given | {'bet': documents.canonical(bet)})}"
        self._note(f"It pays {state.payout:,} for {state.stake:,}. Once these rules are published, watch it at\n{room}")

    def _note(self, text: str) -> None:
        self.stderr.write(text, style_func=str)

    def _print_problems(self, file: Path, invalid: InvalidRules, *, as_json: bool) -> None:
        if as_json:
            problems = [{"place": problem.place, "message": problem.message} for problem in invalid.problems]
            self.stdout.write(json.dumps({"problems": problems}, indent=2))
        else:
            self.report_problems(file, invalid.problems)


def _require_no_books(rules: Ruleset) -> None:
    if rules.engine.books:
        raise UsageError(
            "This command cannot play a game of books, because it uses no database. "
            "The sheet is exact, and the game's weights list what every book pays."
        )


def _bet(rules: Ruleset, name: str, stake: int) -> dict[str, Any]:
    for bet in rules.engine.every_bet(rules.rules, rules.stakes.check(stake)):
        if name in rules.engine.split(playing.start(rules, bet)):
            return dict(bet)
    names = ", ".join(documents.quote(bet.bet) for bet in rules.sheet.bets)
    raise UsageError(f"The sheet lists no bet {documents.quote(name)}. It lists: {names}.")


def _write_workbook(file: Path, rules: Ruleset, pace: figures.Pace, tallies: dict[str, Tally]) -> None:
    from games.rules import workbook  # here, since its library is large and is seldom needed

    try:
        file.write_bytes(workbook.par_sheet(rules, pace, tallies))
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
