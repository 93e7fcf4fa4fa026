"""Many funded players with limits too high to reach, made by the product's own operations but without HTTP."""

from datetime import date
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from benchmarks.system import Folder
from casino.integrations import brand_files, endpoints
from casino.integrations.models import EndpointKind
from casino.players.credentials import start_session
from casino.players.models import DEFAULT_BRAND, LimitKind, LimitRow, OperatorKey, Period
from casino.players.operator_keys import issue_operator_key
from games.onboarding import enrol
from ledger import operations as ledger
from ledger.currencies import wallet_id_of
from ledger.models import Kind

PLAYERS = 2000
COINS = 10**9
LIMITS = ((LimitKind.STAKE, Period.DAY), (LimitKind.LOSS, Period.WEEK), (LimitKind.MINUTES, Period.MONTH))
AT_A_TIME = 50  # few enough savepoints for PostgreSQL to keep in memory


def with_wallet(slug: str, url: str) -> str:
    """Makes a brand that has a wallet of its own there. Returns the public key."""
    document = {"slug": slug, "name": slug, "currencies": [{"code": "GC", "decimals": 0}], "wallet": {"url": url}}
    brand_files.apply(document=document, staff="benchmark", now=timezone.now())
    return endpoints.secret_of(slug, EndpointKind.WALLET) or ""


def gather(players: int, brand: str = DEFAULT_BRAND) -> list[UUID]:
    """Any other brand is one that `with_wallet` has made."""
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
    """Their tokens."""
    tokens = [start_session(player_id=each, now=timezone.now()).token for each in gather(players, brand)]
    system.wait_until_quiet()
    return tokens
