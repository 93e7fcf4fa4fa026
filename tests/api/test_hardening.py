import json
import logging
import secrets
from datetime import timedelta
from unittest.mock import patch

import limits
import pytest
from django.test import Client, RequestFactory
from prometheus_client.parser import text_string_to_metric_families
from redis import ConnectionError as RedisDown

from casino.core import clock, logs, rates
from casino.players.credentials import players_of
from tests.support.api import ADULT, Caller, new_player
from tests.support.audit import audit_what_is_new
from tests.support.play import play_all, play_rounds
from tests.support.processes import bare_environment, run


@pytest.fixture
def limit(casino, settings):
    def to_two(what):
        rates._counters.cache_clear()
        settings.RATE_LIMITS, settings.RATES = True, settings.RATES | {what: limits.parse("2/minute")}

    return to_two


def account(name, password="a long password"):
    return {"username": name, "password": password}


def sign_in_from(address, name, password="a long password"):
    return Caller().send("POST", "sessions", account(name, password), {"X-Forwarded-For": address})


@pytest.mark.parametrize(
    ("what", "request_"),
    [
        ("sign-ins", lambda number: Caller().post("sessions", account(f"name{number}"))),
        ("failed sign-ins", lambda number: Caller().post("sessions", account(["Ada", "ada", "ADA"][number]))),
        ("failed sign-ins from anywhere", lambda number: sign_in_from(f"192.0.2.{number}", "ada")),
        ("wrong tokens", lambda number: Caller(f"made-up-{number}").post("rounds", b"[" * 30_000 + b"]" * 30_000)),
        ("registrations", lambda number: Caller().post("players", account(f"n{number}") | {"date_of_birth": ADULT})),
        ("requests to public routes", lambda number: Caller().get("games")),
    ],
)
def test_the_third_of_two_a_minute_is_refused(limit, settings, what, request_):
    settings.PROXIES = 1
    limit(what)
    *allowed, refused = map(request_, range(3))
    assert ([answer.status == 429 for answer in allowed], refused.refusal) == ([False] * 2, (429, "rate_limited"))
    assert 1 <= int(refused.headers["Retry-After"]) <= 60


def test_a_guesser_does_not_lock_the_owner_out(limit, settings):
    new_player("ada"), limit("failed sign-ins")
    settings.PROXIES = 1
    assert [sign_in_from("192.0.2.1", "ada", "a guess").status for _ in range(3)] == [401, 401, 429]
    assert (sign_in_from("192.0.2.2", "ada").status, sign_in_from("192.0.2.1", "ada").status) == (201, 429)


def test_wrong_tokens_do_not_stop_a_right_one_at_their_address(limit, player):
    limit("wrong tokens")
    assert [each.get("me").status for each in (*[Caller("made-up")] * 3, player)] == [401, 401, 429, 200]


def test_players_at_one_address_each_have_their_own_public_rate_which_keeps_no_session_alive(limit, superuser):
    first, second = new_player(), new_player()
    superuser("UPDATE players_session SET last_used_at = now() - interval '6 hours'")
    limit("requests to public routes")
    for caller in (first, second, Caller("made-up")):
        assert [caller.get("tables/money-wheel/spins").status for _ in range(3)] == [200, 200, 429]
    assert superuser("SELECT 1 FROM players_session WHERE last_used_at > now() - interval '1 hour'") == []


def test_rotating_seeds_is_limited(limit, player):
    limit("seed rotations")
    assert [player.post("seeds/rotate").status for _ in range(3)] == [200, 200, 429]
    assert len(player.everything("seeds/history")) == 2


def test_signing_in_rightly_is_no_failure(limit):
    new_player("ada"), limit("failed sign-ins")
    assert {Caller().post("sessions", account("ada")).status for _ in range(4)} == {201}


def test_the_admins_sign_in_is_limited_and_an_empty_try_clears_nothing(limit):
    limit("failed sign-ins")
    tries = [Client().post("/admin/login/", account("root", password)) for password in ("a", "b", "", "c")]
    assert ([each.status_code for each in tries], "Retry-After" in tries[-1]) == ([200, 200, 200, 429], True)


def test_bets_are_limited_for_each_player_and_a_repeat_is_still_answered(limit):
    player, other = new_player(), new_player()
    limit("bets")
    first = player.bet(key="first")
    play_all(), play_rounds(player, 1)
    assert player.bet().refusal == player.post("rounds", b"not json").refusal == (429, "rate_limited")
    assert (player.bet(key="first")["id"], other.bet().status) == (first["id"], 202)


