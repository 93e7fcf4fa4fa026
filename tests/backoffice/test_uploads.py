"""Importing players and granting a campaign in the admin, which takes two operators."""

from datetime import timedelta
from uuid import UUID

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.core.refusals import Invalid
from casino.integrations.brand_files import InvalidBrand
from casino.integrations.models import Upload, UploadBatch
from casino.integrations.uploads import approvals, outcomes
from casino.players.brands import confine
from games.rounds import campaigns
from games.rounds.models import Campaign, Grant
from tests.backoffice.test_admin import signed_in
from tests.integrations.test_player_import import IMPORTED, PLAYERS, stored
from tests.support.brands import Operator, apply_brand

UPLOADS = "/admin/integrations/upload/"
CAMPAIGN = {"name": "Launch", "game": "bingo", "currency": "SC", "stake": "1.00", "count": 2, "expires": "2099-01-31"}


@pytest.fixture
def acme(casino, monkeypatch):
    monkeypatch.setattr(outcomes, "BATCH_SIZE", 2)
    return Operator.of(time_zone="America/Sao_Paulo")


def send(client, text, kind="import", **fields):
    form = {"file": SimpleUploadedFile("<b>users.csv", text.encode()), "reason": "Launch", **fields}
    return client.post(f"{UPLOADS}{kind}/acme/", form, follow=True)


def decide(client, action="approve"):
    return client.post(f"{UPLOADS}{Upload.objects.latest('id').id}/{action}/", {"reason": "Checked"}, follow=True).text


def apply_all():
    while approvals.apply_next_batch(clock.now()):
        pass


def test_an_import_is_previewed_approved_by_another_operator_and_applied_with_progress(acme):
    first, second = signed_in("operator", "first"), signed_in("operator", "second")
    preview = send(first, PLAYERS).text
    assert [each in preview for each in ("<b>12.51 SC</b>", "31 January 1990", "Permanently", "<b>users")] == [
        True
    ] * 3 + [False]
    assert "another operator must approve" in decide(first)
    apply_all()
    assert (stored(acme), "Import of 3 players" in second.get("/admin/").text) == ({}, True)
    decide(second), approvals.apply_next_batch(clock.now())
    assert "2 of 3 rows are done" in decide(second, "reject")
    apply_all()
    assert (stored(acme), Upload.objects.get().status, UploadBatch.objects.count()) == (IMPORTED, "done", 0)
    assert "zoë" not in str(Upload.objects.values().get())


def test_a_file_with_problems_lists_them_and_is_not_kept(acme):
    client, text = signed_in("operator"), "external_id,date_of_birth\n<i>,01/02/1990\n<i>,1990-01-01"
    page = send(client, text).text
    assert ("has 2 problems" in page, "could be 2 January" in page, "<i>" in page) == (True, True, False)
    assert "names the columns" in send(client, "name\nana").text
    assert not Upload.objects.exists()
    assert "1 February 1990" in send(client, text.rpartition("\n")[0], dates="day-first").text


def test_an_upload_that_is_rejected_or_forgotten_loses_its_rows(acme):
    client = signed_in("operator")
    send(client, PLAYERS), decide(client, "reject"), send(client, PLAYERS)
    approvals.apply_next_batch(clock.now() + timedelta(days=8))
    assert list(Upload.objects.order_by("id").values_list("status", flat=True)) == ["rejected", "stopped"]
    assert ("no longer waiting" in decide(signed_in("operator", "second")), UploadBatch.objects.count()) == (True, 0)


def test_a_campaign_takes_two_operators_and_can_be_added_to(acme):
    first, second = signed_in("operator", "first"), signed_in("operator", "second")
    for name in "abc":
        acme.enrol(name)
    preview = send(first, "external_id\na\nb\nc\nd", "campaign", **CAMPAIGN).text
    assert ("<b>3</b>Players granted" in preview, "no player with this id" in preview) == (True, True)
    assert not Campaign.objects.exists()
    decide(second), apply_brand(games=["keno"]), apply_all()
    assert (Upload.objects.get().why_stopped, Grant.objects.count()) == ("The game bingo is not offered here.", 0)
    apply_brand(time_zone="America/Sao_Paulo")
    send(first, "external_id\na\nb", "campaign", **CAMPAIGN), decide(second), apply_all()
    send(first, "external_id\na\nb\nc", "campaign", **CAMPAIGN), decide(second), apply_all()
    assert (Campaign.objects.get().granted, Grant.objects.count()) == (6, 3)


def test_a_campaign_keeps_its_game_in_the_brand_until_it_is_stopped(acme, monkeypatch):
    monkeypatch.setattr(campaigns, "WITHDRAWN_AT_ONCE", 1)
    first, second = signed_in("operator", "first"), signed_in("operator", "second")
    player, *_others = (acme.session(acme.enrol(name), "SC") for name in "abc")
    send(first, "external_id\na\nb\nc", "campaign", **CAMPAIGN), decide(second), approvals.apply_next_batch(clock.now())
    [offer], campaign = player.get("me")["free_rounds"], Campaign.objects.get()
    with pytest.raises(InvalidBrand, match="Players still have free rounds of bingo"):
        apply_brand(games=["keno"])
    for _ in range(2):
        page = first.post(f"/admin/rounds/campaign/{campaign.id}/stop/", {"reason": "A mistake"}, follow=True).text
    assert ("It was stopped on" in page, "Stop the campaign" in page) == (True, False)
    assert StaffLogEntry.objects.filter(action="Stopped a campaign").count() == 1
    assert player.post("rounds", {"game": "bingo", "free_rounds": offer["id"]}).refusal == (409, "no_free_rounds")
    with pytest.raises(Invalid, match="has been stopped"), transaction.atomic():  # as a batch that was under way is
        campaigns.grant(campaign, [UUID(acme.enrol("c"))], staff="tests", now=clock.now())
    apply_all(), apply_brand(games=["keno"])
    assert "has been stopped" in Upload.objects.get().why_stopped
    assert (Grant.objects.count(), Grant.objects.filter(withdrawn_at=None).count()) == (2, 0)


def test_only_an_operator_of_the_brand_can_send_or_approve(acme):
    send(signed_in("operator"), PLAYERS), apply_brand("other")
    outsider = signed_in("operator", "outsider")
    confine(name="outsider", brands=["other"], by="tests", now=clock.now())
    approve = f"{UPLOADS}{Upload.objects.get().id}/approve/"
    for client, status in {signed_in("auditor"): 403, signed_in("support"): 403, outsider: 404}.items():
        assert (send(client, PLAYERS).status_code, client.post(approve, {"reason": "Mine"}).status_code) == (
            status,
            status,
        )
