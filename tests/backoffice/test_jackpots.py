"""Setting jackpots up in the brand's form, with a second operator, and reading their history."""

from casino.core import clock
from casino.integrations.brand_documents import document_of
from casino.players.brands import confine
from casino.players.models import Brand
from games.jackpots.models import Jackpot, Proposal
from tests.backoffice.test_admin import last_logged, signed_in
from tests.backoffice.test_brands import BRANDS, brand_form
from tests.support.audit import audit_what_is_new
from tests.support.brands import apply_brand
from tests.support.jackpots import MEGA, MINI, brand_with
from tests.verification.test_jackpots import History

ROW = ("mega", "<i>Mega", "sc", "bingo, keno", "0.75", "50.00", "100000")
SAVED = MEGA | {"name": "<i>Mega", "currency": "SC", "games": ["bingo", "keno"], "reset": 5000, "one_in": 10**7}


def save(client, *jackpots, url="acme/save/", **fields):
    return client.post(BRANDS + url, brand_form(jackpots=jackpots, **fields), follow=True).text


def decide(client, decision, seen=None):
    seen = seen or client.get(f"{BRANDS}acme/").context["seen"][f"{decision}-jackpots"]
    return client.post(f"{BRANDS}acme/{decision}-jackpots/", {"reason": "Agreed", "seen": seen}, follow=True).text


def test_a_change_to_jackpots_takes_a_second_operator(casino):
    ada, bob = signed_in("operator", "ada"), signed_in("operator", "bob")
    page = save(ada, ROW, url="_new/")
    assert "The change to its jackpots waits for a second operator" in page
    assert "&lt;i&gt;Mega, on bingo, keno. It gains 0.75% of each stake, starts again from 50.00 SC" in page
    assert (Brand.objects.filter(slug="acme").exists(), Jackpot.objects.exists()) == (True, False)
    assert "which ada asked for, waits for a second operator" in bob.get("/admin/").text
    assert "another operator must approve it" in decide(ada, "approve")

    seen = bob.get(f"{BRANDS}acme/").context["seen"]["approve-jackpots"]
    save(ada, (*ROW[:5], "900", ROW[6]))
    assert "there has been a change to: the change to the jackpots" in decide(bob, "approve", seen)
    save(ada, ROW)
    assert "The jackpots are changed" in decide(bob, "approve")
    assert document_of(Brand.objects.get(slug="acme"))["jackpots"] == [SAVED]
    assert last_logged()[:2] == ("bob", "Approved a change to jackpots")
    assert "No change to the jackpots is waiting" in decide(bob, "approve")

    form = ada.get(f"{BRANDS}acme/save/").text
    assert [f'value="{each}"' in form for each in ("bingo, keno", "0.75", "50.00", "100000.00")] == [True] * 4
    assert "waits for a second operator." not in save(ada, ROW, name="Renamed")


def test_a_change_can_be_rejected_and_goes_stale_when_a_file_is_applied(casino):
    ada, bob = signed_in("operator", "ada"), signed_in("operator", "bob")
    save(ada, ROW, url="_new/")
    apply_brand(jackpots=[MINI | {"one_in": 10**7}])
    assert "have been changed since this was asked for" in decide(bob, "approve")
    assert "is rejected" in decide(ada, "reject")
    assert (Proposal.objects.exists(), [each.slug for each in Jackpot.objects.all()]) == (False, ["mini"])


def test_the_form_names_a_problem_at_once_and_ends_a_jackpot_into_another(casino, settings):
    client = signed_in("operator")
    assert "Jackpot mega: The odds of mega are one in 500." in save(client, (*ROW[:5], "0", "5"), url="_new/")
    assert "An amount in SC must be a number with up to 2 decimals" in save(client, (*ROW[:6], "1.001"), url="_new/")
    assert (Brand.objects.filter(slug="acme").exists(), Proposal.objects.exists()) == (False, False)

    settings.SECOND_APPROVAL = False
    save(client, ROW, url="_new/")
    assert "cannot simply be left out" in save(client)
    save(client, (*ROW, "grand"), ("grand", *ROW[1:]))
    assert Jackpot.objects.get(slug="mega").heir.slug == "grand"


def test_staff_see_a_jackpots_history_within_their_brands(casino):
    history, client = History(), signed_in("auditor")
    audit_what_is_new()
    page = client.get(url := f"/admin/jackpots/jackpot/{Jackpot.objects.get().pk}/")
    assert page.context["figures"] == {
        "Contributions": "23 GC",
        "Resets": "10 GC",
        "Awards": "25 GC",
        "In the pot": "8 GC",
    }
    assert ("It would pay 18 GC now" in page.text, history.won in page.text) == (True, True)
    assert "Won 25 GC from the jackpot mega" in client.get(f"/admin/rounds/roundrow/{history.won}/").text
    for other in ("jackpots/jackpot/", "ledger/transfer/", "verification/playerday/jackpots/?book=acme-GC"):
        assert client.get(f"/admin/{other}").status_code == 200

    apply_brand("other", **brand_with())
    confine(name="auditor", brands=["other"], by="tests", now=clock.now())
    assert client.get(url).status_code == 404
