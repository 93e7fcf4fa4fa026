"""Play and pages with a million rounds stored, beside a twin system with a hundred thousand."""

from argparse import Namespace

from benchmarks.harness import crowd, load
from benchmarks.harness.report import ratio, say
from benchmarks.harness.system import System, running
from benchmarks.history.copies import Copier
from benchmarks.history.pages import Pages
from games.rounds.models import RoundRow
from games.tables.models import Table

FEW, MANY = 100_000, 1_000_000
REGULARS = 20


def measure(system: System, options: Namespace) -> None:
    tokens = crowd.signed_in(system)
    # Some of the rounds are everyone's, and some belong to a few whose own histories grow long.
    load.play(system.port, tokens, seconds=6)
    load.play(system.port, tokens[:REGULARS], clients=REGULARS // 2, seconds=8)
    Table.objects.update(is_open=False)
    system.run("checkpoint")
    pages = Pages(tokens[0])
    with system.sql() as database:
        copier = Copier(database, list(RoundRow.objects.values_list("id", flat=True)))
        copier.add(FEW - RoundRow.objects.count())
        system.run("backup", str(backup := system.data / "few.tar"))
        say(f"Rounds in the smaller system: {(few := RoundRow.objects.count()):,}")
        copier.add(MANY - few)
        say(f"Rounds in the larger: {RoundRow.objects.count():,}")
    with running(backup=backup) as twin:
        for each in (twin, system):
            each.wait_until_quiet()
            each.vacuum()
        pages.compare(few_port=twin.port, many_port=system.port)
        for each in (twin, system):
            load.play(each.port, tokens, seconds=12)  # warms up, and every player reads their seeds
        runs = [[_rate(each, tokens, options.seconds) for each in (twin, system)] for _ in range(options.runs)]
    with_few, with_many = zip(*runs, strict=True)
    ratio("rounds a second with ten times the history", with_many, with_few, least=0.9)


def _rate(system: System, tokens: list[str], seconds: int) -> float:
    say(f"  {(tally := load.play(system.port, tokens, seconds=seconds))}")
    if tally.answers > 1.01 * len(tally.latencies):
        raise SystemExit("Too many of those bets were refused for the rates to be compared.")
    system.wait_until_quiet()
    return tally.rate
