"""The real sender and a real endpoint, with a clock that the test sets."""

import json
import time
from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils.http import http_date
from standardwebhooks import Webhook, WebhookVerificationError

from casino.core import clock
from casino.integrations import endpoints, outbox, publishing, webhooks
from casino.integrations.models import Delivery, Endpoint
from casino.players.models import Brand
from casino.runtime import ports
from tests.backoffice.test_admin import signed_in
from tests.support.brands import Operator, apply_brand
from tests.support.endpoint import Receiver
from tests.support.play import command, play_rounds
from verification.debts import report_held_up
from verification.models import Alert

pytestmark = pytest.mark.usefixtures("casino")


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def acme(receiver):
    return Operator.of(webhook={"url": receiver.url})


def is_signed_with(secret, request):
    try:
        return bool(Webhook(secret).verify(*request[1:]))
    except WebhookVerificationError:
        return False


def test_each_item_is_sent_once_signed_and_as_the_feed_has_it(acme, receiver, send_due):
    play_rounds(acme.player(), 3), play_rounds(Operator.of("other").player(), 1)
    send_due(), send_due(60)
    assert all(item.pop("timestamp") == item["created_at"] for item in receiver.taken)
    assert sorted(receiver.taken, key=str) == sorted(acme.feed()[0], key=str)
    for request in receiver.requests:
        assert is_signed_with(endpoints.secret_of("acme"), request)
        assert request[2]["webhook-id"] == json.loads(request[1])["id"]
    assert (len(receiver.requests), Delivery.objects.count(), Endpoint.objects.get().delivered) == (4, 0, 4)


def test_a_new_endpoint_gets_only_what_follows(receiver, send_due):
    player = (acme := Operator.of()).player()
    apply_brand(webhook={"url": receiver.url}), acme.credit(player.id, 7), send_due()
    assert [item["data"]["amount"] for item in receiver.taken] == [7]


def test_an_hour_down_loses_nothing_and_asks_little_of_the_endpoint(acme, receiver, send_due):
    receiver.status, player = 503, acme.player()
    send_due()
    for _ in range(60):
        acme.credit(player.id, 1)
        before, _ = len(receiver.requests), send_due(60)
        assert len(receiver.requests) - before <= outbox.PROBE_SIZE
    admin = signed_in("operator")
    assert "The webhook of" in admin.get("/admin/").text
    assert all(words in admin.get("/admin/players/brand/acme/").text for words in ("Failing", "It answered 503."))
    receiver.status = 200
    send_due(750), send_due()
    assert sorted(item["id"] for item in receiver.taken) == sorted(item["id"] for item in acme.feed()[0])
    assert (len(receiver.taken), "Working" in admin.get("/admin/players/brand/acme/").text) == (61, True)


def test_a_refused_item_is_tried_ever_more_slowly_holds_up_no_other_and_can_be_sent_now(acme, receiver, send_due):
    receiver.status, player = (lambda item: 400 if item["data"]["amount"] == 10_000 else 200), acme.player()
    tried_at = [send_due()]
    for _ in range(11):
        tried_at.append(send_due((Delivery.objects.get().due_at - clock.now()).total_seconds()))
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(tried_at)]
    waits = list(zip(gaps, [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600], strict=True))
    assert all(least <= gap < 1.25 * least + 1 for gap, least in waits)
    assert (any(gap > least + 1 for gap, least in waits), len(receiver.requests)) == (True, 12)  # the jitter
    acme.credit(player.id, 1), send_due(5)
    assert ([item["data"]["amount"] for item in receiver.taken], len(receiver.requests)) == ([1], 13)
    receiver.status = 200
    signed_in("operator").post("/admin/players/brand/acme/send-again/", {"reason": "Mended"}), send_due()
    assert (len(receiver.taken), Delivery.objects.count()) == (2, 0)


def test_a_heap_of_refused_items_does_not_keep_a_new_one_waiting(acme, receiver, send_due, monkeypatch):
    monkeypatch.setattr(outbox, "BATCH_SIZE", 2), monkeypatch.setattr(outbox, "PROBE_SIZE", 2)
    receiver.status, player = (lambda item: 200 if item["data"]["amount"] == 7 else 400), acme.player()
    for _ in range(9):
        acme.credit(player.id, 1)
    send_due(), acme.credit(player.id, 7), send_due(5)
    assert len(receiver.taken) == 1


