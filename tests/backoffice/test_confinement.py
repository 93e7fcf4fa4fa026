"""Staff who are confined to a brand, against every address of the admin."""

import re
from datetime import timedelta
from uuid import UUID

import pytest
from django.contrib import admin
from django.contrib.admin.templatetags.admin_urls import admin_urlname
from django.contrib.auth.models import User
from django.urls import reverse

from casino.core import clock
from casino.core.staff import Role
from casino.players import adjustments
from casino.players.brands import confine, confinement_of
from casino.players.models import OperatorKey
from games.rounds import support
from games.rounds.models import OpenRound, SettledRound, WalletDebit
from tests.backoffice.test_admin import signed_in
from tests.backoffice.test_roles import addresses  # noqa: F401
from tests.support.audit import audit_what_is_new
from tests.support.brands import Operator
from tests.support.jackpots import unplayed_jackpot
from tests.support.play import command, play_rounds
from tests.support.uploads import upload_and_campaign
from verification.reports import REPORTS

# All else is the house's. A new section is closed to them until it says how its rows reach a brand.
SECTIONS = (
    *("players/player/", "players/adjustment/", "players/operatorkey/", "players/brand/", "ledger/transfer/"),
    *("rounds/roundrow/", "rounds/openround/", "core/stafflogentry/", "verification/playerday/"),
    *("verification/auditrun/export/", "rounds/attempt/", "integrations/upload/", "rounds/campaign/"),
    "jackpots/jackpot/",
)


def confined(role, *brands):
    client = signed_in(role)
    confine(name=role, brands=brands, by="tests", now=clock.now())
    return client


def populate(slug):
    """Something of every kind. Returns the ids."""
    operator, now = Operator.of(slug, webhook={"url": f"http://127.0.0.1:9/{slug}"}), clock.now()
    player = operator.player("GC", 10**6, external_id=f"{slug}-user")
    settled, pending = play_rounds(player, 1, stake=100)[0], player.bet()["id"]
    SettledRound.objects.filter(id=settled).update(payout=100_000)  # a large win, as far as its report knows
    support.resume(round_id=UUID(pending), staff="tests", reason=f"For {slug}", now=now)
    OpenRound.objects.filter(id=pending).update(due_at=now + timedelta(hours=1))  # so that it stays open
    asked = adjustments.ask(player_id=UUID(player.id), amount=10**6, staff="tests", reason=f"For {slug}", now=now)
    key = OperatorKey.objects.get(brand=slug).id
    operator.grant(player.id)
    WalletDebit.objects.create(
        id=pending, player_id=player.id, stake=1, currency="GC", created_at=now, status="refused"
    )
    upload, campaign = (address.split("/")[2] for address in upload_and_campaign(slug))
    ids = {"player": player.id, "round": settled, "open": pending, "adjustment": asked.id, "key": key, "slug": slug}
    return ids | {"upload": upload, "campaign": campaign, "jackpot": unplayed_jackpot(slug)}


def everything_readable(client, terms):
    """Every page that links lead to, and each list's searches and each report's download."""
    lists = [f"/admin/{section}" for section in SECTIONS]
    unread = ["/admin/", *lists, *(f"{url}?q={term}" for url in [*lists, "/admin/search/?s=a&"] for term in terms)]
    unread += [f"/admin/verification/playerday/{name}.csv" for name in REPORTS]
    unread += [f"/admin/search/?s={term}&extended=1" for term in terms]
    pages = {}
    while unread:
        if (url := unread.pop()) not in pages:
            response = client.get(url, follow=True)
            assert response.status_code == 200, url  # so no link leads to a refusal
            text = pages[url] = response.getvalue().decode(errors="replace")
            unread += [
                link.replace("&amp;", "&") for link in re.findall(r'href="(/admin/[^"]*)"', text) if "q=" not in link
            ]
    return pages


def test_they_see_their_own_and_nothing_of_another_brands(casino):
    ours, theirs = populate("acme"), populate("zenith")
    audit_what_is_new()
    today = str(clock.now().date())
    pages = everything_readable(confined("operator", "acme"), [today, "tests", "a", "z"])
    for url, text in pages.items():
        for secret in (
            "zenith",
            theirs["player"],
            theirs["round"][-12:],
            theirs["open"][-12:],
            str(theirs["adjustment"]),
        ):
            assert secret not in text.lower(), url
    seen = "".join(pages.values())
    assert [each for each in (*ours.values(), "acme-user", "For acme", "acme site") if str(each) not in seen] == []
    front = pages["/admin/"]
    assert all(figure in front for figure in ("<b>1</b>Open rounds", "<b>1</b>Rounds today", "<b>1</b>Players today"))
    assert "1 adjustment waits" in front
    assert "zenith" in "".join(everything_readable(signed_in("auditor"), ["z"]).values())  # so it could be seen


