"""A brand with a wallet of its own, which runs in a thread."""

import asyncio
import threading

from benchmarks.stand_ins.wallet import Wallet
from casino.integrations import endpoints
from casino.integrations.wallets import betting
from tests.support.api import Caller
from tests.support.brands import Operator

OPENING = 100 * 10**5  # 100.00 SC, or 100 GC


class OwnWallet(Wallet):
    """`moods` has the mood for each kind of call: one for all, or a list that is used up."""

    def __init__(self, server=None):
        super().__init__(OPENING)
        self.calls, self.moods, self.mood, self._loop = [], {}, self._next_mood, asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(self.open(), self._loop).result()
        self.operator = Operator.of(server=server, wallet={"url": self.url})
        self.trust(endpoints.secret_of("acme", "wallet"))
        betting._known.clear()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self.close)

    def _next_mood(self, kind, call):
        self.calls.append((kind, call))
        mood = self.moods.get(kind, "")
        return mood() if callable(mood) else mood if isinstance(mood, str) else mood.pop(0) if mood else ""

    def player(self, name="ada", currency="SC"):
        player_id = self.operator.enrol(name)
        token = self.operator.launch(player_id, currency=currency, wallet_token=f"token of {name}")["token"]
        return Caller(token, player_id, self.operator.server)

    def cents(self, name="ada"):
        return self.balances[name] // 1000

    def of_kind(self, kind):
        return [call for each, call in self.calls if each == kind]

    def kinds_applied(self):
        return [each.kind for each in self.applied.values()]
