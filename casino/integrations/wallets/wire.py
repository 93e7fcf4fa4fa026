"""What is sent to an operator's wallet, and what its answers mean.

The calls follow the Wallet API of Hub88's Operator API, with Evenhand in the place of Hub88 as the caller.
"""

import json
import re
import time
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Self
from uuid import UUID, uuid4

import msgspec
from cryptography.fernet import InvalidToken

from casino.core import clock, http
from casino.core.documents import MAX_INTEGER
from casino.core.encryption import cipher, decrypt_text
from casino.integrations.models import Endpoint
from casino.integrations.wallets import keys
from casino.players.models import Brand
from games.rounds.wallet_debits import Call, WalletRequest
from ledger.currencies import Currency

TIMEOUT_SECONDS = 3
DECIMALS = 5  # of every amount on the wire

OK = "RS_OK"
NOT_ENOUGH_MONEY = "RS_ERROR_NOT_ENOUGH_MONEY"
LIMIT_REACHED = "RS_ERROR_LIMIT_REACHED"
INVALID_TOKEN = "RS_ERROR_INVALID_TOKEN"
TOKEN_EXPIRED = "RS_ERROR_TOKEN_EXPIRED"
USER_DISABLED = "RS_ERROR_USER_DISABLED"
NO_SUCH_TRANSACTION = "RS_ERROR_TRANSACTION_DOES_NOT_EXIST"
DUPLICATE_TRANSACTION = "RS_ERROR_DUPLICATE_TRANSACTION"  # it has this transaction_uuid, with other contents

# With these, a wallet has understood a call, and declines it because of its player, game or currency.
_DECLINED = frozenset(
    {
        *(NOT_ENOUGH_MONEY, LIMIT_REACHED, INVALID_TOKEN, TOKEN_EXPIRED, USER_DISABLED),
        *("RS_ERROR_INVALID_GAME", "RS_ERROR_WRONG_CURRENCY"),
    }
)

BET, WIN, ROLLBACK = TRANSACTIONS = ("bet", "win", "rollback")
BALANCE = "balance"

_STATUS = re.compile(r"RS_[A-Z0-9_]{1,60}")
_TRIAL_PREFIX = "00000000"  # a real round's id begins with its time, which is never in 1970


def transaction_id(debit_id: UUID, kind: str) -> UUID:
    """Return the id of one of a debit's transactions, which is the debit's id with its last two bits changed.

    The change is its own inverse, so this function also turns a transaction's id back into the debit's.
    """
    return UUID(int=debit_id.int ^ (1 + TRANSACTIONS.index(kind)))


def new_trial_id() -> UUID:
    """Return an id for a bet of `casino wallet check`, which `is_trial` can tell from a real one."""
    return UUID(_TRIAL_PREFIX + uuid4().hex[len(_TRIAL_PREFIX) :])


def is_trial(transaction_uuid: UUID) -> bool:
    """Return whether `casino wallet check` sent this transaction, so that it is not in our books."""
    return transaction_uuid.hex.startswith(_TRIAL_PREFIX)


def to_wire(amount: int, currency: Currency) -> int:
    scaled: int = amount * 10 ** (DECIMALS - currency.decimals)
    return scaled


def stored_token(encrypted: str | None) -> str:
    """Decrypt a wallet token, or return "" if it is damaged. A wallet must take a win whatever its token is."""
    try:
        return decrypt_text(encrypted or "")
    except InvalidToken:
        return ""


def about(brand: Brand, external_id: str | None, token: str | None, game: str, currency: str | None) -> WalletRequest:
    """Return a request that names a player and no bet, with which to ask for the player's balance."""
    return WalletRequest(UUID(int=0), brand.slug, external_id, token or "", game, brand.currency(currency), 0, None)


def transaction(kind: str, request: WalletRequest, payout: int = 0) -> dict[str, object]:
    """Return the fields that a bet, a win or a rollback has beyond those of every call."""
    own_id = transaction_id(request.id, kind)
    fields: dict[str, object] = {
        "transaction_uuid": own_id,
        "supplier_transaction_id": own_id,
        "round": request.adds_to or request.id,
        "round_closed": kind != BET and not request.adds_to,  # A round goes on when a further stake is rolled back.
        "is_free": request.free_rounds is not None,
    }
    if request.free_rounds:
        fields["reward_uuid"] = request.free_rounds
    if kind != BET:
        fields["reference_transaction_uuid"] = transaction_id(request.id, BET)
    if kind != ROLLBACK:
        amount = to_wire(request.stake if kind == BET else payout, request.currency)
        fields |= {"currency": request.currency.code, "amount": amount}
    return fields


