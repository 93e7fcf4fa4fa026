"""An error is logged and reported with its message and its whole stack, and with no secret."""

import gzip
import json
import logging
import os
import secrets
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pytest
from redis import ConnectionError as RedisConnectionError
from redis import ReadOnlyError

from casino import environment
from casino.core import logs, scrubbing
from casino.core.encryption import encrypt_text
from casino.core.usage import UsageError
from games.rounds import table_scheduler
from games.sdk import playing
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new
from tests.support.play import play_all, play_rounds
from tests.support.processes import CASINO, run
from tests.support.tables import LiveTable

SEED = "5eed" * 16
HOLE_CARD, NEXT_CARD = "ace of spades", "king of clubs"  # A stack quotes its lines of code, so these are not in them.


@pytest.fixture(params=[logs.Json, logs.Plain])
def log_text(request, caplog):
    caplog.handler.setFormatter(request.param())
    return lambda: caplog.text


def fail_with_a_cause(first, second):
    try:
        raise KeyError(first)
    except KeyError as error:
        raise ValueError(second) from error


def test_a_fault_in_a_request_has_its_message_its_causes_and_the_requests_id(player, monkeypatch, caplog):
    caplog.handler.setFormatter(logs.Json())
    monkeypatch.setattr("casino.api.handler._call_drf_view", lambda *_: fail_with_a_cause("in" + "ner", "out" + "er"))
    monkeypatch.setattr("django.core.handlers.exception.signals.got_request_exception.send", Mock())
    answer = player.get("wallet/entries")
    [line] = map(json.loads, caplog.text.splitlines())
    assert (answer.refusal, "outer" in str(answer.body)) == ((500, "server_error"), False)
    assert (line["error"], line["request_id"]) == ("ValueError: outer", answer.headers["X-Request-ID"])
    assert ("KeyError: 'inner'" in line["stack"], line["stack"].count("in fail_with_a_cause")) == (True, 2)


def test_seeds_tokens_and_passwords_are_masked_wherever_they_are_quoted(player, operator, settings, log_text):
    settings.MASKED_IN_LOGS = [*settings.MASKED_IN_LOGS, "a key of ours that has no special form"]
    quoted = {
        SEED[8:]: f"the seed {SEED} is odd",
        player.token: f"KeyError({player.token!r})",
        operator.token: f"key={operator.token}",
        (code := secrets.token_urlsafe(32)): f"/play/#code={code}",
        (ciphertext := encrypt_text("wallet token")): f"cannot decrypt {ciphertext}",
        "stops on 10": "DETAIL:  Failing row contains (1, stops on 10).",
        "hunter2": "password=hunter2 host=db",
        "sessionid": "Cookie: sessionid=abc",
        "cut-off": '{"token": "cut-off',
        "after-a-quote": r'{"password": "a\"after-a-quote"}',
        "c2Vj+cmV0/a2V5": "whsec_c2Vj+cmV0/a2V5",
        "operators-own": "{'token': 'operators-own', 'amount': 5}",
        "my horse": '{"new_password":"my horse"}',
        "short.token": "Authorization: Bearer short.token",
        "p@ss%20word": "postgresql://casino:p@ss%20word@db/casino",
        "in-a-query": "https://wallet.example/bet?api_token=in-a-query&x=1",
        "no special form": "a key of ours that has no special form",
        settings.DATABASES["default"]["PASSWORD"]: f"password {settings.DATABASES['default']['PASSWORD']}",
    }
    for text in quoted.values():
        with pytest.raises(ValueError, match=r".") as raised:
            fail_with_a_cause(text, text)
        logging.getLogger("casino").error("It was %s", text, exc_info=raised.value)
    assert [secret for secret in quoted if secret in log_text()] == []
    assert ("the seed 5eed5eed[masked] is odd" in log_text(), "casino:[masked]@db/casino" in log_text()) == (True, True)


def test_masking_leaves_what_debugging_needs():
    text = (
        'File "/opt/evenhand/lib/python3.13/site-packages/games/rounds/runner.py", line 9, in _pay_and_announce: '
        "round 019f81f8-e400-7c49-b3b7-bd0dc231d5c6 (019f81f8e4007c49b3b7bd0dc231d5c6) violates "
        "players_account_player_id_currency_0a1b2c3d_uniq at http://wallet.example:8080/bet, "
        "token=token, Basic strategy"
    )
    assert scrubbing.mask(text) == text


def test_an_error_while_a_round_is_drawn_loses_its_message_and_one_while_it_is_paid_does_not(
    player, monkeypatch, log_text
):
    with monkeypatch.context() as patch:
        patch.setattr(playing, "draw", lambda *_: fail_with_a_cause(HOLE_CARD, NEXT_CARD))
        player.bet(), play_all()
    assert ("spades" in log_text(), "clubs" in log_text()) == (False, False)
    assert all(f"{kind}: {scrubbing.WITHHELD}" in log_text() for kind in ("KeyError", "ValueError"))
    assert log_text().count("in fail_with_a_cause") == 2
    monkeypatch.setattr("games.rounds.runner.funding", Mock(moves_for=Mock(side_effect=ValueError("no such wallet"))))
    new_player().bet(), play_all()
    assert "ValueError: no such wallet" in log_text()


