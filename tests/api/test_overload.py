"""Refusing early, taking turns, and taking bets together."""

import json
import threading
from contextlib import ExitStack
from functools import partial
from uuid import UUID

import psycopg
import pytest
from django.test import RequestFactory
from django.utils import timezone

from casino.api import turns
from casino.api.shedding import Door, shedding
from casino.api.views.rounds import Rounds
from casino.core.refusals import InsufficientFunds, InvalidStake
from games.rounds.bets import Bet
from games.rounds.models import RoundRow
from games.rounds.operations import place_bets
from tests.support.api import Caller, new_player
from tests.support.play import at_once, command, play_all
from tests.support.processes import eventually


def full_door():
    door = Door(threads=8)
    assert [door.enter(0) for _ in range(7)] == [True] * 7
    return door


def knock(door, now):
    if admitted := door.enter(now):
        door.leave()
    return admitted


def test_a_burst_is_let_in_and_a_flood_is_refused_until_it_has_passed():
    door = full_door()
    assert [knock(door, tenths / 10) for tenths in range(10)] == [True] * 6 + [False] * 4
    door.leave()
    assert (door.enter(1.0), knock(door, 1.1)) == (True, False)
    assert knock(door, 2)


def ask_a_flooded_server(path, method="POST", **headers):
    door, answer = full_door(), {}
    door._full_since, door._last_full = 0, float("inf")
    body = shedding(lambda *_: [b'"served"'], door)(
        {"PATH_INFO": path, "REQUEST_METHOD": method, **headers},
        lambda status, fields: answer.update({name.lower(): value for name, value in fields}, status=status),
    )
    return answer, json.loads(b"".join(body))


def test_a_refusal_is_a_problem_document_that_a_browser_can_read():
    headers, body = ask_a_flooded_server("/api/v1/rounds", HTTP_ORIGIN="https://play.example", HTTP_X_REQUEST_ID="r-1")
    assert (headers["status"], headers["content-type"]) == ("503 Service Unavailable", "application/problem+json")
    assert (body["code"], headers["retry-after"], headers["x-request-id"]) == ("busy", "1", "r-1")
    assert headers["access-control-allow-origin"] == "https://play.example"
    assert "retry-after" in headers["access-control-expose-headers"]
    assert "access-control-allow-origin" not in ask_a_flooded_server("/api/v1/me", HTTP_ORIGIN="https://x.example")[0]


@pytest.mark.parametrize(("path", "method"), [("/readyz", "GET"), ("/admin/", "GET"), ("/api/v1/rounds", "OPTIONS")])
def test_probes_the_admin_and_preflights_are_never_refused(path, method):
    assert ask_a_flooded_server(path, method)[1] == "served"


def test_a_full_backlog_refuses_new_bets_but_answers_repeats_and_then_clears(casino, settings):
    settings.MOST_BACKLOG = 2
    first, second, third = (new_player() for _ in range(3))
    placed, _, refused = first.bet(key="k"), second.bet(), third.bet(key="k")
    assert (refused.refusal, refused.headers["Retry-After"], third.balance) == ((503, "busy"), "1", 10_000)
    assert first.bet(key="k")["id"] == placed["id"]
    play_all()
    assert third.bet(key="k").status == 202


def test_one_locked_wallet_takes_one_connection_and_holds_up_nobody_else(player, postgres, superuser):
    other, waiting = new_player(), partial(superuser, "SELECT FROM pg_locks WHERE NOT granted")
    with psycopg.connect(postgres.url(postgres.APPLICATION)) as holder:
        holder.execute("SELECT FROM ledger_wallet WHERE id = %s FOR NO KEY UPDATE", [player.id])

        def meanwhile():
            try:
                eventually(lambda: waiting() and max(line.length for line in list(turns._lines.values())) == 8)
                return waiting(), other.bet().status, player.balance
            finally:
                holder.rollback()

        *answers, seen = at_once(*[partial(player.bet, key="k")] * 8, meanwhile)
    assert seen == (1, 202, 10_000)
    assert ({answer.status for answer in answers}, player.balance, turns._lines) == ({202}, 9900, {})


def test_one_token_cannot_fill_more_than_half_the_threads(player, settings):
    settings.WEB_THREADS, answers = 10, []
    with ExitStack() as first:
        first.enter_context(turns.turn_of((player.token, True)))
        at_once(
            *[lambda: answers.append(player.get("wallet").status)] * 7,
            lambda: eventually(lambda: len(answers) == 3) and first.close(),
        )
    assert answers == [503] * 3 + [200] * 4


def test_a_body_that_never_arrives_does_not_hold_up_its_retry(player):
    reading, given_up = threading.Event(), threading.Event()

    class Stalled:
        readline = None

        def read(self, _size):
            reading.set(), given_up.wait(20)
            return b""

    def first_try():
        headers = {"Authorization": f"Bearer {player.token}", "Idempotency-Key": "k"}
        stalled = {"wsgi.input": Stalled(), "wsgi.input_terminated": True, "CONTENT_LENGTH": ""}
        return Rounds.as_view()(RequestFactory().generic("POST", "/", headers=headers, **stalled)).status_code

    def retry():
        assert reading.wait(10)
        try:
            return player.bet(key="k").status
        finally:
            given_up.set()

    assert at_once(first_try, retry) == [400, 202]


def test_each_bet_of_a_batch_has_its_own_answer(casino):
    good, poor, odd = (UUID(new_player().id) for _ in range(3))
    asked = [(good, "bingo", 100), (poor, "bingo", 10_000), (odd, "bingo", 7), (good, "fruit-fiesta", 50)]
    bets = [Bet(player_id=player, game=game, bet={"stake": stake}, key=game) for player, game, stake in asked]
    place_bets([Bet(player_id=poor, game="fruit-fiesta", bet={"stake": 50}, key="earlier")], timezone.now())
    placed, no_funds, bad_stake, second = place_bets(bets, timezone.now())
    assert (placed.opened.player, type(no_funds), type(bad_stake), second) == (
        good,
        InsufficientFunds,
        InvalidStake,
        None,
    )
    assert place_bets(bets[:1], timezone.now())[0].summary.id == placed.summary.id
    assert (RoundRow.objects.count(), command("audit")[0]) == (2, 0)


def test_bets_sent_together_go_to_their_own_players(casino):
    players = [new_player() for _ in range(20)]
    callers = [*players[:10], Caller("ps_nobody"), *players[10:]]
    answers = at_once(*(partial(caller.bet, 10 * place) for place, caller in enumerate(callers, 1)))
    assert answers.pop(10).refusal == (401, "unauthenticated")
    assert [player.get("rounds")["results"][0]["id"] for player in players] == [answer["id"] for answer in answers]
    assert [answer["stake"] for answer in answers] == [10 * place for place in range(1, 22) if place != 11]


def test_a_bad_token_is_refused_before_a_bad_bet(casino):
    assert Caller("ps_nobody").send("POST", "rounds", b"not json").refusal == (401, "unauthenticated")


def test_a_bet_with_thousands_of_unknown_fields_is_not_read_to_its_end(player):
    selection = {"numbers": [1], "risk": "low"} | {f"f{number}": 0 for number in range(5000)}
    assert len(player.bet(game="keno", selection=selection)["errors"]["selection"]) == 20
