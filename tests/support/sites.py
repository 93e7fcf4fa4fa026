"""A production site behind nginx, and players who bet on it without pause."""

import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from casino.runtime import ports
from casino.runtime.embedded import SECRETS
from tests.support.api import ADULT, Caller
from tests.support.processes import bare_environment, eventually
from tests.support.streams import Events

STAKE, FIRST_BALANCE = 10, 10_000
PAUSE_SECONDS = 0.05  # between a player's requests, so that the tests beside this one get their share of the cores


def production_environment(folder, nginx, **variables):
    keys = {name: secrets.token_hex(32) for name in SECRETS}
    ours = {"CASINO_DATA": folder, "CASINO_WEB_PROCESSES": 1, "CASINO_RATE_BETS": "100000/minute"}
    return bare_environment(**ours, **keys, **nginx.environment(), **variables)


@dataclass(frozen=True)
class Acknowledged:
    payout: int | None
    first_sent_at: float
    answered_at: float


class Bettors:
    """Players who each bet again and again, and who send a bet again with its key until it is answered as settled."""

    def __init__(self, nginx, how_many):
        self._url, self._certificate = f"https://{ports.LOOPBACK}:{nginx.port}", str(nginx.certificate)
        self.players = [self._register(f"player{number}") for number in range(how_many)]
        self.acknowledged = [{} for _ in self.players]
        self.refusals = []
        self._playing = []

    def caller(self, token=None):
        return Caller(token, server=self._url, certificate=self._certificate)

    def stream(self):
        """Open the first player's stream."""
        return Events(self._url, self.players[0].token, certificate=self._certificate)

    @contextmanager
    def playing(self):
        is_over, run = threading.Event(), secrets.token_hex(4)
        with ThreadPoolExecutor(len(self.players)) as pool:
            pairs = zip(self.players, self.acknowledged, strict=True)
            self._playing = [pool.submit(self._play, *pair, run, is_over) for pair in pairs]
            try:
                yield
            finally:
                is_over.set()
        for each in self._playing:
            each.result()

    def wait_for_new_rounds(self, rounds=1):
        """Wait until each player has had so many bets settled that were first sent after this call."""
        since = time.monotonic()

        def has_played_on(acknowledged):
            settled = [each for each in list(acknowledged.values()) if each.payout is not None]
            return sum(each.first_sent_at > since for each in settled) >= rounds

        eventually(lambda: self._raise_any_failure() or all(map(has_played_on, self.acknowledged)))

    def require_nothing_lost_or_doubled(self):
        for player, acknowledged in zip(self.players, self.acknowledged, strict=True):
            payouts = {round_id: each.payout for round_id, each in acknowledged.items()}
            assert {each["id"]: each["payout"] for each in player.everything("rounds?limit=100")} == payouts
            assert player.balance == FIRST_BALANCE + sum(payouts.values()) - STAKE * len(payouts)

    def _register(self, username):
        account = {"username": username, "password": "a long password", "date_of_birth": ADULT}
        return self.caller(self.caller().post("players", account)["token"])

    def _raise_any_failure(self):
        for each in self._playing:
            if each.done():
                each.result()

    def _play(self, player, acknowledged, run, is_over):
        for number in count():
            first_sent_at, status = time.monotonic(), None
            while status != 201:
                status = (answer := player.bet(STAKE, key=f"{run}-{number}", wait=10)).status
                if status in (201, 202):
                    earlier = acknowledged.get(answer["id"])
                    answered_at = earlier.answered_at if earlier else time.monotonic()
                    acknowledged[answer["id"]] = Acknowledged(answer["payout"], first_sent_at, answered_at)
                else:
                    assert status == 503, answer.body
                    self.refusals.append(answer.body)
                    assert time.monotonic() < first_sent_at + 90, answer.body
                time.sleep(PAUSE_SECONDS if status == 201 else 0.5)
            if is_over.is_set():
                return
