"""Game clients that retry with their idempotency keys, and keep their own books from the server's answers alone."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any
from uuid import UUID

from benchmarks.harness.http import Connection, Reply
from chaos import blackjack
from chaos.bets import LIVE_BETS, SOLO_BETS

SILENCE_SECONDS = 5  # A request with no answer after this long is sent again, although the first may yet arrive.
PROMPT_SECONDS = 1
RETRY_SECONDS = 0.1
EASED_PAUSE_SECONDS = 1  # While the load is eased, a client pauses for up to this long between its rounds.
COSTLY_WEIGHT = 3  # An action that stakes more is chosen this many times as often as one that is free.
RACED_SHARE = 0.15  # This share of blackjack's actions is raced, and the same share is repeated once answered.

JACKPOTS_WON = "jackpots won"

Action = Mapping[str, Any]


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
    further_stakes: Counter[str] = field(default_factory=Counter)  # This counts them by the type of their action.
    events: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    taken_at: dict[int, float] = field(default_factory=dict)
    promptly_settled_at: dict[int, float] = field(default_factory=dict)


@dataclass
class Books:
    """One player's stakes and payouts by round.

    A round's first stake is entered once it is acknowledged. Its further stakes and its payout are entered once it is
    seen settled.
    """

    player_id: UUID
    token: str
    opening_balance: int
    stakes: dict[str, list[int]] = field(default_factory=dict)
    payouts: dict[str, int] = field(default_factory=dict)
    jackpots: dict[str, dict[str, int]] = field(default_factory=dict)  # This has the part of a payout from each.
    deals: list[blackjack.Deal] = field(default_factory=list)
    server_seeds: dict[str, str] = field(default_factory=dict)  # This has each revealed seed by its hash.

    def transfers_paying(self, round_id: str) -> list[int]:
        """Return the amounts of the transfers that pay a round: the game's payout and then its jackpots, unless nil."""
        from_jackpots = sum(self.jackpots.get(round_id, {}).values())
        return [amount for amount in (self.payouts.get(round_id, 0) - from_jackpots, from_jackpots) if amount]

    @property
    def balance(self) -> int:
        return self.opening_balance - sum(map(sum, self.stakes.values())) + sum(self.payouts.values())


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
            table = (await self._ask("GET", f"tables/{bet['game']}", allowed=["not_found"])).body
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

    async def reveal_seeds(self) -> None:
        """Have the current server seed revealed, and enter it in the books with all the earlier ones."""
        await self._rotate_seeds()
        path = "seeds/history"
        while path:
            page = (await self._ask("GET", path)).body
            self._books.server_seeds |= {pair["server_seed_hash"]: pair["server_seed"] for pair in page["results"]}
            path = (page["next"] or "").partition("/api/v1/")[2]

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
            await self._send_and_hang_up("rounds", bet, key)
            self._scene.events["bets doubled and hung up on"] += 1
        reply = await self._ask("POST", "rounds", bet, key, allowed=["betting_closed"] if "table_spin" in bet else [])
        if reply.status >= 400:
            return None
        self._books.stakes[reply.body["id"]] = [bet.get("stake") or sum(bet["bets"].values())]
        return reply.body

    async def _finish(self, round_: Any) -> None:
        """Take a round's actions until it settles, and enter its further stakes and its payout in the books."""
        path, is_live, through = f"rounds/{round_['id']}", bool(round_["table_spin"]), 0
        candidates: dict[int, list[Action]] = {}
        while (status := round_["status"]) != "settled":
            reply = None
            if status == "awaiting_pick":
                choice = {"choice": Random(path).randrange(round_["next"]["options"])}
                reply = await self._ask("POST", f"{path}/pick", choice, allowed=["already_chosen"] if is_live else [])
                self._scene.events["picks"] += 1
            elif status == "awaiting_spins":
                reply = await self._ask("POST", f"{path}/spins", {"through": (through := through + 4)})
            elif status == "awaiting_action":
                reply = await self._act(round_, candidates.setdefault(round_["next"]["step"], []))
            if not reply or reply.status >= 400:
                await asyncio.sleep(0.3)
                reply = await self._ask("GET", path)
            if reply.status >= 400:
                return
            self._check_progress(round_, reply.body)
            round_ = reply.body
        if round_["id"] not in self._books.payouts:
            if round_["game"] == blackjack.GAME:
                self._enter_blackjack(round_, candidates)
            self._books.payouts[round_["id"]] = round_["payout"]
            if awards := {each["slug"]: each["amount"] for each in round_["jackpots"]}:
                self._books.jackpots[round_["id"]] = awards
                self._scene.events[JACKPOTS_WON] += len(awards)
                self._scene.events["rounds that won several jackpots"] += len(awards) > 1
            self._scene.settled[game_label(round_["game"], is_live=is_live)] += 1

    async def _act(self, round_: Any, candidates: list[Action]) -> Reply:
        """Send one of the actions that a round offers. At blackjack, it is sometimes raced and sometimes repeated.

        `candidates` is kept up to date with the actions that the server may have taken at this step: all those that
        have been sent, until one is acknowledged. If the operator's wallet fails, its refusal is returned, so that the
        client looks at the round and chooses afresh.
        """
        path, step = f"rounds/{round_['id']}/actions", round_["next"]["step"]
        share = RACED_SHARE if round_["game"] == blackjack.GAME else 0
        candidates.append(action := self._choose_action(round_))
        if self._luck.random() < share:
            candidates.append(rival := self._luck.choice([action, self._choose_action(round_)]))
            await self._send_and_hang_up(path, {"step": step, "action": rival})
            self._scene.events["actions raced"] += 1
        allowed = ["wallet_unavailable"]
        if any(each != action for each in candidates):
            allowed.append("already_chosen")
        reply = await self._ask("POST", path, request := {"step": step, "action": action}, allowed=allowed)
        self._scene.events["actions" if reply.status < 400 else f"actions refused as {reply.body['code']}"] += 1
        if reply.status < 400:
            candidates[:] = [action]
            if self._luck.random() < share:
                self._scene.events["actions repeated once answered"] += 1
                return await self._ask("POST", path, request)
        return reply

    def _choose_action(self, round_: Any) -> Action:
        """Return one of the actions that a round offers, at random."""
        offers = round_["next"]["actions"]
        [offer] = self._luck.choices(offers, [COSTLY_WEIGHT if "cost" in each else 1 for each in offers])
        fields = {name: self._luck.choice(values) for name, values in offer.items() if name not in ("type", "cost")}
        return {"type": offer["type"], **fields}

    def _check_progress(self, before: Any, after: Any) -> None:
        """Check that the round's `stake` is its total so far, and that an action that was not taken changed nothing."""
        first_stake, *_ = self._books.stakes[after["id"]]
        total = first_stake + sum(blackjack.further_stakes(first_stake, after["actions"]))
        if (shown := (after["first_stake"], after["stake"])) != (first_stake, total):
            self._scene.problems.append(f"Round {after['id']} gave its stakes as {shown}, not {first_stake, total}.")
        is_at_the_same_step = before["status"] == "awaiting_action" and before["actions"] == after["actions"]
        if is_at_the_same_step and (before["outcome"], before["next"]) != (after["outcome"], after["next"]):
            self._scene.problems.append(f"With no action taken, a round changed from {before} to {after}.")

    def _enter_blackjack(self, round_: Any, candidates: Mapping[int, Sequence[Action]]) -> None:
        """Enter a settled round's further stakes and cards, and check that it took only actions that were asked for."""
        taken, stakes = round_["actions"], self._books.stakes[round_["id"]]
        if len(taken) != len(candidates) or any(each not in candidates[step] for step, each in enumerate(taken)):
            self._scene.problems.append(f"Round {round_['id']} took {taken}, but was asked for {candidates}.")
        stakes += blackjack.further_stakes(stakes[0], taken)
        self._books.deals.append(blackjack.Deal.of(round_))
        self._scene.further_stakes.update(
            each["type"] for each in taken if each["type"] in blackjack.COSTS_IN_HALF_STAKES
        )

    async def _send_again(self, bet: Mapping[str, Any], key: str, round_id: str) -> None:
        """Repeat a bet that has settled, and check that its idempotency key gives the same round and payout."""
        again = (await self._ask("POST", "rounds", bet, key)).body
        self._scene.events["bets repeated once settled"] += 1
        if (again.get("id"), again.get("payout")) != (round_id, self._books.payouts.get(round_id)):
            self._scene.problems.append(f"The key of round {round_id} gave another round or payout: {again}")

    async def _send_and_hang_up(self, path: str, body: object, key: str = "") -> None:
        """Send a request and never read its answer, so that it races the next one, through either web process."""
        with suppress(OSError, TimeoutError):
            connection = await asyncio.wait_for(Connection.to(self._luck.choice(self._scene.ports)), SILENCE_SECONDS)
            connection.send("POST", path, self._books.token, body, key).cancel()
            asyncio.get_running_loop().call_later(self._luck.uniform(0, 0.05), connection.close)

    async def _rotate_seeds(self) -> None:
        current = (await self._ask("GET", "seeds")).body["server_seed_hash"]
        await self._ask("POST", "seeds/rotate", {"server_seed_hash": current})
        self._scene.events["seeds rotated"] += 1

    async def _ask(
        self, method: str, path: str, body: object = None, key: str = "", allowed: Collection[str] = ()
    ) -> Reply:
        """Send a request until it is answered, and return the answer.

        A refusal whose code is `allowed` is an answer. After any other 503 the request is sent again, and any other
        refusal is reported as a problem.
        """
        is_first_try = True
        while True:
            port, sent_at = self._luck.choice(self._scene.ports), time.monotonic()
            reply = await self._try(port, method, path, body, key)
            if reply and (reply.status != 503 or reply.body["code"] in allowed):
                break
            self._scene.events["requests sent again"] += 1
            is_first_try = False
            await asyncio.sleep(RETRY_SECONDS)
        if reply.status >= 400 and reply.body["code"] not in allowed:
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
