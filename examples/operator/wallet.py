"""A small wallet that keeps the balances itself, and answers Evenhand's four calls. `casino wallet check` passes it.

A real one would keep all this in a database, with each call one transaction and a unique key on `transaction_uuid`.
"""

import base64
import json
import secrets
import threading
from collections import defaultdict
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

UNIT = 100_000  # amounts are hundred-thousandths of a whole unit


class Wallet:
    def __init__(self, public_key: str, currency: str) -> None:
        self._key: Any = serialization.load_pem_public_key(public_key.encode())
        self._currency, self._lock = currency, threading.Lock()
        self._balances: defaultdict[str, int] = defaultdict(int)
        self._tokens: dict[str, str] = {}  # each gives its user
        self._applied: dict[str, int] = {}  # each transaction's change to a balance
        self._contents: dict[str, list[object]] = {}  # what each transaction said, to tell a repeat from a conflict
        self._rolled_back: set[str] = set()

    def new_token(self, user: str) -> str:
        self._tokens[token := secrets.token_hex(16)] = user
        return token

    def deposit(self, user: str, amount: int) -> None:
        with self._lock:
            self._balances[user] += amount

    def balance(self, user: str) -> int:
        return self._balances[user]

    def answer(self, path: str, body: bytes, signature: str) -> dict[str, object]:
        try:  # on the very bytes that came, before anything is read from them
            self._key.verify(base64.b64decode(signature), body, padding.PKCS1v15(), hashes.SHA256())
        except (InvalidSignature, ValueError):
            return {"status": "RS_ERROR_INVALID_SIGNATURE"}
        call = json.loads(body)
        act = {"balance": self._admit, "bet": self._bet, "win": self._win, "rollback": self._roll_back}
        with self._lock:
            is_known = call.get("transaction_uuid") in self._applied
            status = self._repeat(call) if is_known else act[path.rpartition("/")[2]](call)
            user = call["user"]
            facts = {"user": user, "currency": self._currency, "balance": self._balances[user]}
        return {"status": status, "request_uuid": call["request_uuid"], **facts}

    def _repeat(self, call: dict[str, Any]) -> str:
        """Move nothing. The contents can differ only if Evenhand was restored from a backup in between."""
        is_the_same = self._contents[call["transaction_uuid"]] == _contents_of(call)
        return "RS_OK" if is_the_same else "RS_ERROR_DUPLICATE_TRANSACTION"

    def _admit(self, call: dict[str, Any]) -> str:
        return "RS_OK" if self._tokens.get(call["token"]) == call["user"] else "RS_ERROR_INVALID_TOKEN"

    def _bet(self, call: dict[str, Any]) -> str:
        if (status := self._admit(call)) != "RS_OK":
            return status
        if call["currency"] != self._currency:
            return "RS_ERROR_WRONG_CURRENCY"
        if call["transaction_uuid"] in self._rolled_back:  # it was overtaken, and Evenhand will never play it
            return "RS_ERROR_UNKNOWN"
        if call["amount"] > self._balances[call["user"]]:
            return "RS_ERROR_NOT_ENOUGH_MONEY"
        return self._apply(call, -call["amount"])

    def _win(self, call: dict[str, Any]) -> str:
        """The token is not checked, here or in a rollback: a bonus can settle days after its session."""
        if call["reference_transaction_uuid"] not in self._applied:
            return "RS_ERROR_TRANSACTION_DOES_NOT_EXIST"
        return self._apply(call, call["amount"])

    def _roll_back(self, call: dict[str, Any]) -> str:
        self._rolled_back.add(bet := call["reference_transaction_uuid"])
        return self._apply(call, -self._applied[bet]) if bet in self._applied else "RS_ERROR_TRANSACTION_DOES_NOT_EXIST"

    def _apply(self, call: dict[str, Any], change: int) -> str:
        self._applied[call["transaction_uuid"]] = change
        self._contents[call["transaction_uuid"]] = _contents_of(call)
        self._balances[call["user"]] += change
        return "RS_OK"


def _contents_of(call: dict[str, Any]) -> list[object]:
    return [
        call.get(name) for name in ("user", "round", "game_code", "currency", "amount", "reference_transaction_uuid")
    ]
