"""Stake Engine's game protocol."""

from urllib.parse import parse_qs, urlsplit

import limits
import pytest

from casino.api import admission
from casino.core import clock
from games.books import store
from games.books.models import BookFile
from games.rules.operations import set_enabled
from tests.support.audit import findings
from tests.support.books import ANTE, BASE, BONUS, GAME, MODES, FrontEnd, publish_books, worker_in_a_thread
from tests.support.brands import Operator, apply_brand
from tests.support.play import at_once

FRONT_END = "https://games.example/studio/?v=2"
UNIT = 1_000_000


@pytest.fixture
def operator(casino, tmp_path):
    publish_books(tmp_path, MODES, f"--front-end={FRONT_END}")
    with worker_in_a_thread():
        yield Operator.of()


@pytest.fixture
def front(operator):
    """A session in SC, of a player who has 1,000.00."""
    return FrontEnd(operator, operator.player("SC", 100_000).id, locale="pt-BR")


def error_of(answer):
    assert (answer.headers["Content-Type"], list(answer.body)) == ("application/json", ["error", "message"])
    return answer.status, answer["error"]


def test_a_sessions_url_opens_the_front_end(operator, front):
    url = urlsplit(front.started["url"])
    given = {"sessionID": front.player.token, "rgs_url": "testserver/rgs", "lang": "pt", "currency": "SC"}
    assert url._replace(query="").geturl() == "https://games.example/studio/"
    assert parse_qs(url.query) == {name: [value] for name, value in (given | {"v": "2", "device": "desktop"}).items()}
    assert "/play/acme/#launch=" in operator.launch(front.player.id, game="bingo")["url"]


def test_authenticate_gives_the_balance_and_the_stakes_in_millionths(front):
    answer = front.call("wallet/authenticate", language="en")
    jurisdiction = answer["config"].pop("jurisdiction")
    levels = [cents * 10_000 for cents in (20, 40, 100, 200, 400, 1000, 2000, 4000, 10_000)]
    config = {"minBet": 200_000, "maxBet": 100 * UNIT, "stepBet": 200_000, "defaultBetLevel": 200_000}
    assert answer.body == {
        "balance": {"amount": 1000 * UNIT, "currency": "SC"},
        "config": config | {"betLevels": levels},
        "round": None,
    }
    disabled = ("Fullscreen", "Turbo", "SuperTurbo", "Autoplay", "Slamstop", "Spacebar", "BuyFeature")
    assert jurisdiction == {f"disabled{each}": False for each in disabled} | {
        "socialCasino": True,
        "displayNetPosition": False,
        "displayRTP": True,
        "displaySessionTimer": False,
        "minimumRoundDuration": 0,
    }


def test_a_win_is_shown_resumed_in_another_session_and_collected_once(operator, front, room_for_races):
    placed = front.play()
    [own] = front.player.get("rounds")["results"]
    won = BONUS[own["outcome"]["book"]]
    shown = {"amount": UNIT, "payout": won.pay100 * 10_000, "payoutMultiplier": won.pay100 / 100, "costMultiplier": 100}
    shown |= {"betID": placed["round"]["betID"], "active": True, "mode": "bonus", "event": None, "state": won.events}
    assert (placed.status, placed.body) == (200, {"balance": {"amount": 900 * UNIT, "currency": "SC"}, "round": shown})
    assert (own["stake"], 0 < shown["betID"] < 2**53) == (10_000, True)
    assert error_of(front.play()) == (400, "ERR_VAL")

    assert [front.call("bet/event", event=each).body for each in ("1", "<2>")] == [{"event": "1"}, {"event": "<2>"}]
    later = FrontEnd(operator, front.player.id)
    assert later.call("wallet/authenticate")["round"] == shown | {"event": "<2>"}

    paid = {"balance": {"amount": 900 * UNIT + shown["payout"], "currency": "SC"}}
    ends = at_once(lambda: front.call("wallet/end-round"), lambda: later.call("wallet/end-round"))
    assert [each.body for each in (*ends, later.call("wallet/end-round"), later.call("wallet/balance"))] == [paid] * 4
    assert (later.call("wallet/authenticate")["round"], findings()) == (shown | {"active": False}, set())


def test_a_loss_needs_no_collecting(front):
    while (round_ := front.play(mode="base")["round"])["active"]:
        front.call("wallet/end-round")
    assert (round_["payout"], round_["payoutMultiplier"], front.player.get("me")["open_rounds"]) == (0, 0, [])
    assert front.call("bet/event", event="3").body == {"event": "3"}
    assert front.call("wallet/authenticate")["round"] == round_


def test_a_cost_need_not_be_whole_and_an_amount_may_have_javascripts_rounding(front):
    placed = front.play(8.2 * UNIT, "ante")
    assert 8.2 * UNIT != 8_200_000
    assert (placed["round"]["amount"], placed["round"]["costMultiplier"]) == (8_200_000, 1.25)
    assert placed["balance"]["amount"] == 1000 * UNIT - 10_250_000


