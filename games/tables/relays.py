"""Asking a drand relay for a chain's parameters and its beacons. Nothing that it says is trusted."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

import msgspec

from casino.core import http
from games.tables.drand import SCHEME, Chain

TIMEOUT_SECONDS = 3
TRIES = 8  # in quick succession, since a relay has a beacon only a moment after it is due
PAUSE_SECONDS = 0.15

T = TypeVar("T")

_threads = ThreadPoolExecutor(16, "beacon")
_asked: dict[tuple[str, str, int], Future[str]] = {}


class RelayFault(Exception):
    """Its message is for staff."""


@dataclass(frozen=True, slots=True)
class _Info:
    public_key: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{192}\\Z")]  # or its hash would not say where it ends
    period: Annotated[int, msgspec.Meta(ge=1, le=60)]
    genesis_time: Annotated[int, msgspec.Meta(ge=0, le=2**32)]
    groupHash: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}\\Z")]  # noqa: N815
    schemeID: str  # noqa: N815
    metadata: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Beacon:
    round: int
    signature: str


def chain_at(url: str, chain_hash: str) -> Chain:
    info = _read(http.get_and_wait(f"{url}/{chain_hash}/info", TIMEOUT_SECONDS), _Info)
    if info.schemeID != SCHEME:
        raise RelayFault(f"The chain must have the scheme {SCHEME}, as quicknet has.")
    chain = Chain(info.public_key, info.genesis_time, info.period, info.groupHash, info.metadata.get("beaconID", ""))
    if not (chain.beacon_id.isprintable() and chain.hash == chain_hash):
        raise RelayFault("The parameters that it gave are not those of that chain.")
    return chain


def signature_of(url: str, chain: Chain, round_: int, due_in: float) -> str | None:
    """None while it is being fetched, which a thread does, so that play never waits for a relay."""
    key = (url, chain.hash, round_)
    if key not in _asked:
        for old in [each for each, fetch in _asked.items() if fetch.done()][:-100]:  # which another worker has used
            del _asked[old]
        _asked[key] = _threads.submit(_fetch, url, chain, round_, due_in)
    return _asked.pop(key).result() if _asked[key].done() else None


def _fetch(url: str, chain: Chain, round_: int, due_in: float) -> str:
    time.sleep(max(due_in, 0))
    for _ in range(TRIES):
        reply = http.get_and_wait(f"{url}/{chain.hash}/public/{round_}", TIMEOUT_SECONDS)
        if reply.status in (0, 200):
            break
        time.sleep(PAUSE_SECONDS)
    if (beacon := _read(reply, _Beacon)).round != round_:
        raise RelayFault("It gave the beacon of another round.")
    if not chain.has_signed(round_, signature := beacon.signature.lower()):
        raise RelayFault("It gave a signature that is not the chain's for that round.")
    return signature


def _read(reply: http.Reply, schema: type[T]) -> T:
    if reply.status != 200:
        raise RelayFault(reply.in_words)
    try:
        return msgspec.json.decode(reply.body, type=schema)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise RelayFault("Its answer is not a drand relay's.") from None
