"""Doing together what many requests ask at once.

A round trip to PostgreSQL or Redis, and a commit, cost about the same for twenty requests as for one. So one thread
makes them, each time for all that have been asked for since the last. A request on an idle system waits for nobody.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import datetime
from queue import SimpleQueue
from typing import Generic, TypeVar

from django.utils import timezone

from casino.core.database import release_connection
from casino.core.failures import refusal_for
from casino.core.refusals import Busy

Q = TypeVar("Q")
A = TypeVar("A")

MOST_AT_ONCE = 100
TIMEOUT_SECONDS = 1.5  # to get into a batch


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
            return answer.result(TIMEOUT_SECONDS)
        except TimeoutError:
            if answer.cancel():
                raise Busy("The server is waiting for its database. Try again.") from None
            return answer.result()

    def _serve(self) -> None:
        while True:
            asked = [self._asked.get()]
            asked += [self._asked.get() for _ in range(min(self._asked.qsize(), MOST_AT_ONCE - 1))]
            wanted = [each for each in asked if each[1].set_running_or_notify_cancel()]
            try:
                self._answer(wanted)
            except Exception as error:  # whatever it is, this thread must live, and nobody wait for ever
                for future in (future for _, future in wanted if not future.done()):
                    future.set_exception(error)

    def _answer(self, asked: Sequence[tuple[Q, Future[A]]]) -> None:
        try:
            answers = self._work([question for question, _ in asked], timezone.now()) if asked else ()
        except Exception as error:
            if refusal := refusal_for(error):
                raise refusal from None
            if len(asked) == 1:
                asked[0][1].set_exception(error)
            else:  # one bad request must not fail the others
                for each in asked:
                    self._answer([each])
        else:
            for (_, future), answer in zip(asked, answers, strict=True):
                future.set_result(answer)
        finally:
            release_connection()
