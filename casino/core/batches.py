"""Doing together what many requests ask at once.

A trip to PostgreSQL or Redis, and a commit, cost about the same for twenty requests as for one. So one thread makes
them, each time for all that have been asked for since the last. A request on an idle system waits for nobody.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import datetime
from queue import SimpleQueue
from typing import Generic, TypeVar

from django.utils import timezone

from casino.core.database import refusal_for, release_connection
from casino.core.refusals import Busy, Unavailable

Q = TypeVar("Q")
A = TypeVar("A")

MOST_AT_ONCE = 100
PATIENCE_SECONDS = 1.5  # to get into a batch


class Batches(Generic[Q, A]):
    def __init__(self, work: Callable[[Sequence[Q], datetime], Sequence[A]]) -> None:
        """`work` gives an answer for each question, in order. If it fails, it must be safe to do again."""
        self._work = work
        self._asked: SimpleQueue[tuple[Q, Future[A]]] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name=work.__name__, daemon=True)
        self._starting = threading.Lock()

    def ask(self, question: Q) -> A:
        if not self._thread.ident:
            with self._starting:
                if not self._thread.ident:
                    self._thread.start()
        answer: Future[A] = Future()
        self._asked.put((question, answer))
        try:
            return answer.result(PATIENCE_SECONDS)
        except TimeoutError:
            if answer.cancel():
                raise Busy("The server is waiting for its database. Try again.") from None
            return answer.result()

    def _serve(self) -> None:
        while True:
            asked = [self._asked.get()]
            asked += [self._asked.get() for _ in range(min(self._asked.qsize(), MOST_AT_ONCE - 1))]
            if wanted := [each for each in asked if each[1].set_running_or_notify_cancel()]:
                self._answer(wanted)

    def _answer(self, asked: Sequence[tuple[Q, Future[A]]]) -> None:
        try:
            try:
                answers = self._work([question for question, _ in asked], timezone.now())
            finally:
                release_connection()
        except Exception as error:
            refusal = refusal_for(error)
            for each in asked:
                if len(asked) == 1 or isinstance(refusal, Unavailable):
                    each[1].set_exception(refusal or error)
                else:  # one bad request must not fail the others
                    self._answer([each])
        else:
            for (_, future), answer in zip(asked, answers, strict=True):
                future.set_result(answer)
