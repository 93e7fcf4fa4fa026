"""A live table run by real workers and two beats."""

import psycopg
import pytest

from games.tables.models import Spin, Table
from tests.support.api import new_player
from tests.support.play import command
from tests.support.processes import eventually
from tests.support.tables import END_THE_PHASE, EVERY_SPOT, GAME, LiveTable, outcome_of
from tests.support.tampering import all_events

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("casino")]


def test_a_worker_killed_in_every_phase_never_spins_twice_or_skips_a_payment(processes, postgres, superuser):
    chooser, *_ = players = [new_player() for _ in range(4)]
    table = LiveTable("hunt", betting=2, spinning=1, picking=600, settled=1)
    rounds = [table.bet(player)["id"] for player in players]
    processes.start("beat"), processes.start("beat")

    def kill_a_worker_as_it_writes(to):
        with psycopg.connect(postgres.url(postgres.SUPERUSER)) as blocker:
            blocker.execute(f"LOCK {to} IN SHARE MODE")
            worker = processes.worker()
            eventually(lambda: superuser(f"SELECT FROM pg_locks WHERE relation = '{to}'::regclass AND NOT granted"))
            worker.kill()
            worker.wait()
        return table.row.number, table.row.phase

    assert kill_a_worker_as_it_writes("tables_spin") == (1, "betting")
    assert kill_a_worker_as_it_writes("rounds_commit") == (1, "spinning")  # telling the bets
    assert kill_a_worker_as_it_writes("tables_spin") == (1, "spinning")
    table.end_phase()
    assert chooser.post(f"rounds/{rounds[0]}/pick", {"choice": 1}).status == 200
    superuser(END_THE_PHASE)
    assert kill_a_worker_as_it_writes("tables_spin") == (1, "picking")
    assert kill_a_worker_as_it_writes("ledger_transfer") == (1, "picking")  # paying
    assert kill_a_worker_as_it_writes("tables_spin") == (1, "picking")  # revealing
    assert kill_a_worker_as_it_writes("seeds_commitment") == (1, "settled")

    processes.worker(), processes.worker()
    eventually(lambda: Spin.objects.filter(table=GAME, number=2).exists())  # it may be over before both have started
    for player, round_id in zip(players, rounds, strict=True):
        expected = outcome_of(table.seeds, EVERY_SPOT, int(player is chooser))
        assert player.get(f"rounds/{round_id}")["outcome"] == expected
        assert player.balance == 9950 + expected["payout"]
    assert len(all_events("WheelSpun")) == 4
    assert command("audit")[0] == command("rebuild", "--check")[0] == 0


def test_a_client_polls_bets_and_picks_over_http_for_spin_after_spin(processes):
    LiveTable(betting=1, spinning=1, picking=1, settled=1)
    processes.worker(), processes.worker(), processes.start("beat"), processes.start("beat")
    player, phases = new_player(server=processes.web()), []

    def play():
        shown = player.get(f"tables/{GAME}")
        if (shown["spin"], shown["phase"]) not in phases:
            phases.append((shown["spin"], shown["phase"]))
            if shown["phase"] == "betting":
                player.bet(None, GAME, bets=EVERY_SPOT, table_spin=shown["spin"])
            for round_ in player.get("me")["open_rounds"] if shown["phase"] == "picking" else ():
                player.post(f"rounds/{round_['id']}/pick", {"choice": 2})
        return len(player.get("rounds?open=false")["results"]) >= 3

    eventually(play)
    Table.objects.update(is_open=False)
    eventually(lambda: not Spin.objects.filter(server_seed=None).exists())
    order = ["betting", "spinning", "picking", "settled"]
    assert phases == sorted(phases, key=lambda seen: (seen[0], order.index(seen[1])))
    rounds = player.everything("rounds")
    assert player.balance == 10_000 + sum(round_["payout"] - 50 for round_ in rounds)
    assert command("audit")[0] == 0
