"""Game clients over HTTP. They share the server's cores, so they are as light as they can be."""

import asyncio
import json
import re
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import uuid4

from casino.local.ports import LOOPBACK

BET = {"game": "bingo", "stake": 10}

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Connection:
    def __init__(self, port: int) -> None:
        self._port = port

    async def __aenter__(self) -> Self:
        self._reader, self._writer = await asyncio.open_connection(LOOPBACK, self._port)
        return self

    async def __aexit__(self, *_error: object) -> None:
        self._writer.close()

    async def post(self, path: str, token: str, body: object = None) -> tuple[int, Any]:
        content = json.dumps(body or {})
        self._writer.write(
            f"POST /api/v1/{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
            f"Idempotency-Key: {uuid4()}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(content)}\r\n\r\n{content}".encode()
        )
        head = await asyncio.wait_for(self._reader.readuntil(b"\r\n\r\n"), 30)
        [length] = _LENGTH.findall(head)
        return int(head[9:12]), json.loads(await self._reader.readexactly(int(length)))


@dataclass
class Tally:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)  # of the bets answered as settled
    others: Counter[str] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds


async def enrol(port: int, operator_key: str, players: int) -> list[str]:
    """Funded players, made through the operator's routes. Returns their tokens."""
    tokens = []
    async with Connection(port) as server:
        for number in range(players):
            details = {"external_id": f"bench-{number}", "date_of_birth": "1990-01-01"}
            _, player = await server.post("operator/players", operator_key, details)
            path = f"operator/players/{player['id']}"
            await server.post(f"{path}/credits", operator_key, {"amount": 10**9, "reason": "benchmark"})
            tokens.append((await server.post(f"{path}/sessions", operator_key))[1]["token"])
    return tokens


async def play(port: int, tokens: list[str], *, clients: int, seconds: float) -> Tally:
    """Each client bets for the player who has waited longest, as soon as its last bet is answered."""
    tally, waiting, started = Tally(), deque(tokens), time.monotonic()

    async def client() -> None:
        async with Connection(port) as server:
            while (sent := time.monotonic()) < started + seconds:
                token = waiting.popleft()
                status, answer = await server.post("rounds", token, BET)
                waiting.append(token)
                if answer["status"] == "settled":
                    tally.latencies.append(time.monotonic() - sent)
                else:
                    tally.others[f"{status} {answer.get('code', answer['status'])}"] += 1

    await asyncio.gather(*(client() for _ in range(clients)))
    tally.seconds = time.monotonic() - started
    return tally