def test_a_win_in_another_currency_does_not_stop_play(operator, front):
    payout = front.play()["round"]["payout"]
    in_gold = FrontEnd(operator, front.player.id, currency="GC")
    assert (in_gold.call("wallet/authenticate")["round"], front.player.balance) == (None, 90_000 + payout // 10_000)


@pytest.mark.parametrize(
    "fields",
    [
        *({"amount": each} for each in (None, "1000000", True, -UNIT, UNIT + 1, UNIT + 0.5, 300_000, 10**9, 1e300)),
        *({"mode": "other"}, {"mode": 7}, {"meta": "x" * 5000}),
    ],
)
def test_a_bad_bet_stakes_nothing(front, fields):
    answer = front.call("wallet/play", **{"amount": UNIT, "mode": "base"} | fields)
    assert (error_of(answer), front.player.balance) == ((400, "ERR_VAL"), 100_000)


def test_each_refusal_has_the_protocols_code(operator, front):
    assert error_of(front.play(20 * UNIT)) == (400, "ERR_IPB")
    apply_brand(bonus_buy=False)
    assert front.call("wallet/authenticate")["config"]["jurisdiction"]["disabledBuyFeature"] is True
    assert error_of(front.play()) == (400, "ERR_VAL")
    set_enabled(slug=GAME, enabled=False, staff="tests", reason="", now=clock.now())
    assert error_of(front.play(mode="base")) == (500, "ERR_MAINTENANCE")
    set_enabled(slug=GAME, enabled=True, staff="tests", reason="", now=clock.now())
    assert front.player.put("limits/stake/day", {"amount": 50}).status == 200
    assert error_of(front.play(mode="base")) == (400, "ERR_GLE")
    assert front.player.post("self-exclusion", {"days": 1}).status < 300
    assert error_of(front.play(200_000, "base")) == (400, "ERR_GLE")


def test_only_a_live_session_for_a_game_of_books_is_taken(operator, front, anyone):
    others = [operator.launch(front.player.id, **asked)["token"] for asked in ({}, {"game": "bingo"})]
    front.player.send("DELETE", "sessions/current")
    for token in (*others, front.player.token, operator.token, "", "a\nb", None, 7):
        for route in ("wallet/authenticate", "wallet/play", "wallet/end-round", "wallet/balance", "bet/event"):
            answer = anyone.send("POST", f"/rgs/{route}", {"sessionID": token, "amount": UNIT, "event": ""})
            assert error_of(answer) == (400, "ERR_IS"), (token, route)
    assert error_of(anyone.send("POST", "/rgs/wallet/play", b"{")) == error_of(anyone.get("/rgs/x")) == (400, "ERR_VAL")


def test_bets_have_the_apis_rate_limit_and_load_shedding(front, settings, monkeypatch):
    settings.RATE_LIMITS, settings.RATES = True, settings.RATES | {"bets": limits.parse("1/minute")}
    front.play(), front.call("wallet/end-round")
    limited = front.play()
    assert (error_of(limited), "Retry-After" in limited.headers) == ((500, "ERR_GEN"), True)
    monkeypatch.setattr(admission.API.process, "requests", 10**6)
    assert "overloaded" in front.call("wallet/balance")["message"]


def test_a_bet_that_no_worker_plays_is_kept(casino, tmp_path, monkeypatch):
    monkeypatch.setattr("casino.api.rgs.views.LONGEST_WAIT_SECONDS", 0)
    publish_books(tmp_path)
    front = FrontEnd(operator := Operator.of(), operator.player("SC", 100_000).id)
    assert error_of(front.play()) == (500, "ERR_GEN")
    monkeypatch.undo()
    with worker_in_a_thread():
        assert front.call("wallet/authenticate")["round"]["active"] is True


def test_any_book_can_be_replayed_with_no_session(operator, anyone):
    for mode, cost, book in [
        ("BASE", 1, BASE[0]),
        ("base", 1, BASE[6]),
        ("base", 1, BASE[-1]),
        ("ante", 1.25, ANTE[0]),
    ]:
        answer = anyone.get(f"/rgs/bet/replay/{GAME}/1/{mode}/{book.id}?cache=1")
        assert answer.body == {"payoutMultiplier": book.pay100 / 100, "costMultiplier": cost, "state": book.events}
    for path in (
        f"{GAME}/1/ante/5",
        f"{GAME}/1/base/0",
        f"{GAME}/1/base/{10**30}",
        f"{GAME}/2/base/1",
        "bingo/1/base/1",
    ):
        assert error_of(anyone.get(f"/rgs/bet/replay/{path}")) == (400, "ERR_VAL")


def test_a_last_round_whose_book_is_lost_does_not_keep_its_player_out(front):
    front.play(), front.call("wallet/end-round")
    BookFile.objects.all().delete(), store.cache.clear()
    answer = front.call("wallet/authenticate")
    assert (answer.status, answer["round"]) == (200, None)