def test_an_error_while_a_spin_is_drawn_loses_its_message(casino, monkeypatch, log_text):
    table = LiveTable()
    monkeypatch.setattr(table_scheduler, "drawn", Mock(side_effect=ValueError("it stops on 10")))
    table.turn(60)
    assert ("cannot advance" in log_text(), scrubbing.WITHHELD in log_text(), "stops on" in log_text()) == (
        True,
        True,
        False,
    )


def test_an_error_while_the_audit_replays_a_round_loses_its_message(player, monkeypatch, log_text):
    play_rounds(player, 1)
    monkeypatch.setattr("games.rules.faults._next_log", {})
    monkeypatch.setattr(playing, "draw", Mock(side_effect=ValueError("the next ball is 7")))
    assert {code for code, _ in audit_what_is_new()} == {"engine_failed"}
    assert (scrubbing.WITHHELD in log_text(), "next ball" in log_text()) == (True, False)


def test_an_error_that_quotes_or_groups_a_withheld_one_is_withheld_too():
    def quote_it():
        try:
            with scrubbing.hidden_draw:
                raise ValueError(HOLE_CARD)
        except ValueError as error:
            raise RuntimeError(f"It failed: {error}") from None

    with pytest.raises(RuntimeError) as raised:
        quote_it()
    for error in (raised.value, ExceptionGroup("several", [KeyError(), raised.value])):
        assert "spades" not in scrubbing.stack_of(error) + scrubbing.summary_of(error)


@pytest.fixture
def sentry():
    """A stand-in for Sentry on loopback. It yields its DSN, and the list of what it has been sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.path, gzip.decompress(body).decode()))
            self.send_response(200), self.send_header("Content-Length", "0"), self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://public@127.0.0.1:{server.server_port}/7", received
        server.shutdown()


FAULTY_REQUESTS = """
import os
from unittest.mock import patch
from django.test import Client
from casino.core.scrubbing import hidden_draw
from tests.support.asgi import AsgiHandler

def leak(*_):
    local_variable = os.environ["LOCAL"]
    raise ValueError(os.environ["MESSAGE"])

with patch("django.test.client.ClientHandler", AsgiHandler):
    for view in (leak, hidden_draw(leak)):
        with patch("casino.api.handler._call_drf_view", view):
            headers = {"Authorization": "Bearer " + os.environ["TOKEN"], "X-Request-ID": "trace-1", "Host": "localhost"}
            path = "/api/v1/wallet/entries?q=" + os.environ["QUERY"]
            Client(raise_request_exception=False).get(path, headers=headers)
"""


def test_sentry_gets_what_the_log_has_and_no_more(player, sentry):
    dsn, received = sentry
    private = {"LOCAL": "a local value", "TOKEN": player.token, "QUERY": "typed-by-a-player"}
    variables = {"CASINO_SENTRY_DSN": dsn, "MESSAGE": f"no card in {SEED}", "no_proxy": "127.0.0.1", **private}
    done = subprocess.run(
        [*CASINO, "shell", "-v0", "-c", FAULTY_REQUESTS], env=os.environ | variables, capture_output=True, text=True
    )
    assert [json.loads(line)["level"] for line in done.stderr.splitlines()] == ["ERROR", "ERROR"], done.stderr
    assert [path for path, _ in received] == ["/api/7/envelope/"] * 2
    shown, withheld = (json.loads(envelope.splitlines()[2]) for _, envelope in received)
    errors = [event["exception"]["values"][-1] for event in (shown, withheld)]
    assert [error["value"] for error in errors] == ["no card in 5eed5eed[masked]", scrubbing.WITHHELD]
    assert (errors[0]["stacktrace"]["frames"][-1]["function"], shown["tags"]["request_id"]) == ("leak", "trace-1")
    assert [secret for secret in (SEED, *private.values()) if secret in str(received)] == []


def test_a_setting_that_lacks_its_package_or_is_malformed_is_refused(monkeypatch):
    refused = run("games", "list", env=os.environ | {"CASINO_SENTRY_DSN": "sentry.example"})
    assert (refused.returncode, "CASINO_SENTRY_DSN must look like" in refused.stderr) == (2, True)
    monkeypatch.setattr(environment, "find_spec", lambda _: None)
    monkeypatch.setenv("URL", "file:///archive")
    for read, package in ((environment.sentry_dsn, "sentry-sdk"), (environment.archive_url, "pyarrow")):
        with pytest.raises(UsageError, match=f"pip install {package}"):
            read("URL")


@pytest.mark.parametrize(
    ("logger", "error", "level"),
    [
        ("celery.worker.consumer.consumer", RedisConnectionError("refused"), "WARNING"),
        ("kombu.asynchronous.hub", ReadOnlyError("a replica"), "WARNING"),
        ("kombu.asynchronous.hub", KeyError("a fault"), "ERROR"),
        ("casino.core.tasks", RedisConnectionError("not handled"), "ERROR"),
    ],
)
def test_only_celerys_errors_about_a_lost_redis_are_lowered_to_warnings(logger, error, level):
    record = logging.LogRecord(logger, logging.ERROR, "", 0, "Cannot connect: %r", (error,), None)
    [handler] = [each for each in logging.getLogger().handlers if each.name == "stderr"]
    assert (bool(handler.filter(record)), record.levelname) == (True, level)
