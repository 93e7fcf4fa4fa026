"""The audit beside real play."""

from functools import partial

import pytest
from django.db.models import Sum

from casino.core import clock
from casino.core.models import LogEntry
from games.rounds.models import RoundRow
from games.rules.models import Simulation
from games.tables.models import Table
from tests.support.api import new_player
from tests.support.audit import findings
from tests.support.play import at_once
from tests.support.processes import eventually
from verification.audit import start
from verification.models import AuditRun, Checkpoint, FindingRow, GameDay

pytestmark = pytest.mark.slow

BETS = [
    {"game": "bingo", "stake": 10},
    {"game": "fruit-fiesta", "stake": 50},
    {"game": "money-wheel", "bets": {"1": 10, "cash-hunt": 10}},
]


def test_an_honest_system_under_load_has_no_finding_even_with_auditors_killed(casino, processes, monkeypatch):
    monkeypatch.setenv("CASINO_CHECKPOINT_SECONDS", "1")
    Simulation.objects.all().delete()
    Table.objects.update(betting_seconds=1, spinning_seconds=1, picking_seconds=1, settled_seconds=1)
    worker, url = processes.worker([]), processes.web()
    processes.worker(["--only=audit"]), processes.start("beat")

    def play(player):
        for number in range(120):
            round_ = player.post("rounds", BETS[number % 3], wait=10)
            for step, body in (("pick", {"choice": 1}), ("spins", {"through": 100})):
                if round_["status"] != "settled":
                    round_ = player.post(f"rounds/{round_['id']}/{step}", body, wait=10)
            if number % 10 == 0:
                spin = player.get("tables/top-slot-wheel")["spin"]
                player.bet(None, "top-slot-wheel", bets={"2": 10}, table_spin=spin), player.post("seeds/rotate")

    def disturb():
        for _ in range(3):
            eventually(lambda: start(staff="tests", now=clock.now()))
        eventually(worker.children)[0].kill()
        return findings()

    players = [new_player(server=url) for _ in range(8)]
    assert at_once(*(partial(play, player) for player in players), disturb) == [None] * 8 + [set()]
    eventually(lambda: not RoundRow.objects.filter(settled_at=None).exists() and not LogEntry.objects.exists())
    rounds = RoundRow.objects.count()
    eventually(lambda: Checkpoint.objects.aggregate(rounds=Sum("rounds"))["rounds"] == rounds)
    assert GameDay.objects.aggregate(rounds=Sum("rounds"))["rounds"] == rounds > 960
    assert AuditRun.objects.exclude(finished_at=None).count() >= 3
    assert (findings(), FindingRow.objects.count()) == (set(), 0)
    eventually(lambda: any(child.status() != "zombie" for child in worker.children()))
