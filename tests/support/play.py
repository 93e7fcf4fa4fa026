"""Setting up and playing rounds in this process."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch
from uuid import UUID, uuid4

from django.core.management import call_command
from django.db import connection

from benchmarks.harness.betting import place_bet
from casino.core import clock
from games.rounds import runner
from games.rounds.bets import Bet
from games.rounds.models import RoundRow
from games.rules.operations import publish
from tests.support.api import new_player
from tests.support.vectors import bingo_rules, vector


def play_all(now=None):
    while runner.play_batch(now=now or clock.now()):
        pass


def play_while_pending(round_id):
    """Another thread, or a real worker, may have claimed the round."""
    while RoundRow.objects.filter(id=round_id, status="pending").exists():
        play_all()
    return round_id


def publish_bingo(**changes):
    return publish(document=bingo_rules(**changes), staff="tests", now=clock.now())[0]


def vector_player():
    """A player on the vectors' seeds. At a stake of 100, bingo's nonces 0, 2 and 4 pay 0, 150 and 400."""
    seeds = iter([vector("bingo")["server_seed"], "2" * 64])
    with (
        patch("games.seeds.vault.new_server_seed", lambda: next(seeds)),
        patch("games.seeds.operations.new_client_seed", lambda: vector("bingo")["client_seed"]),
    ):
        return new_player()


def play_rounds(player, count, stake=100):
    return [play_while_pending(player.bet(stake)["id"]) for _ in range(count)]


def bet_at(player, moment, stake=100):
    place_bet(Bet(player_id=UUID(player.id), game="bingo", bet={"stake": stake}, key=str(uuid4())), moment)
    play_all(moment)


def at_once(*calls):
    """Run each in a thread of its own, all released together. Returns results, or the exceptions raised."""
    barrier = threading.Barrier(len(calls))

    def run(call):
        barrier.wait()
        try:
            return call()
        except Exception as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def command(*arguments):
    """Its exit status and what it printed."""
    printed = io.StringIO()
    try:
        call_command(*arguments, stdout=printed)
    except SystemExit as leaving:
        return leaving.code, printed.getvalue()
    return 0, printed.getvalue()
