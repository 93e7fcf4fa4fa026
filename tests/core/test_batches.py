import threading
from functools import partial
from unittest.mock import Mock

import pytest

from casino.core import batches
from casino.core.batches import Batches
from casino.core.refusals import Busy
from tests.support.play import at_once
from tests.support.processes import eventually

pytestmark = pytest.mark.usefixtures("casino")


class Reciprocals:
    """Its first batch is held, so that the next gathers."""

    def __init__(self):
        self.seen, self.go, self.batches = [], threading.Event(), Batches(self.work)
        threading.Thread(target=self.batches.ask, args=[1]).start()
        eventually(lambda: self.seen)

    def work(self, numbers, now):
        self.seen.append(sorted(numbers))
        self.go.wait()
        return [1 / number for number in numbers]

    def ask_together(self, *numbers):
        def release():
            eventually(lambda: self.batches._asked.qsize() == len(numbers))
            self.go.set()

        return at_once(*(partial(self.batches.ask, number) for number in numbers), release)[:-1]


def test_what_is_asked_meanwhile_is_done_together():
    reciprocals = Reciprocals()
    assert (reciprocals.ask_together(2, 4, 8), reciprocals.seen) == ([0.5, 0.25, 0.125], [[1], [2, 4, 8]])


def test_one_that_fails_does_not_fail_the_rest():
    half, failure, quarter = Reciprocals().ask_together(2, 0, 4)
    assert (half, type(failure), quarter) == (0.5, ZeroDivisionError, 0.25)


def test_a_refusal_of_the_whole_batch_is_not_tried_again_for_each():
    reciprocals = Reciprocals()
    reciprocals.batches._work = work = Mock(side_effect=Busy("The pool is full."))
    assert ({type(each) for each in reciprocals.ask_together(2, 4)}, work.call_count) == (
        {Busy},
        1,
    )


def test_one_that_is_refused_for_waiting_is_never_done(monkeypatch):
    reciprocals = Reciprocals()
    monkeypatch.setattr(batches, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(Busy):
        reciprocals.batches.ask(2)
    monkeypatch.undo()
    reciprocals.go.set()
    assert (reciprocals.batches.ask(4), reciprocals.seen) == (0.25, [[1], [4]])
