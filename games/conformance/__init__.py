"""Holding an installed engine to the contract, with no server. Every draw is seeded, so a result never varies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from games.conformance import bets, figures, folder, rounds, samples
from games.sdk import ruleset
from games.sdk.contract import EngineError, explained
from games.sdk.registry import installed
from games.sdk.ruleset import InvalidRules

ROUNDS = 40_000  # simulated for each rules document, shared among its bets

FOLDER = "the folder has its scripts, style and rules"
VECTORS = "the vectors match"
PLAYS = "rounds can be played and shown"
BAD_BETS = "a bad bet is refused"
DETERMINISM = "the same seeds give the same events"
STORAGE = "events survive storage"
ACTIONS = "every open action is accepted, and no other"
ABSENCE = "an absent player's round ends"
MOST_PAID = "no payout passes most_paid"
SIMULATION = "a simulation agrees with the sheet"


@dataclass
class Report:
    problems: dict[str, list[str]]  # by check; none where it holds
    notes: list[str] = field(default_factory=list)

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
            lines += [f"{'FAILED' if problems else 'ok':<7}{check}", *(f"         {each}" for each in problems)]
        return "\n".join([*lines, *self.notes])


def check(kind: str, simulated: int = ROUNDS, progress: Callable[[int, int], None] = lambda *_: None) -> Report:
    if kind not in installed().packages:
        raise EngineError(installed().why_missing(kind))
    package, shipped = installed().packages[kind], []
    names = (FOLDER, VECTORS, PLAYS, BAD_BETS, DETERMINISM, STORAGE, ACTIONS, ABSENCE, MOST_PAID, SIMULATION)
    report = Report({name: [] for name in names})
    report.run(FOLDER, kind, partial(folder.check_files, package))
    for file in package.documents("vectors"):
        report.run(VECTORS, file.name, partial(folder.check_vector, file))
    for file in package.documents("shipped"):
        try:
            shipped.append(ruleset.shipped(file, kind))
        except Exception as error:
            report.add_error(FOLDER, file.name, error)
    if not shipped:
        return Report({FOLDER: report.problems[FOLDER]}, ["Nothing else can be checked without valid shipped rules."])
    for done, rules in enumerate(shipped):
        progress(done, len(shipped))
        sample, simulation = samples.Sample(rules), figures.Simulation(rules, simulated)
        for name, find in {
            PLAYS: partial(rounds.check_shown, sample),
            BAD_BETS: partial(bets.check_refusals, rules),
            DETERMINISM: partial(rounds.check_determinism, sample),
            STORAGE: partial(rounds.check_storage, sample),
            ACTIONS: partial(rounds.check_actions, sample),
            ABSENCE: partial(rounds.check_absence, sample),
            MOST_PAID: partial(figures.check_most_paid, sample, simulation),
            SIMULATION: partial(simulation.check, report.notes.append),
        }.items():
            report.run(name, rules.slug, find)
    return report
