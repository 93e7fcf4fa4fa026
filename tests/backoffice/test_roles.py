"""Every address of the admin, against every role."""

import json
from uuid import UUID, uuid4

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, resolve

from casino.core import clock
from casino.core.staff import Role
from casino.players import adjustments
from casino.players.models import OperatorKey
from games.rounds.models import WalletDebit
from games.rules import drafts
from games.rules.models import RulesVersion
from tests.backoffice.test_admin import signed_in
from tests.support.api import new_operator
from tests.support.audit import findings
from tests.support.jackpots import unplayed_jackpot
from tests.support.play import command, play_rounds, vector_player
from tests.support.tables import GAME, LiveTable
from tests.support.uploads import upload_and_campaign
from tests.support.vectors import bingo_rules, vector
from tests.support.workers import calculate_next
from verification.models import FindingRow, Watch
from verification.reports import REPORTS

EVERYONE, OVERSEERS = {"operator", "auditor", "support"}, {"operator", "auditor"}
DESK, OPERATORS = {"operator", "support"}, {"operator"}


@pytest.fixture
def addresses(casino, superuser):
    """For the pages, and then the actions, the roles that may use each. Also the seeds that must stay hidden."""
    player = vector_player()
    [round_id], table = play_rounds(player, 1), LiveTable()
    superuser("UPDATE ledger_wallet SET balance = balance + 1")
    command("checkpoint"), findings()
    draft = drafts.save(draft_id=None, text=json.dumps(bingo_rules(name="New")), staff="tests", now=clock.now())
    calculate_next()
    of_version = f"rules/rulesversion/{RulesVersion.objects.first().id}/"
    of_player, of_round = f"players/player/{player.id}/", f"rounds/roundrow/{round_id}/"
    of_finding, of_draft = f"verification/findingrow/{FindingRow.objects.first().id}/", f"rules/draft/{draft.id}/"
    reports = [f"verification/playerday/{name}{end}" for name in REPORTS for end in ("/", ".csv")]
    asked = {"staff": "tests", "reason": "", "now": clock.now()}
    of_adjustment = f"players/adjustment/{adjustments.ask(player_id=UUID(player.id), amount=10**6, **asked).id}/"
    new_operator()
    of_key = f"players/operatorkey/{OperatorKey.objects.get().id}/"
    asked = {"id": uuid4(), "stake": 1, "currency": "COIN", "created_at": clock.now(), "status": "refused"}
    of_attempt = f"rounds/attempt/{WalletDebit.objects.create(player_id=player.id, **asked).id}/"
    of_upload, of_campaign = upload_and_campaign("default")
    of_jackpot = f"jackpots/jackpot/{unplayed_jackpot('default')}/"
    pages = {
        **dict.fromkeys(["jackpots/jackpot/", of_jackpot], EVERYONE),
        **dict.fromkeys(["integrations/upload/", of_upload, "rounds/campaign/", of_campaign], OVERSEERS),
        **dict.fromkeys(["integrations/upload/import/default/", "integrations/upload/campaign/default/"], OPERATORS),
        **dict.fromkeys(["players/brand/_new/", "players/brand/default/save/"], OPERATORS),
        **dict.fromkeys(["rounds/attempt/", of_attempt], EVERYONE),
        "rounds/attempt/reconcile/": OVERSEERS,
        **dict.fromkeys(["players/brand/", of_brand := "players/brand/default/"], OVERSEERS),
        **dict.fromkeys(["players/adjustment/", of_adjustment, "players/operatorkey/", of_key], OVERSEERS),
        **dict.fromkeys(
            ["", "password_change/", "password_change/done/", "jsi18n/", "second-factor/", "search/?s=a"], EVERYONE
        ),
        **dict.fromkeys(["rounds/openround/", "players/player/", of_player, "ledger/transfer/"], EVERYONE),
        **dict.fromkeys(["rounds/roundrow/", of_round], EVERYONE),
        **dict.fromkeys(["rules/game/", "rules/game/golden-tiger/", "rules/rulesversion/"], OVERSEERS),
        **dict.fromkeys([of_version, f"{of_version}workbook/", "rules/draft/"], OVERSEERS),
        **dict.fromkeys([of_draft, f"{of_draft}workbook/"], OVERSEERS),
        **dict.fromkeys(
            ["tables/table/", f"tables/table/{GAME}/", "tables/spin/", f"tables/spin/{table.row.pk}/"], OVERSEERS
        ),
        **dict.fromkeys(["core/stafflogentry/", "players/housesettings/", "players/housesettings/1/"], OVERSEERS),
        **dict.fromkeys(["verification/findingrow/", of_finding, "verification/checkpoint/"], OVERSEERS),
        **dict.fromkeys(["archive/month/", "verification/auditrun/", "verification/auditrun/export/"], OVERSEERS),
        **dict.fromkeys(["verification/watch/", f"verification/watch/{Watch.objects.get().id}/"], OVERSEERS),
        **dict.fromkeys(["verification/playerday/", *reports], OVERSEERS),
        **dict.fromkeys(["rules/draft/new/", f"{of_draft}edit/"], OPERATORS),
    }
    actions = {
        **{f"{of_player}{name}/": OPERATORS for name in ("block", "unblock", "rotate", "adjust", "close", "erase")},
        **{f"{of_player}{name}/": OPERATORS for name in ("revoke-sessions", "data", "grant", "withdraw")},
        **{f"{of_brand}{name}/": OPERATORS for name in ("rotate-secret", "send-again", "rotate-key", "retry-wallet")},
        **{f"{of_brand}{name}-jackpots/": OPERATORS for name in ("approve", "reject")},
        f"{of_attempt}retry/": DESK,
        f"{of_attempt}close/": OPERATORS,
        **dict.fromkeys([f"{of_upload}approve/", f"{of_upload}reject/", "rules/draft/variant/"], OPERATORS),
        f"{of_campaign}stop/": OPERATORS,
        f"{of_player}password-link/": DESK,
        **dict.fromkeys([f"{of_adjustment}approve/", f"{of_adjustment}reject/"], OPERATORS),
        **dict.fromkeys([f"{of_key}approve/", f"{of_key}revoke/"], OPERATORS),
        **dict.fromkeys(
            ["players/operatorkey/new/", "players/housesettings/1/stop/", "players/housesettings/1/resume/"], OPERATORS
        ),
        **dict.fromkeys(
            [f"{of_player}note/", f"{of_round}resume/", f"{of_round}finish/", "rounds/openround/finish/"], DESK
        ),
        **dict.fromkeys([f"{of_round}replay/", "verification/auditrun/start/"], OVERSEERS),
        **{f"{of_finding}{name}/": OVERSEERS for name in ("acknowledge", "resolve", "reopen")},
        **{f"rules/game/bingo/{name}/": OPERATORS for name in ("disable", "enable", "show-returns", "hide-returns")},
        **{f"tables/table/{GAME}/{name}/": OPERATORS for name in ("open", "close", "timings", "beacon", "no-beacon")},
        **{f"{of_draft}{name}/": OPERATORS for name in ("approve", "discard", "strips", "tune", "take-tuned")},
        **{f"players/housesettings/1/{name}/": OPERATORS for name in ("save", "approve-raise", "reject-raise")},
    }
    return pages, actions, [vector("bingo")["server_seed"], table.seeds.server_seed]


