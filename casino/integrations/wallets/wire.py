"""What is sent to a wallet, and what its answers mean."""

import re
import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self
from uuid import UUID, uuid4

import msgspec
from django.utils import timezone

from casino.core import http
from casino.core.documents import MAX_INTEGER
from casino.core.encryption import cipher
from casino.integrations.models import Endpoint
from casino.integrations.wallets import keys
from casino.players.models import Brand
from games.rounds.attempts import Call, Wager
from ledger.currencies import Currency

TIMEOUT_SECONDS = 3
DECIMALS = 5  # of every amount on the wire

OK = "RS_OK"
NO_SUCH_TRANSACTION = "RS_ERROR_TRANSACTION_DOES_NOT_EXIST"
UNKNOWN_ERROR = "RS_ERROR_UNKNOWN"

BET, WIN, ROLLBACK = TRANSACTIONS = ("bet", "win", "rollback")
BALANCE = "balance"

_STATUS = re.compile(r"RS_[A-Z0-9_]{1,60}")


def transaction_id(attempt_id: UUID, kind: str) -> UUID:
    """The round's id, with its last two bits changed. So applied to a transaction's id, it gives the round's."""
    return UUID(int=attempt_id.int ^ (1 + TRANSACTIONS.index(kind)))


def to_wire(amount: int, currency: Currency) -> int:
    scaled: int = amount * 10 ** (DECIMALS - currency.decimals)
    return scaled


def about(brand: Brand, external_id: str | None, token: str | None, game: str, currency: str | None) -> Wager:
    """A player with no bet, to ask the balance of."""
    return Wager(UUID(int=0), brand.slug, external_id, token or "", game, brand.currency(currency), 0, None)


def transaction(kind: str, wager: Wager, payout: int = 0) -> dict[str, object]:
    fields: dict[str, object] = {
        "transaction_uuid": transaction_id(wager.id, kind),
        "round": wager.id,
        "round_closed": kind != BET,
    }
    if kind != BET:
        fields["reference_transaction_uuid"] = transaction_id(wager.id, BET)
    if kind != ROLLBACK:
        amount = to_wire(wager.stake if kind == BET else payout, wager.currency)
        fields |= {"currency": wager.currency.code, "amount": amount, "is_free": wager.free_rounds is not None}
        fields |= {"reward_uuid": wager.free_rounds} if wager.free_rounds else {}
    return fields


@dataclass(frozen=True, slots=True)
class Wallet:
    url: str
    key: bytes = field(repr=False)

    @classmethod
    def at(cls, endpoint: Endpoint, now: datetime) -> Self:
        secret = endpoint.old_secret if endpoint.old_secret and endpoint.overlaps(now) else endpoint.secret
        return cls(endpoint.url.rstrip("/"), cipher().decrypt(bytes(secret)))

    async def call(self, kind: str, wager: Wager, payout: int = 0) -> Call:
        """Its `answer` is a status, or else a sentence that says why there was none."""
        request_id, at, started = uuid4(), timezone.now(), time.monotonic()
        fields: dict[str, object] = {"request_uuid": request_id, "token": wager.wallet_token}
        fields |= {"supplier_user": wager.external_id, "game_code": wager.game}
        body = msgspec.json.encode(fields if kind == BALANCE else fields | transaction(kind, wager, payout))
        url = f"{self.url}/{'user' if kind == BALANCE else 'transaction'}/{kind}"
        reply = await http.post(url, body, {"X-Hub88-Signature": keys.sign(self.key, body)}, TIMEOUT_SECONDS)
        answer, balance = _read(reply, request_id, wager.currency)
        return Call(wager.id, request_id, at, round(1000 * (time.monotonic() - started)), kind, answer, balance)


def has_status(call: Call) -> bool:
    return call.answer.startswith("RS_")


def _read(reply: http.Reply, request_id: UUID, currency: Currency) -> tuple[str, int | None]:
    if reply.status != 200:
        return reply.in_words, None
    try:
        answer = msgspec.json.decode(reply.body, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return "Its answer was not a JSON object.", None
    if not (isinstance(status := answer.get("status"), str) and _STATUS.fullmatch(status)):
        return "Its answer had no status.", None
    if answer.get("request_uuid") not in (None, str(request_id)):
        return "Its answer was to another request.", None
    balance, is_ours = answer.get("balance"), answer.get("currency") in (None, currency.code)
    if type(balance) is not int or not is_ours or status != OK:
        return status, None
    return status, min(max(balance // to_wire(1, currency), 0), MAX_INTEGER)
