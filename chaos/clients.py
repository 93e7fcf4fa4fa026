"""Game clients that retry with their idempotency keys, and keep their own books from the server's answers alone."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any
from uuid import UUID

from benchmarks.http import Connection, Reply
from chaos.bets import LIVE_BETS, SOLO_BETS

SILENCE_SECONDS = 5  # A request with no answer after this long is sent again, although the first may yet arrive.
PROMPT_SECONDS = 1
RETRY_SECONDS = 0.1
EASED_PAUSE_SECONDS = 1  # While the load is eased, a client pauses for up to this long between its rounds.


@dataclass
class Scene:
    """The state that all the clients share with the thread that injects the faults.

    `taken_at` and `promptly_settled_at` give, for each port, when the latest bet with that result was sent.
    """

    ports: Sequence[int]
    is_over: bool = False
    is_resting: bool = False  # Resting clients finish the rounds that they are in, and start no others.
    is_eased: bool = False  # Eased clients pause between their rounds.
    playing: int = 0  # This counts the clients that are not resting.
    settled: Counter[str] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    taken_at: dict[int, float] = field(default_factory=dict)
    promptly_settled_at: dict[int, float] = field(default_factory=dict)


@dataclass
class Books:
    """One player's stakes and payouts by round. A stake is added once acknowledged, and a payout once seen settled."""

    player_id: UUID
    token: str
    opening_balance: int
    stakes: dict[str, int] = field(default_factory=dict)
    payouts: dict[str, int] = field(default_factory=dict)

    @property
    def balance(self) -> int:
        return self.opening_balance - sum(self.stakes.values()) + sum(self.payouts.values())


def game_label(game: str, *, is_live: bool) -> str:
    """Return the name under which `Scene.settled` counts a game's solo rounds or its live bets."""
    return f"{game}, live" if is_live else game


