import asyncio
import threading
from unittest.mock import Mock

import pytest

from casino.core import batches
from casino.core.batches import Batches
from casino.core.refusals import Busy


class Reciprocals:
    """Its first batch is held, so that the next gathers."""

    def __init__(self):
        self.seen, self.go, self.batches = [], threading.Event(), Batches(self.work)

    def work(self, numbers, now):
        self.seen.append(sorted(numbers))
        self.go.wait()
        return [1 / number for number in numbers]

    async def hold(self):
        self.first = asyncio.create_task(self.batches.ask(1))
        while not self.seen:
            await asyncio.sleep(0.001)

    async def ask_together(self, *numbers, work=None):
        await self.hold()
        self.batches._work = work or self.work
        answers = asyncio.gather(*map(self.batches.ask, numbers), return_exceptions=True)
        await asyncio.sleep(0)
        self.go.set()
        return await answers


def test_what_is_asked_meanwhile_is_done_together():
    reciprocals = Reciprocals()
    assert asyncio.run(reciprocals.ask_together(2, 4, 8)) == [0.5, 0.25, 0.125]
    assert reciprocals.seen == [[1], [2, 4, 8]]


def test_one_that_fails_does_not_fail_the_rest():
    half, failure, quarter = asyncio.run(Reciprocals().ask_together(2, 0, 4))
    assert (half, type(failure), quarter) == (0.5, ZeroDivisionError, 0.25)


def test_a_refusal_of_the_whole_batch_is_not_tried_again_for_each():
    work = Mock(side_effect=Busy("The pool is full."))
    answers = asyncio.run(Reciprocals().ask_together(2, 4, work=work))
    assert ({type(each) for each in answers}, work.call_count) == ({Busy}, 1)


def test_one_that_is_refused_for_waiting_is_never_done(monkeypatch):
    monkeypatch.setattr(batches, "TIMEOUT_SECONDS", 0.05)

    async def scenario():
        await (reciprocals := Reciprocals()).hold()
        with pytest.raises(Busy):
            await reciprocals.batches.ask(2)
        reciprocals.go.set()
        await reciprocals.first
        return await reciprocals.batches.ask(4), reciprocals.seen

    assert asyncio.run(scenario()) == (0.25, [[1], [4]])


def test_one_whose_client_has_gone_does_not_stop_the_rest():
    async def scenario():
        await (reciprocals := Reciprocals()).hold()
        reciprocals.first.cancel()
        reciprocals.go.set()
        return await reciprocals.batches.ask(4)

    assert asyncio.run(scenario()) == 0.25


@pytest.mark.parametrize(("longest_seconds", "is_urgent"), [(30, True), (30, False), (0, True)])
def test_a_batch_gives_way_to_urgent_work_but_not_for_ever(monkeypatch, longest_seconds, is_urgent):
    monkeypatch.setattr(batches, "LONGEST_GIVING_WAY_SECONDS", longest_seconds)
    urgent, must_wait = [True] * is_urgent, is_urgent and longest_seconds > 0

    async def is_held_up():
        answer = asyncio.create_task(Batches(lambda asked, now: asked, gives_way=lambda: bool(urgent)).ask("later"))
        _, pending = await asyncio.wait([answer], timeout=0.2 if must_wait else 10)
        urgent.clear()
        return bool(pending), await answer

    assert asyncio.run(is_held_up()) == (must_wait, "later")