def test_another_brands_rows_cannot_be_found_opened_or_acted_on(casino):
    populate("acme")
    theirs, client = populate("zenith"), confined("operator", "acme")
    for term in (theirs["player"], theirs["round"], theirs["round"][-12:], "zenith-user"):
        for section in ("players/player", "rounds/roundrow", "ledger/transfer", "core/stafflogentry"):
            assert not client.get(f"/admin/{section}/", {"q": term}).context["cl"].result_list, (section, term)
    for url in ("players/player/?brand=zenith", "rounds/roundrow/?player={player}", "ledger/transfer/?brand=zenith"):
        assert "zenith-user" not in client.get(f"/admin/{url}".format(**theirs), follow=True).text
    keys = {"player": "player", "roundrow": "open", "adjustment": "adjustment", "operatorkey": "key", "brand": "slug"}
    keys |= {"walletdebit": "open", "upload": "upload", "campaign": "campaign", "jackpot": "jackpot"}
    for model, section in admin.site._registry.items():
        if section.brand_path is not None and section.page_template:
            url = reverse(admin_urlname(model._meta, "change"), args=[theirs[keys[model._meta.model_name]]])
            assert client.get(url).status_code == 404, url
            for action in section.page_actions:
                assert client.post(f"{url}{action}/", {"reason": "Mine"}).status_code == 404, (url, action)
    for url in ("", "verification/playerday/games/", "verification/playerday/coins.csv"):
        assert client.get(f"/admin/{url}?book=zenith-GC").status_code == 404
    assert client.get("/admin/verification/auditrun/export/", {"player": theirs["player"]}).status_code == 302
    client.post("/admin/rounds/openround/finish/", {"rounds": theirs["open"], "even_if_active": "on", "reason": "Mine"})
    assert OpenRound.objects.get(id=theirs["open"]).finisher is None


@pytest.mark.parametrize("role", list(Role))
def test_all_that_is_the_houses_is_closed_to_them(addresses, role):  # noqa: F811
    """`addresses` has every address of the admin, and its own test holds it to that."""
    (pages, actions, _), client = addresses, confined(role, "default")
    for url, roles in (pages | actions).items():
        is_theirs = url.count("/") < 2 or url.startswith((*SECTIONS, "password_change/"))
        may = (
            role in roles
            and is_theirs
            and not re.fullmatch("players/brand/(_new|.*/save|.*-jackpots)/|rounds/attempt/.*/close/", url)
        )
        response = (client.get if url in pages else client.post)(f"/admin/{url}")
        assert response.status_code == ((200 if url in pages else 302) if may else 403), url


def test_their_keys_are_for_their_brand_and_read_no_metrics(casino):
    Operator.of("zenith")
    client, count = confined("operator", "default"), OperatorKey.objects.count()
    for refused in ({"brand": "zenith"}, {"scopes": ["metrics"]}):
        client.post("/admin/players/operatorkey/new/", {"name": "crm", "reason": "New", **refused})
    assert OperatorKey.objects.count() == count
    client.post("/admin/players/operatorkey/new/", {"name": "crm", "reason": "New"})
    assert OperatorKey.objects.values_list("brand", "scopes").latest("id") == ("default", ["players", "funds", "read"])


def test_resetting_a_password_does_not_lift_it(casino):
    Operator.of()
    for flags, brands in ((["--brand=acme"], {"acme"}), ([], {"acme"}), (["--all-brands"], None)):
        command("staff", "desk", "--role=support", *flags)
        assert confinement_of(User.objects.get()) == brands


def test_the_houses_key_for_metrics_is_not_theirs_to_revoke(casino):
    Operator.with_key("default", ["metrics"])
    url = f"/admin/players/operatorkey/{OperatorKey.objects.get().id}/revoke/"
    assert confined("operator", "default").post(url, {"reason": "Mine"}).status_code == 404
