"""A player who is shown secrets in commits that a restore then loses, and who tries to use them afterwards."""

import time
from contextlib import suppress
from http.client import HTTPException
from itertools import cycle
from typing import Any
from uuid import uuid4

from casino.runtime.http import Reply, call
from casino.runtime.ports import LOOPBACK
from chaos.clients import Books, Scene
from chaos.cluster import Stuck

STAKE, TILES = 100, 25
PATIENCE_SECONDS = 120
_BET = {"game": "mines", "stake": STAKE, "selection": {"mines": 3}}


class Cheat:
    """A player of Mines, whose books hold only the rounds that the restored database has.

    An operator's wallet also remembers the play that a restore lost. `reopened_rounds` were settled in the lost
    commits and again afterwards, and `lost_rounds` were played wholly in the lost commits.
    """

    def __init__(self, scene: Scene, books: Books) -> None:
        self._scene, self.books, self._ports = scene, books, cycle(scene.ports)
        self.reopened_rounds: set[str] = set()
        self.lost_rounds: set[str] = set()
        self._open_round: Any = None
        self._mines: list[int] = []
        self._seeds_shown: set[str] = set()

    def open_a_round(self) -> None:
        """Leave a round waiting, so that it is in the copy of the database."""
        self._open_round = self._bet()
        self.books.stakes[self._open_round["id"]] = [STAKE]
        self.reopened_rounds.add(self._open_round["id"])

    def learn_secrets(self) -> None:
        """Play the waiting round until it shows its mines, play one more, and have the next two seeds revealed."""
        self._mines = self._play(self._open_round, avoiding=[])["outcome"]["mines"]
        self.lost_rounds.add(self._play(self._bet(), avoiding=[])["id"])
        for _ in range(2):
            naming = {"server_seed_hash": self._ask("GET", "seeds").body["server_seed_hash"]}
            self._seeds_shown.add(self._ask("POST", "seeds/rotate", naming).body["revealed"]["server_seed_hash"])

    def use_secrets(self) -> None:
        """As soon as the server answers, try to open every safe tile, and then to bet on the seeds that were shown."""
        finished = self._play(self._open_round, avoiding=self._mines)
        self.books.payouts[finished["id"]] = finished["payout"]
        if finished["finished_by"] is None:
            self._scene.problems.append(f"A cheat who had seen its mines won {finished['payout']:,} on {STAKE}.")
        next_round = self._play(self._bet(), avoiding=[])
        self.books.stakes[next_round["id"]], self.books.payouts[next_round["id"]] = [STAKE], next_round["payout"]
        in_use = {next_round["fairness"]["server_seed_hash"], self._ask("GET", "seeds").body["next_server_seed_hash"]}
        if in_use & self._seeds_shown:
            self._scene.problems.append("A cheat's bet was taken on a seed that it had been shown.")
        self._scene.events["tries at using what a restore had lost"] += 1

    def _bet(self) -> Any:
        if (reply := self._ask("POST", "rounds", _BET)).status >= 400:
            raise Stuck(f"The cheat's bet was refused: {reply.body['detail']}")
        return self._played(reply.body["id"])

    def _play(self, round_: Any, *, avoiding: list[int]) -> Any:
        """Open the tiles in order, except those to avoid, and return the round once it has settled."""
        tiles = (tile for tile in range(TILES) if tile not in avoiding)
        for step, tile in enumerate(tiles):
            action = {"step": step, "action": {"type": "open", "tile": tile}}
            status = self._ask("POST", f"rounds/{round_['id']}/actions", action).status
            if (round_ := self._played(round_["id"]))["status"] == "settled":
                return round_
            if status >= 400:
                break
        raise Stuck(f"The cheat's round {round_['id']} was left open.")

    def _played(self, round_id: str) -> Any:
        """Return the round once no worker has it."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (round_ := self._ask("GET", f"rounds/{round_id}").body)["status"] == "pending":
            if time.monotonic() > deadline:
                raise Stuck(f"The cheat's round {round_id} was never played.")
            time.sleep(0.02)
        return round_

    def _ask(self, method: str, path: str, body: object = None) -> Reply:
        """Send a request through each web process in turn, with hardly a pause, until the answer is not a 503."""
        headers = {"Authorization": f"Bearer {self.books.token}", "Idempotency-Key": str(uuid4())}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and not self._scene.is_over:
            with suppress(OSError, HTTPException):
                reply = call(method, f"http://{LOOPBACK}:{next(self._ports)}/api/v1/{path}", body, headers)
                if reply.status != 503:
                    return reply
            time.sleep(0.01)
        raise Stuck(f"The cheat's {method} {path} was never answered.")