@dataclass(frozen=True, slots=True)
class Wallet:
    url: str
    key: bytes = field(repr=False)

    @classmethod
    def at(cls, endpoint: Endpoint) -> Self:
        """Return the wallet with the key that signs now. That is the old key until the wallet accepts a new one."""
        return cls(endpoint.url.rstrip("/"), cipher().decrypt(bytes(endpoint.old_secret or endpoint.secret)))

    @classmethod
    def with_newest_key(cls, endpoint: Endpoint) -> Self:
        return cls(endpoint.url.rstrip("/"), cipher().decrypt(bytes(endpoint.secret)))

    async def call(self, kind: str, request: WalletRequest, payout: int = 0) -> Call:
        """Call the wallet. The result's `answer` is the wallet's status, or a sentence that says why it gave none."""
        request_id, at, started = uuid4(), clock.now(), time.monotonic()
        fields: dict[str, object] = {
            "request_uuid": request_id,
            "token": request.wallet_token,
            "game_code": request.game,
        }
        fields |= {"user": request.external_id, "supplier_user": request.external_id}
        body = msgspec.json.encode(fields if kind == BALANCE else fields | transaction(kind, request, payout))
        url = f"{self.url}/{'user' if kind == BALANCE else 'transaction'}/{kind}"
        reply = await http.post(url, body, {"X-Hub88-Signature": keys.sign(self.key, body)}, TIMEOUT_SECONDS)
        answer, balance = _read(reply, request_id, request.currency)
        return Call(request.id, request_id, at, round(1000 * (time.monotonic() - started)), kind, answer, balance)


def shows_a_working_wallet(call: Call) -> bool:
    """Return whether the wallet could take some player's bet. One that rejects our signature, say, could not."""
    return call.answer == OK or call.answer in _DECLINED


def has_nothing_to_roll_back(answer_to_rollback: str, answer_to_bet: str | None) -> bool:
    """Return whether the wallet has said that it holds no stake for this bet.

    A wallet that declined a bet, as for its token, often declines the rollback in the same way, and always will.
    """
    return answer_to_rollback == NO_SUCH_TRANSACTION or {answer_to_rollback, answer_to_bet} <= _DECLINED


def _read(reply: http.Reply, request_id: UUID, currency: Currency) -> tuple[str, int | None]:
    """Return the answer's status, or a sentence that says why it has none, and the balance if it gives one."""
    try:
        answer = json.loads(reply.body, parse_float=Decimal)
    except (ValueError, InvalidOperation, RecursionError):
        answer = None
    status = answer.get("status") if isinstance(answer, dict) else None
    if not (isinstance(status, str) and _STATUS.fullmatch(status)):
        status = None
    # Some wallets send an error's status with a 4xx. A 5xx, though, may come after the call was half applied.
    if not (200 <= reply.status < 300 or (400 <= reply.status < 500 and status not in (None, OK))):
        return reply.in_words, None
    if not isinstance(answer, dict):
        return "Its answer was not a JSON object.", None
    if not status:
        return "Its answer had no status.", None
    if str(answer.get("request_uuid") or request_id).lower() not in (str(request_id), request_id.hex):
        return "Its answer was to another request.", None
    is_in_our_currency = str(answer.get("currency") or currency.code).upper() == currency.code
    # With any other error, many wallets send a balance of 0 that means nothing.
    has_balance = status in (OK, NOT_ENOUGH_MONEY) and is_in_our_currency
    return status, _balance_in_smallest_unit(answer.get("balance"), currency) if has_balance else None


def _balance_in_smallest_unit(balance: object, currency: Currency) -> int | None:
    """Read a number, or a string that holds one, and round it down. Return None for anything else."""
    try:
        number = Decimal(str(balance))
    except InvalidOperation:
        return None
    if not number.is_finite():
        return None
    on_the_wire = round(min(max(number, Decimal(0)), Decimal(to_wire(MAX_INTEGER, currency))))
    return on_the_wire // to_wire(1, currency)