class Client:
    """One player's client. It reports every answer that it did not expect in `Scene.problems`."""

    def __init__(self, scene: Scene, books: Books, seed: str) -> None:
        self._scene, self._books, self._seed = scene, books, seed
        # Bets have a generator of their own, so that a seed gives the same bets however many requests are retried.
        self._bets, self._luck = Random(seed), Random(f"{seed} luck")
        self._connections: dict[int, Connection] = {}
        scene.playing += 1

    async def play_alone(self) -> None:
        """Play one solo round after another, until the campaign is over."""
        for number in count():
            await self._pause_if_eased()
            await self._rest_if_asked()
            if self._scene.is_over:
                return
            bet, key = self._bets.choice(SOLO_BETS), f"{self._seed} {number}"
            if round_ := await self._place(bet, key):
                await self._finish(round_)
                if self._luck.random() < 0.02:
                    await self._send_again(bet, key, round_["id"])
            if self._luck.random() < 0.005:
                await self._rotate_seeds()

    async def play_at_tables(self) -> None:
        """Place one live bet after another, until the campaign is over.

        After a lost notification, a table can still show a spin that has ended. The client may then come to the same
        spin twice, so it remembers each spin's bet and repeats that bet under the same idempotency key.
        """
        placed: dict[str, Mapping[str, Any]] = {}
        while not self._scene.is_over:
            await self._rest_if_asked()
            bet = self._bets.choice(LIVE_BETS)
            table = (await self._ask("GET", f"tables/{bet['game']}", allowed="not_found")).body
            if table.get("phase") != "betting":
                await asyncio.sleep(0.3)
                continue
            key = f"{bet['game']} {table['spin']}"
            if round_ := await self._place(placed.setdefault(key, {**bet, "table_spin": table["spin"]}), key):
                if round_["id"] in self._books.payouts:
                    self._scene.events["bets repeated on a spin shown late"] += 1
                await self._finish(round_)

    async def wallet(self) -> Any:
        return (await self._ask("GET", "wallet")).body

    async def _pause_if_eased(self) -> None:
        until = time.monotonic() + self._luck.uniform(0, EASED_PAUSE_SECONDS)
        while self._scene.is_eased and time.monotonic() < until:
            await asyncio.sleep(0.05)

    async def _rest_if_asked(self) -> None:
        if self._scene.is_resting:
            self._scene.playing -= 1
            while self._scene.is_resting and not self._scene.is_over:
                await asyncio.sleep(0.05)
            self._scene.playing += 1

    async def _place(self, bet: Mapping[str, Any], key: str) -> Any:
        """Place a bet and enter its stake in the books. Return its round, or None if the bet was refused."""
        if self._luck.random() < 0.02:
            await self._send_and_hang_up(bet, key)
        reply = await self._ask("POST", "rounds", bet, key, allowed="betting_closed" if "table_spin" in bet else "")
        if reply.status >= 400:
            return None
        self._books.stakes[reply.body["id"]] = bet.get("stake") or sum(bet["bets"].values())
        return reply.body

    async def _finish(self, round_: Any) -> None:
        """Take a round's actions until it settles, and enter its payout in the books."""
        path, is_live, through = f"rounds/{round_['id']}", bool(round_["table_spin"]), 0
        while (status := round_["status"]) != "settled":
            reply = None
            if status == "awaiting_pick":
                choice = {"choice": Random(path).randrange(round_["next"]["options"])}
                reply = await self._ask("POST", f"{path}/pick", choice, allowed="already_chosen" if is_live else "")
                self._scene.events["picks"] += 1
            elif status == "awaiting_spins":
                reply = await self._ask("POST", f"{path}/spins", {"through": (through := through + 4)})
            elif status == "awaiting_action":
                reply = await self._ask("POST", f"{path}/actions", _any_offered_action(round_))
                self._scene.events["actions"] += 1
            if not reply or reply.status >= 400:
                await asyncio.sleep(0.3)
                reply = await self._ask("GET", path)
            if reply.status >= 400:
                return
            round_ = reply.body
        if round_["id"] not in self._books.payouts:
            self._scene.settled[game_label(round_["game"], is_live=is_live)] += 1
        self._books.payouts.setdefault(round_["id"], round_["payout"])

    async def _send_again(self, bet: Mapping[str, Any], key: str, round_id: str) -> None:
        """Repeat a bet that has settled, and check that its idempotency key gives the same round and payout."""
        again = (await self._ask("POST", "rounds", bet, key)).body
        self._scene.events["bets repeated once settled"] += 1
        if (again.get("id"), again.get("payout")) != (round_id, self._books.payouts.get(round_id)):
            self._scene.problems.append(f"The key of round {round_id} gave another round or payout: {again}")

    async def _send_and_hang_up(self, bet: Mapping[str, Any], key: str) -> None:
        """Send a bet and hang up on it, so that it races its own retry, perhaps through the other web process."""
        with suppress(OSError, TimeoutError):
            connection = await asyncio.wait_for(Connection.to(self._luck.choice(self._scene.ports)), SILENCE_SECONDS)
            connection.send("POST", "rounds", self._books.token, bet, key).cancel()
            asyncio.get_running_loop().call_later(self._luck.uniform(0, 0.05), connection.close)
            self._scene.events["bets doubled and hung up on"] += 1

    async def _rotate_seeds(self) -> None:
        current = (await self._ask("GET", "seeds")).body["server_seed_hash"]
        await self._ask("POST", "seeds/rotate", {"server_seed_hash": current})
        self._scene.events["seeds rotated"] += 1

    async def _ask(self, method: str, path: str, body: object = None, key: str = "", allowed: str = "") -> Reply:
        """Send a request until its answer is not a 503. Report any refusal as a problem, unless it is `allowed`."""
        is_first_try = True
        while True:
            port, sent_at = self._luck.choice(self._scene.ports), time.monotonic()
            reply = await self._try(port, method, path, body, key)
            if reply and reply.status != 503:
                break
            self._scene.events["requests sent again"] += 1
            is_first_try = False
            await asyncio.sleep(RETRY_SECONDS)
        if reply.status >= 400 and reply.body["code"] != allowed:
            request = f"{method} {path} with the key {key!r}" if key else f"{method} {path}"
            self._scene.problems.append(f"{request} was answered {reply.status}: {reply.body['detail']}")
        elif path == "rounds" and reply.status < 400 and reply.body["id"] not in self._books.stakes:
            self._scene.taken_at[port] = max(self._scene.taken_at.get(port, 0), sent_at)
            if is_first_try and reply.body["status"] == "settled" and time.monotonic() < sent_at + PROMPT_SECONDS:
                self._scene.promptly_settled_at[port] = sent_at
        return reply

    async def _try(self, port: int, method: str, path: str, body: object, key: str) -> Reply | None:
        """Send a request once. Return None if the connection fails or stays silent."""
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                if port not in self._connections:
                    self._connections[port] = await Connection.to(port)
                return await self._connections[port].send(method, path, self._books.token, body, key)
        except (OSError, TimeoutError):
            if connection := self._connections.pop(port, None):
                connection.close()
            return None


def _any_offered_action(round_: Any) -> dict[str, object]:
    """Return a request for one of the actions that a round offers. The same round and step always give the same one."""
    step = round_["next"]["step"]
    random = Random(f"{round_['id']} {step}")
    offer = random.choice(round_["next"]["actions"])
    action = {name: values if name == "type" else random.choice(values) for name, values in offer.items()}
    return {"step": step, "action": action}
