"""Timing every admin page, and every list that a player can ask for."""

import time
from http.client import HTTPConnection
from statistics import median
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from benchmarks.harness.report import say, target
from casino.core.staff import Role, appoint
from casino.players.credentials import session_of
from casino.players.models import Player
from casino.runtime.ports import LOOPBACK
from games.rounds.models import RoundRow
from games.rules import drafts
from games.rules.models import RulesVersion
from games.tables.models import Spin
from verification import finding_store
from verification.findings import Finding
from verification.models import FindingRow, Watch
from verification.reports import REPORTS

SAMPLES = 15
MOST_RATIO = 2


class Pages:
    def __init__(self, token: str) -> None:
        self._pages, self._headers = _pages(session_of(token).player_id), _headers(token)

    def compare(self, *, few_port: int, many_port: int) -> None:
        """On two systems with the same records, one of which has ten times the rounds."""
        few, many = {}, {}
        for page in self._pages:
            few[page], many[page] = (_seconds(port, page, self._headers) for port in (few_port, many_port))
        slowest, grown = max(many, key=many.__getitem__), max(many, key=lambda page: many[page] / few[page])
        for name, page in ((f"Slowest of {len(many)} pages", slowest), ("Most slowed", grown)):
            say(f"{name}: {page}, {1000 * few[page]:.1f} ms and then {1000 * many[page]:.1f} ms")
        target("every page under a second", met=many[slowest] < 1)
        target("none over twice as slow with ten times the rounds", met=many[grown] <= MOST_RATIO * few[grown])


def _pages(player_id: UUID | None) -> list[str]:
    external_id = Player.objects.values_list("external_id", flat=True).get(pk=str(player_id))
    now, version = timezone.now(), RulesVersion.objects.filter(game="golden-tiger").get()
    round_id = RoundRow.objects.filter(player=player_id).latest("id").id
    draft = drafts.save(draft_id=None, text=version.document, staff="benchmark", now=now)
    finding_store.record([Finding("drill", round_id, "So that there is a finding to open.")], now)
    rounds, transfers = "rounds/roundrow/", "ledger/transfer/"
    admin = [
        *("", "rounds/openround/"),
        *(f"players/player/{rest}" for rest in ("", f"?q={external_id}", f"{player_id}/")),
        *(rounds + rest for rest in ("", f"{round_id}/", f"?player={player_id}", "?game=bingo", "?game=dragons-gold")),
        *(f"{rounds}?state={state}" for state in ("open", "set-aside", "won", "lost")),
        *(f"{each}?q={term}" for each in (rounds, transfers) for term in (round_id, external_id, now.date())),
        *(transfers + rest for rest in ("", f"?wallet={player_id}", "?kind__exact=adjustment", "?kind__exact=payout")),
        *("rules/game/", "rules/game/golden-tiger/", "rules/rulesversion/", f"rules/rulesversion/{version.id}/"),
        *("rules/draft/", f"rules/draft/{draft.id}/", "core/stafflogentry/", "players/housesettings/"),
        *("tables/table/", "tables/table/money-wheel/"),
        *("tables/spin/", f"tables/spin/{Spin.objects.earliest('opened_at').pk}/"),
        *(f"verification/{name}/" for name in ("auditrun", "checkpoint", "findingrow", "watch")),
        f"verification/findingrow/{FindingRow.objects.latest('id').id}/",
        f"verification/watch/{Watch.objects.get(game='bingo').id}/",
        *(f"verification/playerday/{name}/" for name in REPORTS),
    ]
    api = ["me", "wallet", "wallet/entries", "seeds/history", "checkpoints", f"rounds/{round_id}/receipt", "rounds"]
    api += [f"rounds?{query}" for query in ("open=true", "open=false", "game=bingo", "game=dragons-gold")]
    return [*(f"/admin/{page}" for page in admin), *(f"/api/v1/{page}" for page in api)]


def _headers(token: str) -> dict[str, str]:
    appoint(name="benchmark", role=Role.OPERATOR, by="benchmark", now=timezone.now())
    (browser := Client()).force_login(User.objects.get(username="benchmark"))
    cookie = browser.cookies[settings.SESSION_COOKIE_NAME]
    return {"Cookie": f"{cookie.key}={cookie.value}", "Authorization": f"Bearer {token}"}


def _seconds(port: int, page: str, headers: dict[str, str]) -> float:
    connection, times = HTTPConnection(LOOPBACK, port, timeout=60), []
    for _ in range(SAMPLES):
        started = time.perf_counter()
        connection.request("GET", page, headers=headers)
        (response := connection.getresponse()).read()
        if response.status != 200:
            raise SystemExit(f"{page} answered {response.status}.")
        times.append(time.perf_counter() - started)
    connection.close()
    return median(times)
