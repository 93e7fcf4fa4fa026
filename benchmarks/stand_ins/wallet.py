"""An operator's wallet, for benchmarks, tests and the fault campaign. Its books are right, whatever its mood."""

import asyncio
import base64
import csv
import io
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from aiohttp import web
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from casino.runtime.ports import LOOPBACK, any_free

MOODS = ("hang", "fail", "late", "rubbish", "drop")
LATE_SECONDS = 3.3  # just after we have given up
RUBBISH = (
    b"<html>",
    b"",
    b"[]",
    b'{"status": 200}',
    b"\xff\xfe",
    b'{"status": "RS_OK", "request_uuid": "0"}',
    b" " * 10**6,
)


@dataclass(frozen=True, slots=True)
class Applied:
    """A transaction that the wallet has applied. `reference` is the bet that a win or a rollback belongs to."""

    kind: str
    user: str
    round: str
    change: int
    reference: str | None
    closes_round: bool


class Wallet:
    """`mood` is asked about each call. It gives "" to behave, one of `MOODS`, or a status to answer without acting."""

    def __init__(self, opening: int, port: int = 0, seconds: float = 0) -> None:
        self.port, self.seconds = port or any_free(), seconds
        self.url = f"http://{LOOPBACK}:{self.port}/wallet"
        self.mood: Callable[[str, dict[str, Any]], str] = lambda kind, call: ""
        self.balances: defaultdict[str, int] = defaultdict(lambda: opening)
        self.applied: dict[str, Applied] = {}  # by transaction_uuid
        self.cancelled: set[str] = set()  # the bets for which a rollback has come
        self.wins, self._rubbish = 0, 0
        self._keys: list[Any] = []

    def trust(self, *public_keys: str) -> None:
        self._keys = [serialization.load_pem_public_key(each.encode()) for each in public_keys]

    async def open(self) -> None:
        self._web = web.Server(self._handle, access_log=None)
        self._server = await asyncio.get_running_loop().create_server(self._web, LOOPBACK, self.port, backlog=2048)

    def close(self) -> None:
        self._server.close()
        for connection in self._web.connections:
            connection.force_close()

    def statement(self) -> str:
        text = io.StringIO()
        rows = ((key, each.kind, each.user, each.round, abs(each.change)) for key, each in self.applied.items())
        csv.writer(text).writerows([("transaction_uuid", "type", "user", "round", "amount"), *rows])
        return text.getvalue()

    def apply(self, kind: str, call: dict[str, Any]) -> str:
        key, user = call.get("transaction_uuid"), call["supplier_user"]
        if key is None or key in self.applied:
            return "RS_OK"
        reference = None if kind == "bet" else call["reference_transaction_uuid"]
        if reference is None:
            if key in self.cancelled:
                return "RS_ERROR_UNKNOWN"
            if (change := -call["amount"]) + self.balances[user] < 0:
                return "RS_ERROR_NOT_ENOUGH_MONEY"
        else:
            if kind == "rollback":
                self.cancelled.add(reference)
            if reference not in self.applied:
                return "RS_ERROR_TRANSACTION_DOES_NOT_EXIST"
            change = call["amount"] if kind == "win" else -self.applied[reference].change
        self.balances[user] += change
        self.applied[key] = Applied(kind, user, call["round"], change, reference, call["round_closed"])
        self.wins += kind == "win"
        return "RS_OK"

    def is_signed(self, body: bytes, signature: str) -> bool:
        for key in self._keys:
            try:
                key.verify(base64.b64decode(signature), body, padding.PKCS1v15(), hashes.SHA256())
            except InvalidSignature:
                continue
            return True
        return False

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        try:
            body, kind = await request.read(), request.path.rpartition("/")[2]
        except ConnectionError:  # the caller was killed
            return web.Response(status=400)
        call = msgspec.json.decode(body)
        mood = (
            self.mood(kind, call)
            if self.is_signed(body, request.headers["X-Hub88-Signature"])
            else "RS_ERROR_INVALID_SIGNATURE"
        )
        if seconds := LATE_SECONDS if mood in ("late", "hang") else self.seconds:
            await asyncio.sleep(seconds)
        if mood in ("fail", "hang"):
            return web.Response(status=500)
        status = mood if mood.startswith("RS_") else self.apply(kind, call)
        if mood == "drop" and request.transport:
            request.transport.abort()
        if mood == "rubbish":
            self._rubbish += 1
            return web.Response(body=RUBBISH[self._rubbish % len(RUBBISH)])
        user = call["supplier_user"]
        answer = {"status": status, "request_uuid": call["request_uuid"], "user": user, "balance": self.balances[user]}
        return web.Response(body=msgspec.json.encode(answer | {"currency": call.get("currency")}))
