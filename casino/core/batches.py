"""Doing together what many requests ask at once.

A round trip to PostgreSQL or Redis, and a commit, cost about the same for twenty requests as for one. So one batch runs
at a time, with all that was asked during the last. A request on an idle system is a batch of one, and waits for nobody.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import Context
from datetime import datetime
from typing import Generic, TypeVar

from casino.core import clock
from casino.core.refusals import Busy, Refusal
from casino.core.threads import in_thread

Q = TypeVar("Q")
A = TypeVar("A")

MOST_AT_ONCE = 100
TIMEOUT_SECONDS = 1.5  # of waiting behind one batch
LONGEST_GIVING_WAY_SECONDS, GIVING_WAY_POLL_SECONDS = 1, 0.02


class Batches(Generic[Q, A]):
    def __init__(
        self, work: Callable[[Sequence[Q], datetime], Sequence[A]], *, gives_way: Callable[[], bool] = lambda: False
    ) -> None:
        """`work` gives an answer for each question, in order. If it fails, it must be safe to do again.

        While `gives_way` says that there is more urgent work, each batch waits, for up to a second.
        """
        self._work, self._gives_way = work, gives_way
        self.unanswered = 0
        self._waiting: deque[tuple[Q, asyncio.Future[A]]] = deque()
        self._task: asyncio.Task[None] | None = None

    async def ask(self, question: Q) -> A:
        answer: asyncio.Future[A] = asyncio.Future()
        self._waiting.append((question, answer))
        self._task = self._task or asyncio.create_task(self._serve(), context=Context())
        self.unanswered += 1
        try:
            return await answer
        finally:
            self.unanswered -= 1

    async def _serve(self) -> None:
        while self._waiting:
            await self._give_way()
            await self._answer([self._waiting.popleft() for _ in range(min(len(self._waiting), MOST_AT_ONCE))])
        self._task = None

    async def _give_way(self) -> None:
        until = time.monotonic() + LONGEST_GIVING_WAY_SECONDS
        while self._gives_way() and time.monotonic() < until:
            await asyncio.sleep(GIVING_WAY_POLL_SECONDS)

    async def _answer(self, batch: Sequence[tuple[Q, asyncio.Future[A]]]) -> None:
        running = in_thread(self._work, [question for question, _ in batch], clock.now())
        while not (await asyncio.wait([running], timeout=TIMEOUT_SECONDS))[0]:
            _fail(self._waiting, Busy("The server is waiting for its database. Try again."))
            self._waiting.clear()
        if (error := running.exception()) is None:
            for (_, future), answer in zip(batch, running.result(), strict=True):
                if not future.cancelled():
                    future.set_result(answer)
        elif len(batch) == 1 or isinstance(error, Refusal):
            _fail(batch, error)
        else:  # one bad request must not fail the others
            for each in batch:
                await self._answer([each])


def _fail(batch: Sequence[tuple[Q, asyncio.Future[A]]], error: BaseException) -> None:
    for _, future in batch:
        if not future.cancelled():
            future.set_exception(error)
