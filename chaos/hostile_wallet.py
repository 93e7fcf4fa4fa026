"""An operator's wallet that misbehaves, and the faults that it can be told to have."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from random import Random
from typing import Any

from benchmarks.stand_ins.wallet import MOODS, Applied, Wallet
from chaos.cluster import Cluster, Stuck

BRAND = "acme"
UNIT = 10**5
ALWAYS = 0.002  # The wallet misbehaves at this share of calls even between faults.
AT_FURTHER_STAKES = 0.1  # Further stakes are few, so it misbehaves at this share of them at least.
DUPLICATE = "RS_ERROR_DUPLICATE_TRANSACTION"
LONG_OUTAGE_SECONDS = 130
DRAIN_SECONDS = 120

_UNFINISHED = """
    SELECT FROM rounds_attempt WHERE status IN ('standing', 'opened', 'dead') AND id <> ALL(%s::uuid[]) LIMIT 1
"""


class HostileWallet(Wallet):
    """A wallet that is in one of its `moods` at a random `share` of calls.

    After a restore, a win can come again with another amount. Real wallets answer that in two ways, and this one takes
    them in turn: it refuses the win as a duplicate, or it answers RS_OK and ignores the win.
    """

    def __init__(self, coins: int, seed: int) -> None:
        super().__init__(coins * UNIT)
        self.moods: Sequence[str] = MOODS
        self.coins, self.share = coins, ALWAYS
        self.injected: Counter[str] = Counter()
        self.mood, self._luck = self._choose, Random(seed)
        self._answers_to_conflicts: dict[str, str] = {}  # by round
        self._next_answers = cycle([DUPLICATE, "RS_OK"])
        self._first_stakes: dict[str, str] = {}  # This has the transaction_uuid of each round's first bet.
        self._further_stakes: set[str] = set()  # by transaction_uuid
        self.further_stakes_rolled_back: list[str] = []  # This has the transaction_uuid of each rollback.
        self._users_short_changed: set[str] = set()

    @property
    def refused_rounds(self) -> set[str]:
        """The rounds whose wins this wallet refuses, because it has already applied them with another amount."""
        return {round_id for round_id, answer in list(self._answers_to_conflicts.items()) if answer == DUPLICATE}

    async def open(self) -> None:
        self.loop = asyncio.get_running_loop()
        await super().open()

    def apply(self, kind: str, call: dict[str, Any]) -> str:
        earlier = self.applied.get(call.get("transaction_uuid", ""))
        if kind == "win" and earlier and earlier.change != call["amount"]:
            if earlier.round not in self._answers_to_conflicts:
                self._answers_to_conflicts[earlier.round] = next(self._next_answers)
            return self._answers_to_conflicts[earlier.round]
        status = super().apply(kind, call)
        is_new_rollback = kind == "rollback" and status == "RS_OK" and not earlier
        if is_new_rollback and call["reference_transaction_uuid"] in self._further_stakes:
            self.further_stakes_rolled_back.append(call["transaction_uuid"])
        return status

    def lose_a_win(self, *, except_in: Collection[str]) -> Applied:
        """Lose a win of more than nothing, in any round but these, and return that win."""
        wins = (key for key, each in self.applied.items() if each.kind == "win" and each.round not in except_in)
        return self._lose_one_of(key for key in wins if self.applied[key].change)

    def lose_a_further_rollback(self) -> Applied:
        """Lose the rollback of a further stake, and return that rollback."""
        return self._lose_one_of(self.further_stakes_rolled_back)

    def _lose_one_of(self, transactions: Iterable[str]) -> Applied:
        """Take a transaction out of the books, as if the wallet had answered RS_OK and done nothing.

        Each loss falls on another user, so that each shows in a balance of its own.
        """
        key = next(key for key in transactions if self.applied[key].user not in self._users_short_changed)
        lost = self.applied.pop(key)
        self.balances[lost.user] -= lost.change
        self._users_short_changed.add(lost.user)
        return lost

    def _choose(self, kind: str, call: dict[str, Any]) -> str:
        """Return the mood for one call. Each bet of a round after its first is a further stake."""
        share = self.share
        if kind == "bet" and self._first_stakes.setdefault(call["round"], key := call["transaction_uuid"]) != key:
            self._further_stakes.add(key)
            share = max(share, AT_FURTHER_STAKES)
        if self._luck.random() >= share:
            return ""
        self.injected[mood := self._luck.choice(self.moods)] += 1
        return mood


def _wallet_of(cluster: Cluster) -> HostileWallet:
    assert isinstance(cluster.wallet, HostileWallet)
    return cluster.wallet


@contextmanager
def misbehave(moods: Sequence[str], cluster: Cluster, random: Random) -> Iterator[float]:
    """Put the wallet in these moods, at a third of its calls or at all of them."""
    wallet = _wallet_of(cluster)
    wallet.moods, wallet.share = tuple(moods), random.choice((0.3, 1))
    yield random.uniform(0.5, 4)
    wallet.moods, wallet.share = MOODS, ALWAYS


@contextmanager
def go_down(cluster: Cluster, random: Random, seconds: float = 0) -> Iterator[float]:
    """Make the wallet close its connections and stop listening."""
    wallet = _wallet_of(cluster)
    wallet.loop.call_soon_threadsafe(wallet.close)
    yield seconds or random.uniform(2, 6)
    asyncio.run_coroutine_threadsafe(wallet.open(), wallet.loop).result()


def resume_misbehaving(cluster: Cluster) -> None:
    """Undo the good behaviour that `await_every_debt` asks of the wallet."""
    _wallet_of(cluster).share = ALWAYS


def await_every_debt(cluster: Cluster) -> None:
    """Make the wallet behave, and wait until it has taken every win and rollback that it does not refuse for good."""
    wallet, deadline = _wallet_of(cluster), time.monotonic() + DRAIN_SECONDS
    wallet.share = 0
    with cluster.sql() as database:
        while database.execute(_UNFINISHED, [list(wallet.refused_rounds)]).fetchall():
            if time.monotonic() > deadline:
                raise Stuck("Some wins or rollbacks were never taken.")
            time.sleep(0.05)
