"""How quickly each shipped game is priced and simulated, on one core."""

import json
import time
from argparse import Namespace

from benchmarks.harness.report import say, target
from benchmarks.harness.system import System
from games.sdk import playing, ruleset
from games.sdk.registry import installed
from games.sdk.simulation import simulate

ROUNDS = 20_000
LEAST_SIMULATED = 5000


def measure(system: System, options: Namespace) -> None:
    rates = []
    for file in installed().shipped():
        started = time.perf_counter()
        rules = ruleset.check(json.loads(file.read_bytes()))
        checked = time.perf_counter()
        bets = rules.engine.every_bet(rules.rules, rules.stakes.allowed[0])
        bets = [bet for bet in bets if not rules.engine.is_bought(playing.start(rules, bet))]  # those are many spins
        simulate(rules, range(ROUNDS), bets)
        rates.append(ROUNDS * len(bets) / (time.perf_counter() - checked))
        say(f"{rules.slug}: exact return in {1000 * (checked - started):.0f} ms, {rates[-1]:,.0f} simulated rounds/s")
    target(f"{LEAST_SIMULATED:,} simulated rounds/s on one core", met=min(rates) >= LEAST_SIMULATED)
