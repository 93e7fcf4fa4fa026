"""Five times the load that the system can serve, and one player hammering a wallet."""

import resource
from argparse import Namespace
from statistics import median

from django.utils import timezone

from benchmarks import crowd, load
from benchmarks.report import ratio, say, target
from benchmarks.system import System
from games.rounds.models import SOLO, RoundRow

TIMES = 5
HAMMERS = 64


def measure(system: System, options: Namespace) -> None:
    tokens = crowd.signed_in(system)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 2 * len(tokens)), most_files))
    load.play(system.port, tokens, seconds=3)  # warms up
    _flood(system, tokens, options)
    _hammer(system, tokens, options)


def _flood(system: System, tokens: list[str], options: Namespace) -> None:
    before, flooded, after, left = [], [], [], []
    for run in range(1, options.runs + 1):
        system.wait_until_quiet()
        before.append(load.play(system.port, tokens, seconds=options.seconds))
        flooded.append(flood := load.arrive(system.port, tokens, rate=TIMES * before[-1].rate, seconds=options.seconds))
        left.append(RoundRow.objects.filter(SOLO, due_at__lte=timezone.now()).count())
        after.append(load.play(system.port, tokens, seconds=options.seconds))
        offered = (len(flood.latencies) + len(flood.refusals)) / flood.seconds
        say(f"Run {run}\n  before: {before[-1]}\n  offered {offered:,.0f}/s: {flood}\n  straight after: {after[-1]}")
    usual = [each.rate for each in before]
    ratio(f"throughput at {TIMES} times the load", [each.rate for each in flooded], usual, least=0.8)
    ratio("throughput straight after", [each.rate for each in after], usual, least=0.8)
    refusal = median(median(each.refusals or [float("inf")]) for each in flooded)
    say(f"A refusal takes {1000 * refusal:.0f} ms (median). Rounds left waiting when a flood ends: {max(left)}")
    target("refused early, with no backlog", met=refusal < median(each.p50 for each in flooded) and not max(left))
    target("nothing refused afterwards", met=not any(each.refusals for each in after))


def _hammer(system: System, tokens: list[str], options: Namespace) -> None:
    (hammerer, *rest), alone, beside = tokens, [], []
    for run in range(1, options.runs + 1):
        system.wait_until_quiet()
        alone.append(load.play(system.port, rest, seconds=options.seconds).rate)
        theirs, hammered = load.together(
            load.playing(system.port, rest, seconds=options.seconds),
            load.playing(system.port, [hammerer] * HAMMERS, clients=HAMMERS, seconds=options.seconds),
        )
        beside.append(theirs.rate)
        say(f"Run {run}\n  alone: {alone[-1]:,.0f} rounds/s\n  beside the hammer: {theirs}\n  the hammer: {hammered}")
    ratio(f"the rest beside one player on {HAMMERS} connections", beside, alone, least=0.8)
