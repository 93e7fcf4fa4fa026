"""Admission control, the backlog, and taking bets together."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial
from uuid import UUID

import psycopg
import pytest

from casino.api import admission, handler
from casino.api.admission import Admission, Overloaded, Slot
from casino.core import clock
from casino.core.refusals import Busy, InsufficientFunds, InvalidStake
from games.rounds.bets import Bet, PlayerLocked
from games.rounds.models import RoundRow
from games.rounds.operations import accept_bets
from tests.support.api import Caller, new_player
from tests.support.play import at_once, command, play_all
from tests.support.processes import eventually


async def visit(control, caller, served, share=1):
    async with Slot(control, caller, share):
        served.append(caller)
        await asyncio.sleep(0)


async def queue_up(control, callers, served):
    visits = asyncio.gather(*(visit(control, caller, served) for caller in callers), return_exceptions=True)
    await asyncio.sleep(0)
    return visits


def test_a_burst_is_queued_and_a_flood_is_refused_until_it_has_passed():
    async def scenario():
        control, served = Admission(2), []
        async with Slot(control, "a", 1), Slot(control, "b", 1):
            visits = await queue_up(control, range(12), served)
        assert [type(each) for each in await visits] == [type(None)] * 9 + [Overloaded] * 3
        await visit(control, "later", served)
        assert (served, control.callers, control.process.requests) == ([*range(9), "later"], {}, 0)

    asyncio.run(scenario())


def test_a_caller_with_many_requests_waits_behind_itself_and_not_before_others():
    async def scenario():
        control, served = Admission(1), []
        await (await queue_up(control, ["greedy"] * 20 + ["other"], served))
        assert (served.index("other"), len(served)) == (1, 21)

    asyncio.run(scenario())


def test_a_request_that_has_waited_too_long_is_refused_and_leaves_nothing_behind(monkeypatch):
    monkeypatch.setattr(admission, "TIMEOUT_SECONDS", 0.01)

    async def scenario():
        control = Admission(2)
        async with AsyncExitStack() as held:
            for caller, cause in (("a", "Too many of your requests"), ("b", "overloaded")):
                await held.enter_async_context(Slot(control, caller, 1))
                with pytest.raises(Busy, match=cause):
                    await visit(control, "a" if caller == "a" else "c", [])
        assert (control.callers, control.process.requests, control.process.slots.locked()) == ({}, 0, False)

    asyncio.run(scenario())


def test_each_part_of_a_download_takes_a_slot_and_its_reader_holds_none():
    async def scenario():
        control = Admission(1)
        parts = admission.in_slots((b"%d" % control.process.requests for _ in range(2)), control, "a", 1)
        return [(part, control.process.requests) async for part in parts]

    assert asyncio.run(scenario()) == [(b"1", 0)] * 2


@pytest.fixture
def flooded(casino, monkeypatch):
    monkeypatch.setattr(admission.API.process, "requests", 10**6)


def test_a_refusal_is_a_problem_document_that_a_browser_can_read(flooded):
    refused = Caller("ps_nobody").get("me", {"Origin": "https://play.example", "X-Request-ID": "r-1"})
    headers = refused.headers
    assert (refused.refusal, headers["Retry-After"], headers["X-Request-ID"]) == ((503, "busy"), "1", "r-1")
    assert headers["Access-Control-Allow-Origin"] == "https://play.example"
    assert "retry-after" in headers["Access-Control-Expose-Headers"]
    assert "Access-Control-Allow-Origin" not in Caller().get("games", {"Origin": "https://x.example"}).headers


def test_a_shed_request_is_refused_without_waiting_for_its_body(flooded, rf):
    async def never(_most):
        raise AssertionError("The body was read")

    assert asyncio.run(handler.respond(rf.post("/api/v1/rounds"), never)).status_code == 503


def test_probes_the_admin_and_preflights_are_never_refused(flooded, client):
    assert (client.get("/readyz").status_code, client.get("/admin/login/").status_code) == (200, 200)
    assert client.options("/api/v1/rounds").status_code == 204


def test_a_full_backlog_refuses_new_bets_but_answers_repeats_and_then_clears(casino, settings):
    settings.MOST_BACKLOG = 2
    first, second, third = (new_player() for _ in range(3))
    placed, _, refused = first.bet(key="k"), second.bet(), third.bet(key="k")
    assert (refused.refusal, refused.headers["Retry-After"], third.balance) == ((503, "busy"), "1", 10_000)
    assert first.bet(key="k")["id"] == placed["id"]
    play_all()
    assert third.bet(key="k").status == 202


def test_one_locked_wallet_takes_no_connection_and_holds_up_nobody_else(player, postgres, superuser):
    other = new_player()
    with psycopg.connect(postgres.url(postgres.APPLICATION)) as holder:
        holder.execute("SELECT FROM ledger_wallet WHERE id = %s FOR NO KEY UPDATE", [player.id])

        def meanwhile():
            try:
                eventually(lambda: any(each.requests == 8 for each in list(admission.API.callers.values())))
                return superuser("SELECT FROM pg_locks WHERE NOT granted"), other.bet().status, player.balance
            finally:
                holder.rollback()

        *answers, seen = at_once(*[partial(player.bet, key="k")] * 8, meanwhile)
    assert seen == (0, 202, 10_000)
    assert ({answer.status for answer in answers}, player.balance, admission.API.callers) == ({202}, 9900, {})


def test_each_bet_of_a_batch_has_its_own_answer(casino):
    good, poor, odd = (UUID(new_player().id) for _ in range(3))
    asked = [(good, "bingo", 100), (poor, "bingo", 10_000), (odd, "bingo", 7), (good, "fruit-fiesta", 50)]
    bets = [Bet(player_id=player, game=game, bet={"stake": stake}, key=game) for player, game, stake in asked]
    accept_bets([Bet(player_id=poor, game="fruit-fiesta", bet={"stake": 50}, key="earlier")], clock.now())
    placed, no_funds, bad_stake, second = accept_bets(bets, clock.now())
    assert (placed.opened.player, type(no_funds), type(bad_stake), type(second)) == (
        good,
        InsufficientFunds,
        InvalidStake,
        PlayerLocked,
    )
    assert accept_bets(bets[:1], clock.now())[0].summary.id == placed.summary.id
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
