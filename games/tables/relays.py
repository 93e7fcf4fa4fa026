"""Asking drand relays for a chain's parameters and its beacons. Nothing that a relay says is trusted."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

import msgspec

from casino.core import http
from games.tables.drand import SCHEME, Chain

MOST_RELAYS = 5  # for one table
MOST_UNCOLLECTED = 100 * MOST_RELAYS
TIMEOUT_SECONDS = 3
TRIES = 8  # in quick succession, since a relay has a beacon only a moment after it is due
PAUSE_SECONDS = 0.15

T = TypeVar("T")

_threads = ThreadPoolExecutor(16 * MOST_RELAYS, "beacon")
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


def chain_at(urls: Sequence[str], chain_hash: str) -> Chain:
    """Return the chain that has this hash. Raise a fault that names each of the relays that does not serve it."""
    fetches = {url: _threads.submit(_fetch_chain, url, chain_hash) for url in urls}
    if faults := _describe_faults(fetches):
        raise RelayFault(faults)
    return fetches[urls[0]].result()


def signature_of(urls: Sequence[str], chain: Chain, round_: int, due_in: float) -> str | None:
    """Return the round's signature from whichever relay gives it first, or None while it is being fetched.

    Threads ask all the relays at once, so play never waits for one. A round has only one valid signature, so the
    choice of relay cannot change a spin. Raise a fault once every relay has failed; the next call asks them again.
    """
    _forget_old_fetches()
    for url in urls:
        if (url, chain.hash, round_) not in _asked:
            _asked[url, chain.hash, round_] = _threads.submit(_fetch_signature, url, chain, round_, due_in)
    fetches = {url: _asked[url, chain.hash, round_] for url in urls}
    finished = [fetch for fetch in fetches.values() if fetch.done()]
    signatures = [fetch.result() for fetch in finished if not fetch.exception()]
    if not signatures and len(finished) < len(fetches):
        return None
    for url in fetches:
        del _asked[url, chain.hash, round_]
    if not signatures:
        raise RelayFault(_describe_faults(fetches))
    return signatures[0]


def _forget_old_fetches() -> None:
    """Drop results that nobody will collect, because another worker has moved their spins on."""
    for key in [key for key, fetch in _asked.items() if fetch.done()][:-MOST_UNCOLLECTED]:
        del _asked[key]


def _describe_faults(fetches: Mapping[str, Future[T]]) -> str:
    """Wait for each relay's fetch, and return the URL and the fault of each one that failed."""
    faults = []
    for url, fetch in fetches.items():
        try:
            fetch.result()
        except RelayFault as fault:
            faults.append(f"{url}: {fault}")
    return " ".join(faults)


def _fetch_chain(url: str, chain_hash: str) -> Chain:
    info = _read(http.get_and_wait(f"{url}/{chain_hash}/info", TIMEOUT_SECONDS), _Info)
    if info.schemeID != SCHEME:
        raise RelayFault(f"The chain must have the scheme {SCHEME}, as quicknet has.")
    chain = Chain(info.public_key, info.genesis_time, info.period, info.groupHash, info.metadata.get("beaconID", ""))
    if not (chain.beacon_id.isprintable() and chain.hash == chain_hash):
        raise RelayFault("The parameters that it gave are not those of that chain.")
    return chain


def _fetch_signature(url: str, chain: Chain, round_: int, due_in: float) -> str:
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
