"""Makes many funded players, each with limits that are too high to reach."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from benchmarks.harness.system import Folder, System
from casino.integrations import brand_files, endpoints
from casino.integrations.models import EndpointKind
from casino.players.credentials import start_session
from casino.players.models import DEFAULT_BRAND, LimitKind, LimitRow, OperatorKey, Period
from casino.players.operator_keys import issue_operator_key
from casino.runtime.http import call
from casino.runtime.ports import LOOPBACK
from games.onboarding import enrol
from ledger import operations as ledger
from ledger.currencies import wallet_id_of
from ledger.models import Kind

PLAYERS = 2000
PLAYERS_OVER_HTTP = 400  # Each of these takes six requests to make.
ENROLLING_AT_ONCE = 4
COINS = 10**9
LIMITS = ((LimitKind.STAKE, Period.DAY), (LimitKind.LOSS, Period.WEEK), (LimitKind.MINUTES, Period.MONTH))
AT_A_TIME = 50  # A transaction then has few enough savepoints for PostgreSQL to keep them in memory.


def with_wallet(slug: str, url: str) -> str:
    """Make a brand whose own wallet is at this URL, and return the public key that checks our calls to it."""
    document = {"slug": slug, "name": slug, "currencies": [{"code": "GC", "decimals": 0}], "wallet": {"url": url}}
    brand_files.apply(document=document, staff="benchmark", now=timezone.now())
    return endpoints.secret_of(slug, EndpointKind.WALLET) or ""


def gather(players: int, brand: str = DEFAULT_BRAND) -> list[UUID]:
    """Enrol players without HTTP, and return their ids. A brand other than the default must have its own wallet."""
    issue_operator_key(name="benchmark", brand=brand, staff="benchmark", now=timezone.now())
    key, crowd = OperatorKey.objects.latest("id"), list[UUID]()
    currency = key.brand.currency().code
    while len(crowd) < players:
        now = timezone.now()
        with transaction.atomic():
            names = (uuid4().hex for _ in range(min(AT_A_TIME, players - len(crowd))))
            ids = [enrol(external_id=name, date_of_birth=date(1990, 1, 1), by=key, now=now)[0].id for name in names]
            if brand == DEFAULT_BRAND:
                ledger.post(ledger.lock(ids), [ledger.Move(each, Kind.CREDIT, COINS) for each in ids], now=now)
            LimitRow.objects.bulk_create(
                LimitRow(
                    wallet_id=each if kind == LimitKind.MINUTES else wallet_id_of(each, currency),
                    kind=kind,
                    period=period,
                    amount=COINS,
                )
                for each in ids
                for kind, period in LIMITS
            )
        crowd += ids
    return crowd


def signed_in(system: Folder, brand: str = DEFAULT_BRAND, players: int = PLAYERS) -> list[str]:
    """Enrol players in the system that this process has joined, and return their tokens."""
    tokens = [start_session(player_id=each, now=timezone.now()).token for each in gather(players, brand)]
    system.wait_until_quiet()
    return tokens


def signed_in_over_http(system: System, players: int = PLAYERS_OVER_HTTP) -> list[str]:
    """Enrol the same kind of players through the API, which any commit's system has, and return their tokens."""
    key = system.run("operator-key", "benchmark").strip()

    def send(method: str, path: str, bearer: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {bearer}", "Idempotency-Key": uuid4().hex}
        reply = call(method, f"http://{LOOPBACK}:{system.port}/api/v1/{path}", body, headers)
        if reply.status >= 400:
            raise SystemExit(f"{method} {path} was answered {reply.status}: {reply.body}")
        return reply.body

    def enrol(number: int) -> str:
        player = send("POST", "operator/players", key, {"external_id": str(number), "date_of_birth": "1990-01-01"})
        send("POST", f"operator/players/{player['id']}/credits", key, {"amount": COINS, "reason": "Benchmark"})
        token: str = send("POST", f"operator/players/{player['id']}/sessions", key)["token"]
        for kind, period in LIMITS:
            send("PUT", f"limits/{kind}/{period}", token, {"amount": COINS})
        return token

    with ThreadPoolExecutor(ENROLLING_AT_ONCE) as threads:
        return list(threads.map(enrol, range(players)))
