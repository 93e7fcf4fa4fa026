"""Admission control: a bound on the requests in flight in a process, and on each caller's share of them.

A request holds a slot while it is being worked on, and none while it waits for its body, a worker or its reader.
Costly work, such as a practice round, has slots of its own. While the API is busy, such a slot rests after each use,
which leaves most of the processor for bets.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from django.conf import settings

from casino.core.refusals import Busy
from casino.core.threads import in_thread
from games.rounds.sweep import DueRounds

T = TypeVar("T")

TIMEOUT_SECONDS = 5
QUEUED_PER_SLOT = 4  # with a longer queue, the process sheds load, and a caller is slowed down
PAUSE_SECONDS = 0.04
REST_PER_CPU_SECOND = 9  # so one caller's costly work takes a tenth of a core
LONGEST_REST_SECONDS = 3

COSTLY_BODY_BYTES = 4096  # a larger body can take longer to parse than a bet does to play

TOKEN_SHARE = 1
ADDRESS_SHARE = 8  # also an operator key's share, because either can stand for many people


class Overloaded(Busy):
    """The refusal of a request that is shed at once, without joining the queue."""


@dataclass(slots=True)
class _Limit:
    size: int
    slots: asyncio.Semaphore
    requests: int = 0  # holding a slot or queued for one

    @classmethod
    def of(cls, size: int) -> "_Limit":
        return cls(size, asyncio.Semaphore(size))

    @property
    def has_long_queue(self) -> bool:
        return self.requests > self.size * (1 + QUEUED_PER_SLOT)


class Admission:
    def __init__(self, most_in_flight: int, *, yields_to: "Admission | None" = None) -> None:
        self.process = _Limit.of(max(most_in_flight, 1))
        self.callers: dict[Hashable, _Limit] = {}
        self.used_at, self._yields_to = 0.0, yields_to

    def shed_if_overloaded(self) -> None:
        if self.process.has_long_queue:
            raise Overloaded("The server is overloaded. Try again.")

    def rest_after(self, cpu_seconds: float) -> float:
        must_yield = self._yields_to and time.monotonic() < self._yields_to.used_at + 1
        return min(REST_PER_CPU_SECOND * cpu_seconds, LONGEST_REST_SECONDS) if must_yield else 0


class Slot:
    """A request's place in an `Admission`, taken with `async with`. A slot that is not `refusable` never times out."""

    def __init__(self, admission: Admission, caller: Hashable, share: int, *, refusable: bool = True) -> None:
        self._admission, self._caller, self._share, self._refusable = admission, caller, share, refusable
        self._joined: list[_Limit] = []
        self._held: list[_Limit] = []
        self._cpu_seconds = 0.0

    async def __aenter__(self) -> "Slot":
        if self._refusable:
            self._admission.shed_if_overloaded()
        process, callers = self._admission.process, self._admission.callers
        own = callers[self._caller] = callers.get(self._caller) or _Limit.of(self._share)
        try:
            await self._acquire(own, "Too many of your requests are under way. Wait for their answers, and try again.")
            if own.has_long_queue and len(callers) > 1:
                await asyncio.sleep(PAUSE_SECONDS)
            await self._acquire(process, "The server is overloaded. Try again.")
        except BaseException:
            self.release()
            raise
        self._admission.used_at = time.monotonic()
        return self

    async def __aexit__(self, *_: object) -> None:
        if rest := self._admission.rest_after(self._cpu_seconds):
            asyncio.get_running_loop().call_later(rest, self.release)
        else:
            self.release()

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """Run blocking work in a thread, and count its CPU time towards this slot's rest."""

        def timed() -> T:
            with self.counting_cpu():
                return work()

        return in_thread(timed)

    @contextmanager
    def counting_cpu(self) -> Iterator[None]:
        before, started = self._cpu_seconds, time.thread_time()
        try:
            yield
        finally:
            self._cpu_seconds = before + time.thread_time() - started

    def release(self) -> None:
        while self._held:
            self._held.pop().slots.release()
        if self._joined and self._joined[0].requests == 1:
            del self._admission.callers[self._caller]
        while self._joined:
            self._joined.pop().requests -= 1

    async def _acquire(self, limit: _Limit, if_late: str) -> None:
        limit.requests += 1
        self._joined.append(limit)
        if limit.slots.locked() and self._refusable:
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    await limit.slots.acquire()
            except TimeoutError:
                raise Busy(if_late) from None
        else:
            await limit.slots.acquire()
        self._held.append(limit)


async def in_slots(parts: Iterable[bytes], admission: Admission, caller: Hashable, share: int) -> AsyncIterator[bytes]:
    """Yield a download's parts. A slot is held while each part is made, but not while the client reads it."""
    remaining = iter(parts)
    while True:
        async with Slot(admission, caller, share, refusable=False) as slot:
            part = await slot.run(lambda: next(remaining, None))
        if part is None:
            return
        yield part


def download_parts(parts: Iterable[bytes], address: str) -> AsyncIterator[bytes]:
    """Yield a download's parts as costly work. They have a share of their own, so the address's other work goes on."""
    return in_slots(parts, COSTLY, ("downloads", address), 1)


class Backlog:
    """Refuses new bets while too many rounds are waiting for a worker.

    It counts those rounds again once a twentieth of the limit has been bet, and for every batch while it is full.
    """

    def __init__(self) -> None:
        self._is_full, self._bets_since = False, 0
        self._due_rounds = DueRounds()

    def refusal(self, bets: int, now: datetime) -> Busy | None:
        self._bets_since += bets
        if self._is_full or 20 * self._bets_since >= settings.MOST_BACKLOG:
            self._is_full = self._due_rounds.count(now, most=settings.MOST_BACKLOG) == settings.MOST_BACKLOG
            self._bets_since = 0
        return Busy("Too many rounds are waiting for the workers. Try again.") if self._is_full else None


# These are separate, so that probes are answered and staff can still work while the API is overloaded.
PROBES = Admission(4)
PAGES = Admission(settings.WEB_THREADS // 8)
API = Admission(settings.WEB_THREADS - PAGES.process.size)
COSTLY = Admission(4, yields_to=API)
