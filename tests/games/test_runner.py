from datetime import timedelta
from functools import partial
from uuid import UUID

import psycopg
import pytest

from casino.core import clock, notifications
from casino.core.sql import Statement
from games.rounds import runner, tasks, updates
from games.rounds.models import RoundRow
from ledger.models import Kind, Transfer
from tests.support.api import new_player
from tests.support.play import at_once, command, play_all, play_rounds, publish_bingo, vector_player
from tests.support.tampering import tamper
from tests.support.vectors import vector


def status(player, round_id):
    return player.get(f"rounds/{round_id}")["status"]


def event_types(player, round_id):
    return [event["type"] for event in player.get(f"rounds/{round_id}/events")["results"]]


def test_a_round_in_flight_finishes_under_the_version_it_began_with(casino):
    player = vector_player()
    play_rounds(player, 2)
    in_flight = player.bet(100)
    publish_bingo(pay100=[0, 100, 400, 1200, 3000, 10000, 20000, 50000])
    play_all()
    finished = player.get(f"rounds/{in_flight['id']}")
    assert (finished["rules_version"], finished["payout"]) == (1, 150)
    assert player.bet(100)["rules_version"] == 2


def test_workers_at_once_share_a_backlog_and_pay_each_round_once(casino, monkeypatch):
    monkeypatch.setattr(runner, "BATCH_SIZE", 3)
    games = [publish_bingo(slug=f"bingo-{number}").game_id for number in range(5)]
    players = [new_player() for _ in range(8)]
    round_ids = [player.bet(game=game)["id"] for game in games for player in players]
    assert at_once(*[partial(tasks.play_rounds.run, round_ids)] * 2, play_all) == [None] * 3
    play_all(clock.now() + runner.POSTPONEMENT)
    for player in players:
        assert player.balance == 10_000 + sum(round_["payout"] - 100 for round_ in player.everything("rounds"))
    assert command("audit") == (0, "Rounds replayed: 40. Wallets reconciled: 8. Findings: none.\n")


@pytest.fixture
def failing(casino, superuser):
    """A pending round whose seed cannot be decrypted, and a function that mends the seed."""
    player = new_player()
    round_ = player.bet()
    seed = round_["fairness"]["server_seed_hash"]
    [(good,)] = superuser("SELECT ciphertext FROM seeds_encryptedseed WHERE commitment_id = %s", seed)
    store = "UPDATE seeds_encryptedseed SET ciphertext = %s WHERE commitment_id = %s"
    superuser(store, b"damaged", seed)
    return player, round_["id"], lambda: superuser(store, good, seed)


def test_a_round_that_always_fails_holds_up_no_other(failing):
    unlucky, failing_id, _ = failing
    others = {(player := new_player()).bet()["id"]: player for _ in range(5)}
    tasks.play_rounds([failing_id, *others])
    assert {status(player, round_id) for round_id, player in others.items()} == {"settled"}
    assert status(unlucky, failing_id) == "pending"
    assert event_types(unlucky, failing_id) == ["RoundOpened", "RoundSetAside"]
    assert unlucky.get("wallet").body == {"balance": 9900, "in_play": 100, "currency": "COIN"}


def test_a_round_set_aside_is_retried_with_backoff_and_settles_once_mended(failing):
    player, round_id, mend = failing
    now, delays = clock.now(), []
    for _ in range(12):
        play_all(now)
        due_at = RoundRow.objects.get().due_at
        delays.append((due_at - now).total_seconds())
        now = due_at
    assert delays == [5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560, 3600, 3600]
    assert command("rebuild", "--check")[0] == 0
    mend()
    play_all(now)
    assert status(player, round_id) == "settled"
    assert command("audit")[0] == 0


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE events SET data = 'nonsense' WHERE round = %s",
        "DELETE FROM events WHERE round = %s",
        "WITH gone AS (UPDATE rounds_openround SET seq = 0 WHERE id = %s) UPDATE events SET type = 'Unknown'",
    ],
)
def test_a_round_with_damaged_history_holds_up_no_other(player, superuser, damage):
    tamper(superuser, damage, player.bet()["id"])
    other = new_player()
    healthy = other.bet()["id"]
    tasks.play_rounds([healthy])  # The damaged round joins the batch, since its message is waiting.
    assert status(other, healthy) == "settled"
    assert RoundRow.objects.get(player_id=player.id).failures == 1


def test_a_round_that_keeps_failing_in_the_database_breaks_up_only_its_first_batch(player, monkeypatch):
    failing_id, alone, play_alone = player.bet()["id"], [], runner._play_alone
    save_sql = runner.store.save_sql

    def saving(rounds):
        fails = any(str(each.summary.id) == failing_id for each in rounds)
        return Statement("SELECT 1 / 0", then=list) if fails else save_sql(rounds)

    monkeypatch.setattr(runner.store, "save_sql", saving)
    monkeypatch.setattr(runner, "_play_alone", lambda *call: (alone.append(str(call[0])), play_alone(*call)))
    play_all(), alone.clear()
    others = {(other := new_player()).bet()["id"]: other for _ in range(3)}
    play_all(clock.now() + runner.FIRST_RETRY)
    assert {status(other, round_id) for round_id, other in others.items()} == {"settled"}
    assert (alone, RoundRow.objects.get(id=failing_id).failures) == ([failing_id], 2)


def test_a_failure_stores_and_logs_nothing_of_its_message(casino, monkeypatch, caplog):
    def leaky(ruleset, state, seeds):
        raise ValueError(seeds.server_seed)

    player = vector_player()
    round_id = player.bet()["id"]
    monkeypatch.setattr("games.sdk.playing.draw", leaky)
    play_all()
    events = player.get(f"rounds/{round_id}/events")["results"]
    assert events[-1]["data"]["error"] == "ValueError"
    assert round_id in caplog.text
    assert vector("bingo")["server_seed"] not in caplog.text + str(events)


def test_a_busy_wallet_postpones_its_round_and_no_other(casino, postgres):
    winner, other = vector_player(), new_player()
    play_rounds(winner, 2)
    winning, unrelated = winner.bet()["id"], other.bet()["id"]
    with psycopg.connect(postgres.url(postgres.APPLICATION)) as holder:
        holder.execute("SELECT FROM ledger_wallet WHERE id = %s FOR NO KEY UPDATE", [winner.id])
        play_all(clock.now())
        assert (status(winner, winning), status(other, unrelated)) == ("pending", "settled")
        assert event_types(winner, winning) == ["RoundOpened"]
        assert command("rebuild", "--check")[0] == 0
    play_all(clock.now() + timedelta(seconds=1))
    assert Transfer.objects.get(round=winning, kind=Kind.PAYOUT).amount == 150


@pytest.fixture
def published(casino, monkeypatch):
    messages = []
    monkeypatch.setattr(
        notifications, "_publish", lambda flat: messages.extend(zip(flat[::2], flat[1::2], strict=True))
    )
    return messages


def test_a_waiting_request_is_told_the_round_as_it_was_stored(player, published):
    round_id = UUID(player.bet()["id"])
    play_all()
    [told] = [message for channel, message in published if channel == notifications.results_channel(UUID(player.id))]
    assert updates.decode(told) == updates.read([round_id])[round_id]