def test_a_file_without_the_webhook_pauses_it_and_loses_nothing(acme, receiver, send_due):
    player, secret = acme.player(), endpoints.secret_of("acme")
    apply_brand(), acme.credit(player.id, 1), send_due()
    assert receiver.requests == []
    apply_brand(webhook={"url": receiver.url}), send_due()
    assert ([item["data"]["amount"] for item in receiver.taken], endpoints.secret_of("acme")) == ([10_000], secret)


@pytest.mark.parametrize(
    ("status", "error"), [(307, "redirects are not followed"), (None, "No answer within"), (0, "Connection refused")]
)
def test_each_way_of_failing_is_named(acme, receiver, send_due, monkeypatch, status, error):
    monkeypatch.setattr(webhooks, "TIMEOUT_SECONDS", 0.5 if status is None else 10)
    if status == 0:
        apply_brand(webhook={"url": f"http://127.0.0.1:{ports.any_free()}/"})
    receiver.status = status
    acme.player(), send_due()
    assert error in Delivery.objects.get().last_error
    assert {path for path, *_ in receiver.requests} <= {"/hooks"}


def test_what_a_dead_worker_had_is_sent_once_its_lease_ends(acme, receiver, send_due):
    acme.player(), publishing.catch_up(clock.now())
    assert outbox.lease("acme/webhook", clock.now())
    send_due(5)
    assert receiver.taken == []
    send_due(outbox.WEBHOOK_LEASE.total_seconds())
    assert len(receiver.taken) == 1


def test_both_secrets_sign_during_the_overlap_and_outlast_a_new_seed_key(acme, receiver, send_due, settings):
    old, player = endpoints.secret_of("acme"), acme.player()
    new = endpoints.rotate_secret(
        brand=Brand.objects.get(slug="acme"), overlap=timedelta(seconds=60), staff="t", reason="", now=clock.now()
    )
    settings.SEED_KEYS = ["n" * 64, *settings.SEED_KEYS]
    command("seeds", "reencrypt")
    settings.SEED_KEYS = settings.SEED_KEYS[:1]
    send_due(), acme.credit(player.id, 1), send_due(61)
    signed = [[is_signed_with(secret, request) for secret in (old, new)] for request in receiver.requests]
    assert signed == [[True, True], [False, True]]


@pytest.mark.parametrize("remedy", ["resumed", "moved"])
def test_a_webhook_that_is_gone_is_paused_and_loses_nothing(acme, receiver, send_due, settings, remedy):
    receiver.status, player, settings.ALERT_EMAILS = 410, acme.player(), ["ops@example.com"]
    send_due(), acme.credit(player.id, 1)
    for _ in range(2):
        report_held_up(send_due(3600))
    assert (len(receiver.requests), ["410 Gone" in alert.text for alert in Alert.objects.all()]) == (1, [True])
    receiver.status, admin = 200, signed_in("operator")
    assert "Paused" in admin.get("/admin/players/brand/acme/").text
    if remedy == "resumed":
        admin.post("/admin/players/brand/acme/send-again/", {"reason": "Mended"})
    else:
        apply_brand(webhook={"url": f"{receiver.url}/new"})
    send_due()
    assert sorted(item["data"]["amount"] for item in receiver.taken) == [1, 10_000]


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_an_overloaded_endpoint_is_sent_nothing_until_its_retry_after(acme, receiver, send_due, monkeypatch, form):
    monkeypatch.setattr(webhooks.WebhookBatch, "at_once", 1)
    receiver.status, player = 429, acme.player()
    receiver.headers = {"Retry-After": "600" if form == "seconds" else http_date(time.time() + 600)}
    acme.credit(player.id, 1), send_due()
    receiver.status = 200
    acme.credit(player.id, 2), send_due(540)
    assert len(receiver.requests) == 1
    send_due(211)
    assert len(receiver.taken) == 3


def test_one_items_retry_after_holds_up_no_other(acme, receiver, send_due):
    receiver.status, receiver.headers, player = 409, {"Retry-After": "600"}, acme.player()
    send_due()
    receiver.status = 200
    acme.credit(player.id, 1), send_due(540)
    assert [item["data"]["amount"] for item in receiver.taken] == [1]


@pytest.mark.parametrize("retry_after", ["9" * 400, "soon", "-5", "Fri, 31 Dec 9999 23:59:59 GMT"])
def test_no_retry_after_stops_a_webhook_for_good(acme, receiver, send_due, retry_after):
    receiver.status, receiver.headers = 503, {"Retry-After": retry_after}
    acme.player(), send_due()
    receiver.status = 200
    send_due(31 * 3600)
    assert len(receiver.taken) == 1
