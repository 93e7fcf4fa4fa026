import time

import psycopg
import pytest
import requests
from django.db import connection
from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS

from casino.api.urls import urlpatterns
from tests.support.play import at_once, command, play_all

ORIGIN = {"Origin": "https://play.example"}


def test_a_trailing_slash_is_never_redirected(player):
    assert (
        player.get("wallet/").body == player.get("wallet").body == {"balance": 10_000, "in_play": 0, "currency": "COIN"}
    )


@pytest.mark.parametrize("path", ["/api/v1", "", "nothing", "rounds/not-an-id", "wallet//"])
def test_an_unknown_route_is_a_problem_document(player, path):
    assert player.get(path).refusal == player.post(path).refusal == (404, "not_found")


def test_a_wrong_method_says_which_are_right(anyone):
    refused = anyone.send("DELETE", "rounds")
    assert (refused.refusal, refused.headers["Allow"]) == ((405, "method_not_allowed"), "GET, POST, HEAD, OPTIONS")


@pytest.mark.parametrize("body", [b"{", b"[]", b"null", b"\xff", b"[" * 60_000, b'{"stake": 1e999}'], ids=range(6))
def test_a_malformed_body_is_invalid(player, body):
    assert player.post("rounds", body).refusal == (400, "invalid")


def test_a_body_may_have_64_kib_and_no_more(anyone):
    body = b'\xef\xbb\xbf{"game": "bingo",\r\n"stake": 10}'.ljust(64 * 1024)
    assert anyone.post("practice", body).status == 200
    assert anyone.post("practice", body + b" ").refusal == (413, "too_large")


@pytest.mark.parametrize(
    "path",
    [
        *(f"rounds?{query}" for query in ("cursor=x", "limit=0", "limit=1.5", "open=maybe", "key=%00", "a&" * 2000)),
        *(f"wallet/entries?cursor={cursor}" for cursor in ("x", "9" * 30)),
        "games?stake=ten",
    ],
    ids=lambda path: path[:30],
)
def test_a_bad_query_is_invalid(player, path):
    assert player.get(path).refusal == (400, "invalid")


def test_any_accept_header_gets_json(anyone):
    assert anyone.get("games", {"Accept": "text/html"}).headers["Content-Type"] == "application/json"


def test_a_foreign_host_is_told_the_setting(anyone):
    assert "CASINO_ALLOWED_HOSTS" in anyone.get("games", {"Host": "elsewhere.example"})["detail"]
    assert anyone.get("/readyz", {"Host": "192.0.2.1"}).status == 200


def test_a_real_server_reads_odd_but_lawful_requests(server):
    url, body = f"{server}/api/v1/practice", b'{"game": "bingo", "stake": 10}'
    for odd in ("application/json; charset=hex", "application/json; x*=bad'en'%41"):
        assert requests.post(url, body, headers={"Content-Type": odd}, timeout=30).status_code == 200
    assert requests.post(url, iter([body[:9], body[9:]]), timeout=30).status_code == 200  # in chunks
    assert requests.post(url, iter([body, b" " * 70_000]), timeout=30).status_code == 413


def test_a_listed_origin_can_send_and_read_every_header(anyone):
    preflight = anyone.send("OPTIONS", "rounds", headers=ORIGIN | {"Access-Control-Request-Method": "POST"})
    allowed = set(preflight.headers["Access-Control-Allow-Headers"].split(", "))
    assert allowed >= {"authorization", "content-type", "idempotency-key", "prefer"}
    for answer in (anyone.get("me", ORIGIN), anyone.get("nothing", ORIGIN), anyone.get("games", ORIGIN)):
        assert answer.headers["Access-Control-Allow-Origin"] == ORIGIN["Origin"]
        assert {"location", "retry-after"} <= set(answer.headers["Access-Control-Expose-Headers"].split(", "))
    assert "Access-Control-Allow-Origin" not in anyone.get("games", {"Origin": "https://other.example"}).headers


def test_a_locked_wallet_is_busy_and_the_key_stays_free(player, postgres):
    with psycopg.connect(postgres.url(postgres.APPLICATION)) as holder:
        holder.execute("SELECT FROM ledger_wallet FOR NO KEY UPDATE")
        refused = player.bet(key="again")
    assert (refused.refusal, refused.headers["Retry-After"]) == ((503, "busy"), "1")
    assert player.bet(key="again")["balance"] == 9900


def test_a_post_waits_for_the_worker_without_a_database_connection(player):
    def worker():
        while player.get("wallet")["in_play"] == 0:
            time.sleep(0.01)
        connection.close()
        while (stats := connection.pool.get_stats())["pool_available"] < stats["pool_size"]:
            time.sleep(0.01)
        play_all()

    connection.close()
    answer, _ = at_once(lambda: player.bet(wait=10), worker)
    assert (answer.status, answer["status"]) == (201, "settled")


def test_a_get_waits_only_if_asked_and_is_always_200(player):
    path = f"rounds/{player.bet()['id']}"
    unplayed = player.get(path, {"Prefer": "respond-async, wait=1"})
    assert (unplayed.status, unplayed["status"]) == (200, "pending")
    waited, _ = at_once(lambda: player.get(path, {"Prefer": "wait=10"}), lambda: (time.sleep(0.3), play_all()))
    assert waited["status"] == "settled"


def test_a_bad_wait_is_refused_before_the_bet(player):
    assert player.bet(wait="soon").refusal == (400, "invalid")
    assert player.balance == 10_000


def test_health_and_the_pages_outside_the_api(anyone):
    assert (anyone.get("/healthz").status, anyone.get("/readyz").status) == (200, 200)
    assert b'href="/api/docs/"' in Client().get("/").content


def test_the_schema_is_valid_and_lists_every_route(anyone, tmp_path):
    GENERATOR_STATS.reset()
    assert command("spectacular", "--validate", "--fail-on-warn", f"--file={tmp_path / 'schema'}")[0] == 0
    schema = anyone.get("/api/schema/?format=json").body
    assert len(schema["paths"]) == len({str(each.pattern) for each in urlpatterns})
    assert "grid" in schema["components"]["schemas"]["Spin"]["required"]
    assert schema["components"]["schemas"]["BingoOutcome"]["properties"]["card"]["items"] == {"type": "integer"}
