"""The real sender and a real endpoint, with a clock that the test sets."""

import json
from datetime import timedelta
from itertools import pairwise

import pytest
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from casino.integrations import endpoints, feed, outbox, webhooks
from casino.integrations.models import Delivery, Endpoint
from casino.local import ports
from casino.players.models import Brand
from tests.backoffice.test_admin import signed_in
from tests.support.brands import Operator, apply_brand
from tests.support.endpoint import Receiver
from tests.support.play import command, play_rounds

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
    send_due(600), send_due()
    assert sorted(item["id"] for item in receiver.taken) == sorted(item["id"] for item in acme.feed()[0])
    assert (len(receiver.taken), "Working" in admin.get("/admin/players/brand/acme/").text) == (61, True)


def test_a_refused_item_is_tried_ever_more_slowly_holds_up_no_other_and_can_be_sent_now(acme, receiver, send_due):
    receiver.status, player = (lambda item: 400 if item["data"]["amount"] == 10_000 else 200), acme.player()
    tried_at = [send_due()]
    for _ in range(11):
        tried_at.append(send_due((Delivery.objects.get().due_at - timezone.now()).total_seconds()))
    gaps = [int((later - earlier).total_seconds()) for earlier, later in pairwise(tried_at)]
    assert (gaps, len(receiver.requests)) == ([1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600], 12)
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
    acme.player(), feed.number_new_items(timezone.now())
    assert len(outbox.lease_due(timezone.now())) == 1
    send_due(5)
    assert receiver.taken == []
    send_due(outbox.LEASE.total_seconds())
    assert len(receiver.taken) == 1


def test_both_secrets_sign_during_the_overlap_and_outlast_a_new_seed_key(acme, receiver, send_due, settings):
    old, player = endpoints.secret_of("acme"), acme.player()
    new = endpoints.rotate_secret(
        brand=Brand.objects.get(slug="acme"), overlap=timedelta(seconds=60), staff="t", reason="", now=timezone.now()
    )
    settings.SEED_KEYS = ["n" * 64, *settings.SEED_KEYS]
    command("seeds", "reencrypt")
    settings.SEED_KEYS = settings.SEED_KEYS[:1]
    send_due(), acme.credit(player.id, 1), send_due(61)
    signed = [[is_signed_with(secret, request) for secret in (old, new)] for request in receiver.requests]
    assert signed == [[True, True], [False, True]]