def names(patterns):
    for pattern in patterns:
        yield from names(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern.name]


def test_no_address_is_left_out(addresses):
    pages, actions, _ = addresses
    matches = [resolve(f"/admin/{url.partition('?')[0]}") for url in pages | actions]
    # Django's own, which show nothing of ours, or send the reader elsewhere.
    djangos = {None, "login", "logout", "autocomplete", "view_on_site", "app_list"}
    assert set(names(admin.site.get_urls())) - djangos == {match.url_name for match in matches}
    assert {(match.url_name, match.kwargs["action"]) for match in matches if "action" in match.kwargs} == {
        (f"{model._meta.app_label}_{model._meta.model_name}_act", action)
        for model, section in admin.site._registry.items()
        for action in section.page_actions
    }


@pytest.mark.parametrize("role", list(Role))
def test_each_role_reaches_what_it_may_and_no_page_shows_a_hidden_seed(addresses, role):
    (pages, actions, hidden), client = addresses, signed_in(role)
    for url, roles in pages.items():
        response = client.get(f"/admin/{url}")
        assert response.status_code == (200 if role in roles else 403), url
        content = response.getvalue().decode(errors="replace")
        assert not any(seed in content for seed in hidden), url
        if role not in roles:
            assert client.post(f"/admin/{url}").status_code == 403, url
    for url, roles in actions.items():
        statuses = client.get(f"/admin/{url}").status_code, client.post(f"/admin/{url}").status_code
        assert statuses == ((405, 302) if role in roles else (403, 403)), url
    # Django's search box for forms reads a section's rows, so it must keep to that section's readers.
    versions = client.get("/admin/autocomplete/?app_label=verification&model_name=look&field_name=watch")
    assert versions.status_code in (403, 404)


def test_nobody_reaches_anything_without_a_role(addresses):
    pages, actions, _ = addresses
    superuser, stranger = Client(), Client()
    superuser.force_login(User.objects.create_superuser("root"))
    for url in [*pages, *actions, "autocomplete/", "r/1/1/", "rules/"]:
        for send in (stranger.get, stranger.post, superuser.get, superuser.post):
            assert send(f"/admin/{url}").url.startswith("/admin/login/"), url
