"""Doing together what many requests ask at once.

A round trip to PostgreSQL or Redis, and a commit, cost about the same for twenty requests as for one. So one batch runs
at a time, with all that was asked during the last. A request on an idle system is a batch of one, and waits for nobody.
"""

import asyncio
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


class Batches(Generic[Q, A]):
    def __init__(self, work: Callable[[Sequence[Q], datetime], Sequence[A]]) -> None:
        """`work` gives an answer for each question, in order. If it fails, it must be safe to do again."""
        self._work = work
        self._waiting: deque[tuple[Q, asyncio.Future[A]]] = deque()
        self._task: asyncio.Task[None] | None = None

    async def ask(self, question: Q) -> A:
        answer: asyncio.Future[A] = asyncio.Future()
        self._waiting.append((question, answer))
        self._task = self._task or asyncio.create_task(self._serve(), context=Context())
        return await answer

    async def _serve(self) -> None:
        while self._waiting:
            await self._answer([self._waiting.popleft() for _ in range(min(len(self._waiting), MOST_AT_ONCE))])
        self._task = None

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
