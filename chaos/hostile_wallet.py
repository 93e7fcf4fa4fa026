"""An operator's wallet that misbehaves, its faults, and what must hold of both sides' books afterwards."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any

from benchmarks.wallet import MOODS, Applied, Wallet
from chaos.clients import Books
from chaos.cluster import Cluster, Stuck

BRAND = "acme"
UNIT = 10**5
ALWAYS = 0.002  # the share of calls at which it misbehaves even between faults
LONG_OUTAGE_SECONDS = 130
DRAIN_SECONDS = 120

_UNFINISHED = "SELECT FROM rounds_attempt WHERE status IN ('standing', 'opened', 'dead') LIMIT 1"
_ROUNDS = f"""
    SELECT rounds_round.id::text FROM rounds_round JOIN players_player player ON player.id = player_id
    WHERE brand_id = '{BRAND}'
"""
_OUR_BOOKS = f"""
    SELECT player.id, external_id, won - staked, balance
    FROM players_player player JOIN players_account ON player_id = player.id
    JOIN ledger_wallet wallet ON wallet.id = players_account.wallet_id WHERE brand_id = '{BRAND}'
"""


class HostileWallet(Wallet):
    def __init__(self, coins: int, seed: int) -> None:
        super().__init__(coins * UNIT)
        self.moods: Sequence[str] = MOODS
        self.coins, self.share = coins, ALWAYS
        self.injected: Counter[str] = Counter()
        self.mood, self._luck = self._choose, Random(seed)

    async def open(self) -> None:
        self.loop = asyncio.get_running_loop()
        await super().open()

    def _choose(self, kind: str, call: dict[str, Any]) -> str:
        if self._luck.random() >= self.share:
            return ""
        self.injected[mood := self._luck.choice(self.moods)] += 1
        return mood

    def lose_a_win(self) -> Applied:
        """As if it had said RS_OK and done nothing."""
        win = self.applied.pop(next(key for key, each in self.applied.items() if each.kind == "win" and each.change))
        self.balances[win.user] -= win.change
        return win


def _wallet_of(cluster: Cluster) -> HostileWallet:
    assert isinstance(cluster.wallet, HostileWallet)
    return cluster.wallet


@contextmanager
def misbehave(moods: Sequence[str], cluster: Cluster, random: Random) -> Iterator[float]:
    wallet = _wallet_of(cluster)
    wallet.moods, wallet.share = tuple(moods), random.choice((0.3, 1))
    yield random.uniform(0.5, 4)
    wallet.moods, wallet.share = MOODS, ALWAYS


@contextmanager
def go_down(cluster: Cluster, random: Random, seconds: float = 0) -> Iterator[float]:
    wallet = _wallet_of(cluster)
    wallet.loop.call_soon_threadsafe(wallet.close)
    yield seconds or random.uniform(2, 6)
    asyncio.run_coroutine_threadsafe(wallet.open(), wallet.loop).result()


def resume_misbehaving(cluster: Cluster) -> None:
    _wallet_of(cluster).share = ALWAYS


def await_every_debt(cluster: Cluster) -> None:
    _wallet_of(cluster).share, deadline = 0, time.monotonic() + DRAIN_SECONDS
    with cluster.sql() as database:
        while database.execute(_UNFINISHED).fetchall():
            if time.monotonic() > deadline:
                raise Stuck("Some wins or rollbacks were never taken.")
            time.sleep(0.2)


def check_books(cluster: Cluster, wallet: HostileWallet, all_books: Sequence[Books]) -> Iterator[str]:
    """It goes by what the wallet applied, and not by our record of the calls."""
    kinds = defaultdict(list)
    for each in wallet.applied.values():
        kinds[each.round].append(each.kind)
    with cluster.sql() as database:
        played = {row[0] for row in database.execute(_ROUNDS)}
        ours = database.execute(_OUR_BOOKS).fetchall()
    for round_id in played | kinds.keys():
        if kinds[round_id] != (expected := ["bet", "win" if round_id in played else "rollback"]):
            yield f"For round {round_id} the wallet applied {kinds[round_id]}, not {expected}."
    if len(ours) != len(all_books):
        yield f"There are {len(ours)} accounts for {len(all_books)} players."
    for player_id, user, net, owed in ours:
        if (theirs := wallet.balances[user] // UNIT) != wallet.coins + net or owed:
            yield f"The wallet gives {player_id} {theirs:,}. Our books say {wallet.coins + net:,}, and owe {owed:,}."
