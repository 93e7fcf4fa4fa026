"""`casino games check`: finding out, with no server, whether an installed game will work once it is published.

Every draw is seeded, so the result never varies.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from games.conformance import arithmetic, bets, figures, folder, publishing, rounds, samples, scripts, stakes, tables
from games.sdk import ruleset
from games.sdk.contract import EngineError, explained
from games.sdk.price_storage import FaultyFigure
from games.sdk.registry import installed
from games.sdk.ruleset import InvalidRules, Ruleset

ROUNDS = 40_000  # simulated for each rules document, shared among its bets

FOLDER = "the folder has its scripts, style and rules"
PUBLISHING = "the sheet can be stored, and the game's pages made"
ARITHMETIC = "the sheet's figures add up, and its returns are within bounds"
VECTORS = "the vectors match"
PLAYS = "rounds can be played and shown"
BAD_BETS = "a bad bet is refused"
DETERMINISM = "the same seeds give the same events"
STORAGE = "events survive storage"
ACTIONS = "every open action is accepted, and no other"
FURTHER_STAKES = "the stake rises only by an action's cost"
ABSENCE = "an absent player's round ends"
TABLE = "a live table's spins can be shared, and show nothing early"
MOST_PAID = "no payout passes most_paid"
ODDS = "every stake is paid at the same odds"
SIMULATION = "a simulation agrees with the sheet"
SCRIPTS = "the scripts load, and recompute.js agrees with the engine"
CHECKS = (
    *(FOLDER, PUBLISHING, ARITHMETIC, VECTORS, PLAYS, BAD_BETS, DETERMINISM, STORAGE),
    *(ACTIONS, FURTHER_STAKES, ABSENCE, TABLE, MOST_PAID, ODDS, SIMULATION, SCRIPTS),
)


@dataclass
class Report:
    problems: dict[str, list[str]]  # by check; the list is empty where a check found nothing
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by each check that could not be run

    @property
    def failed(self) -> list[str]:
        return [check for check, problems in self.problems.items() if problems]

    def run(self, check: str, subject: str, find: Callable[[], Iterable[str]]) -> None:
        """Run a check, and keep only its first problem, since the rest are mostly the same one again."""
        try:
            if problem := next(iter(find()), None):
                self.problems[check].append(f"{subject}: {problem}")
        except Exception as error:
            self.add_error(check, subject, error)

    def add_error(self, check: str, subject: str, error: Exception) -> None:
        """Keep an error that a check raised as that check's problem."""
        self.problems[check].append(f"{subject}: {error if isinstance(error, InvalidRules) else explained(error)}")

    def __str__(self) -> str:
        lines = []
        for check, problems in self.problems.items():
            verdict, details = ("FAILED" if problems else "ok"), problems
            if check in self.skipped:
                verdict, details = "SKIPPED", [self.skipped[check]]
            lines += [f"{verdict:<6} {check}", *(f"         {each}" for each in details)]
        return "\n".join([*lines, *self.notes])


def check(kind: str, simulated: int = ROUNDS, progress: Callable[[int, int], None] = lambda *_: None) -> Report:
    """Run every check on an installed kind of game, simulating this many rounds of each document that it ships."""
    if kind not in installed().packages:
        raise EngineError(installed().why_missing(kind))
    package, shipped = installed().packages[kind], []
    report = Report({name: [] for name in CHECKS})
    report.run(FOLDER, kind, partial(folder.check_files, package))
    for file in package.documents("shipped"):
        try:
            shipped.append(publishing.as_published(ruleset.shipped(file, kind)))
        except Exception as error:
            if isinstance(error, InvalidRules) and error.priced:
                report.run(ARITHMETIC, error.priced.slug, partial(arithmetic.explain_refusal, error.priced, error))
            else:
                report.add_error(PUBLISHING if isinstance(error, FaultyFigure) else FOLDER, file.name, error)
    if installed().engines[kind].books:
        shipped += (publishing.as_published(ruleset.check(each)) for each in folder.rules_with_books(package))
    if not shipped:
        found = {name: report.problems[name] for name in report.failed}
        return Report(found, ["Nothing else can be checked without valid shipped rules."])
    finished: list[samples.Played] = []
    for file in package.documents("vectors"):
        report.run(VECTORS, file.name, partial(folder.check_vector, file, finished.append))
    if not report.problems[VECTORS] and not folder.pins_a_return(package):
        report.notes.append(f"{kind}: no vector has an `exact` return, so only the simulation tests the sheet's RTP.")
    for done, rules in enumerate(shipped):
        progress(done, len(shipped))
        finished += (each for each in _check_rules(rules, simulated, report).rounds if not each.error)
    if reason := scripts.why_skipped():
        report.skipped[SCRIPTS] = reason
    else:
        report.run(SCRIPTS, kind, partial(scripts.check_scripts, installed().engines[kind], finished))
    return report


def _check_rules(rules: Ruleset, simulated: int, report: Report) -> samples.Sample:
    """Run the checks that apply to each rules document, and return the rounds that they played."""
    sample, simulation = samples.Sample(rules), figures.Simulation(rules, simulated)
    for name, find in {
        PUBLISHING: partial(publishing.check_pages, rules),
        ARITHMETIC: partial(arithmetic.check_sheet, rules),
        PLAYS: partial(rounds.check_shown, sample),
        BAD_BETS: partial(bets.check_refusals, rules),
        DETERMINISM: partial(rounds.check_determinism, sample),
        STORAGE: partial(rounds.check_storage, sample),
        ACTIONS: partial(rounds.check_actions, sample),
        FURTHER_STAKES: partial(stakes.check_further_stakes, sample, report.notes.append),
        ABSENCE: partial(rounds.check_absence, sample, report.notes.append),
        TABLE: partial(tables.check_table, sample),
        MOST_PAID: partial(figures.check_most_paid, sample, simulation),
        ODDS: partial(stakes.check_odds_at_every_stake, sample),
        SIMULATION: partial(simulation.check, report.notes.append),
    }.items():
        report.run(name, rules.slug, find)
    return sample
