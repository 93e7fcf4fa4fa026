"""Fixtures. Django is not set up when this is imported, so they import what they need when they run."""

from contextlib import nullcontext

import pytest
from django.utils import timezone

from tests.support.folders import reachable_folder
from tests.support.processes import Processes


@pytest.fixture
def anyone(casino):
    from tests.support.api import Caller

    return Caller()


@pytest.fixture
def player(casino):
    from tests.support.api import new_player

    return new_player()


@pytest.fixture
def operator(casino):
    from tests.support.api import new_operator

    return new_operator()


@pytest.fixture
def folder():
    with reachable_folder() as made:
        yield made


@pytest.fixture
def processes(tmp_path, folder):
    """It asks for `folder` so as to end before that is removed."""
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture
def room_for_races(casino, settings, monkeypatch):
    """As if each request had a process of its own, so that they meet only in the database."""
    from casino.api import base, betting
    from casino.core.database import close_pool

    for module in (base, betting):
        monkeypatch.setattr(module, "turn_of", nullcontext)
    monkeypatch.setattr(betting._batches, "ask", lambda request: betting._take_bets([request], timezone.now())[0])
    close_pool()
    monkeypatch.setitem(settings.DATABASES["default"]["OPTIONS"], "pool", {"min_size": 12, "timeout": 30})
    yield
    close_pool()