def test_without_redis_a_bet_is_taken_and_guessing_is_still_limited(limit, player):
    limit("failed sign-ins")
    with patch("redis.ConnectionPool.get_connection", side_effect=RedisDown):
        assert player.bet().status == 202
        assert [Caller().post("sessions", account("ada")).status for _ in range(3)] == [401, 401, 429]


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "198.51.100.1", "127.0.0.1"),
        (1, "forged, 198.51.100.1", "198.51.100.1"),
        (2, "forged, 198.51.100.1:443, 192.0.2.1", "198.51.100.1"),
        (1, "", "127.0.0.1"),
        (1, "[2001:db8::1:2]:443", "2001:db8::/64"),
        (1, "::ffff:198.51.100.1", "198.51.100.1"),
    ],
)
def test_an_address_is_taken_only_from_trusted_proxies(settings, proxies, forwarded, address):
    settings.PROXIES = proxies
    assert rates.address_of(RequestFactory().get("/", HTTP_X_FORWARDED_FOR=forwarded)) == address


def test_a_token_ends_when_idle_and_use_keeps_it_alive(player):
    now = clock.now()
    assert all(players_of([player.token], now + timedelta(hours=hours))[0] for hours in (11, 22, 33))
    assert players_of([player.token], now + timedelta(hours=46)) == [None]


@pytest.mark.parametrize("path", ["/", "/play/", "/rules/bingo/", "/api/docs/", "/admin/login/", "/nothing"])
def test_no_page_allows_an_inline_script_or_another_host(casino, path):
    policy = dict(part.strip().split(" ", 1) for part in Client().get(path)["Content-Security-Policy"].split(";"))
    assert (policy["default-src"], policy["frame-ancestors"]) == ("'self'", "'none'")
    assert policy.get("script-src") == ("'self' 'unsafe-eval'" if "admin" in path else None)


def test_production_refuses_weak_secrets_and_passes_the_deploy_check(casino, postgres, valkey, tmp_path):
    production = bare_environment(CASINO_PRODUCTION="on", CASINO_DATA=tmp_path / "data", CASINO_SECRET_KEY="a" * 64)
    refused = run("web", env=production)
    names = ("CASINO_SECRET_KEY", "CASINO_SEED_KEYS", "CASINO_SIGNING_KEY")
    assert refused.returncode == 2
    assert all(name in refused.stderr for name in (*names, "DATABASE_URL", "CASINO_ANCHOR_FOLDER"))
    assert not (tmp_path / "data").exists()
    production |= {name: secrets.token_hex(32) for name in names} | valkey.environment()
    production |= {"DATABASE_URL": postgres.url("casino"), "CASINO_ALLOWED_HOSTS": "casino.example"}
    assert run("check", env=production).stderr == "With CASINO_PRODUCTION on:\n  CASINO_ANCHOR_FOLDER must be set.\n"
    production |= {"CASINO_ANCHOR_FOLDER": str(tmp_path)}
    checked = run("check", "--deploy", env=production)
    assert (checked.returncode, checked.stdout, checked.stderr) == (
        0,
        "System check identified no issues (1 silenced).\n",
        "",
    )


def test_log_lines_are_json_with_the_request_and_the_round_and_no_secret(player, caplog):
    caplog.handler.setFormatter(logs.Json())
    with caplog.at_level(logging.INFO, "casino"), caplog.at_level(logging.INFO, "games"):
        headers = {"Idempotency-Key": "k", "Prefer": "wait=0", "X-Request-ID": "trace-1"}
        placed = player.send("POST", "rounds", {"game": "bingo", "stake": 10}, headers)
        play_all()
        odd = player.send("GET", "rounds?game=private", headers={"X-Request-ID": '"}{'})
    request, worker, other = map(json.loads, caplog.text.splitlines())
    assert (request["request_id"], request["round_id"], request["message"]) == (
        "trace-1",
        placed["id"],
        "POST rounds 202",
    )
    assert (worker["round_id"], "request_id" in worker) == (placed["id"], False)
    assert other["request_id"] == odd.headers["X-Request-ID"] != '"}{'
    assert not any(secret in caplog.text for secret in (player.token, "private"))


def test_metrics_are_closed_to_the_public_and_count_what_happened(player, operator, settings, superuser):
    assert {each.get("/metrics").status for each in (Caller(), player)} == {401}
    play_rounds(player, 2), superuser("UPDATE ledger_wallet SET won = won + 1"), audit_what_is_new(), player.bet()
    superuser("UPDATE rounds_openround SET due_at = now() - interval '1 minute' WHERE status = 'pending'")
    settings.METRICS_TOKEN = "for-prometheus"
    for token in ("for-prometheus", operator.token):
        text = Client().get("/metrics", headers={"Authorization": f"Bearer {token}"}).text
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        values = {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}
        assert values["casino_rounds_total", "bingo"] == 2 <= values["casino_round_seconds_count", "bingo"]
        assert values["casino_request_seconds_bucket", "+Inf", "202", "POST", "rounds"] >= 3
        assert (values["casino_backlog_rounds",], values["casino_findings", "open"]) == (1, 1)
        assert 60 <= values["casino_backlog_age_seconds",] < 120
