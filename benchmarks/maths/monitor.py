"""How often the return monitor raises a false alarm, and how soon it catches a fault. It needs no server."""

import os
from collections.abc import Iterator
from multiprocessing import Pool
from statistics import quantiles

import numpy as np

from benchmarks.harness.report import say, target
from benchmarks.maths import histories
from games.sdk.registry import installed
from games.sdk.simulation import simulate
from games.sdk.testing import shipped
from verification.monitor.verdicts import Judge, Sample, Verdict

KINDS = ("bingo", "keno", "slots", "wheel")  # those that `histories` can model
HISTORIES = 500
ROUNDS = 1_000_000
POOL_ROUNDS = 1_000_000
SIMULATED_ROUNDS = 200_000  # the product's default
FAULTY_HISTORIES = 100
MOST_ROUNDS = 10**9
SHORTFALL = 0.05


def study() -> None:
    say(f"{HISTORIES} histories, each of {ROUNDS:,} rounds of {len(_slugs())} shipped games")
    alarmed: set[int] = set()
    with Pool(os.cpu_count()) as workers:
        for lines, seeds in workers.imap(_study, _slugs()):
            say(lines)
            alarmed |= seeds
    say(f"Histories in which any game ever raised an alarm: {len(alarmed)} of {HISTORIES}")
    target("under 1%", met=len(alarmed) < HISTORIES / 100)


def _slugs() -> list[str]:
    files = (file for kind in KINDS for file in installed().packages[kind].documents("shipped"))
    slugs = sorted(file.name.removesuffix(".json") for file in files)
    return [slug for slug in slugs if slug != "board-wheel"]  # `histories` cannot model its cards


def _study(slug: str) -> tuple[str, set[int]]:
    rules = shipped(slug)
    is_slot = rules.engine.kind == "slots"
    judge = Judge(rules, simulate(rules, range(SIMULATED_ROUNDS)) if is_slot else None)
    is_keno = rules.engine.kind == "keno"
    game = histories.Keno(rules) if is_keno else histories.Game(rules, histories.play(rules, range(POOL_ROUNDS)))

    def random(seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, int(rules.hash[:8], 16)])

    alarmed = {seed for seed in range(HISTORIES) if _first_alarm(judge, game.looks(random(seed), ROUNDS))}
    line = f"{rules.slug}: {len(alarmed)} false alarms"
    if isinstance(game, histories.Keno) or rules.engine.kind == "bingo":
        return line, alarmed
    caught = []
    for seed in range(FAULTY_HISTORIES):
        if is_slot:
            looks = game.looks(random(seed), MOST_ROUNDS, paying=1 - SHORTFALL / float(rules.sheet.bets[0].net_return))
        else:
            doubled, share = seed % len(game.chances), game.chances[0]
            chances = game.chances * (1 - 2 * share) / (1 - share)
            chances[doubled] = 2 * share
            looks = game.looks(random(seed), MOST_ROUNDS, chances=chances)
        caught.append(_first_alarm(judge, looks) or MOST_ROUNDS)
    fault = "paying 5 points too little" if is_slot else "one segment's share doubled"
    return f"{line}; {fault} is caught, nine times in ten, within {quantiles(caught, n=10)[-1]:,.0f} rounds", alarmed


def _first_alarm(judge: Judge, looks: Iterator[tuple[Sample, int]]) -> int | None:
    for sample, open_bonuses in looks:
        verdicts = [each.verdict for each in judge.returns(sample, open_bonuses)]
        if Verdict.ALARM in verdicts + [each.verdict for each in judge.frequencies(sample, open_bonuses)]:
            return sample.rounds
    return None
