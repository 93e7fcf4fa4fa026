"""Bingo at full load with three jackpots on every bet, beside the same with none, and how soon a winner is paid."""

import time
from argparse import Namespace
from collections.abc import Mapping
from statistics import median

from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.costs import CpuCost
from benchmarks.harness.http import Connection, Reply
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from casino.integrations import brand_documents, brand_files
from casino.players.models import DEFAULT_BRAND, Brand
from verification.models import FindingRow

ODDS = {"mini": 10**5, "major": 10**7, "grand": 10**9}  # The first is won by about one round in 400.
GAMES = {"with jackpots": "bingo", "with none": "keno"}  # A jackpot cannot be removed, so it is put on another game.


def measure(system: System, options: Namespace) -> None:
    tokens, waits = crowd.signed_in(system), []

    async def timing_winners(server: Connection, token: str, bet: Mapping[str, object]) -> Reply:
        sent_at, reply = time.monotonic(), await load.naming_seeds(server, token, bet)
        while reply.body.get("status") == "pending":
            reply = await server.send("GET", f"rounds/{reply.body['id']}", token)
        if reply.body.get("jackpots"):
            waits.append(time.monotonic() - sent_at)
        return reply

    load.play(system.port, tokens, bets=load.GAMES["bingo"], seconds=8)  # This warms the system up.
    rates, costs = {name: list[float]() for name in GAMES}, {name: CpuCost() for name in GAMES}
    for run in range(options.runs):
        for name in sorted(GAMES, reverse=bool(run % 2)):  # A drift in speed then favours neither.
            _put_jackpots_on(GAMES[name])
            system.wait_until_quiet()
            with costs[name].counting(system):
                tally = load.play(
                    system.port, tokens, bets=load.GAMES["bingo"], seconds=options.seconds, place=timing_winners
                )
                costs[name].rounds += len(tally.latencies)
            rates[name].append(tally.rate)
            say(f"  {name}: {tally}")
    for name, cost in costs.items():
        say(f"A round {name}, CPU in ms: {cost.by_role()}")
    ratio("throughput with three jackpots", rates["with jackpots"], rates["with none"], least=0.9)
    usual, longest = 1000 * median(waits), 1000 * max(waits)
    say(f"{len(waits)} winners were paid in {usual:.0f} ms at the median, and in {longest:.0f} ms at most")
    target("a winner is paid within 2 s", met=max(waits) <= 2)
    system.wait_until_quiet()
    if finding := FindingRow.objects.first():
        raise SystemExit(f"The audit found: {finding.detail}")


def _put_jackpots_on(game: str) -> None:
    shared = {"currency": "COIN", "games": [game], "contribution": 25}
    jackpots = [
        {"slug": slug, "name": slug, "reset": one_in // 1000, "one_in": one_in, **shared}
        for slug, one_in in ODDS.items()
    ]
    document = brand_documents.document_of(Brand.objects.get(slug=DEFAULT_BRAND)) | {"jackpots": jackpots}
    brand_files.apply(document=document, staff="benchmark", now=timezone.now())
