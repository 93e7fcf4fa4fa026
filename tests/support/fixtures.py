"""Fixtures. Django is not set up when this is imported, so they import what they need when they run."""

from functools import partial

import pytest

from casino.core import clock
from tests.support.folders import reachable_folder
from tests.support.migrated_folders import copy_template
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
def migrated_folder(folder):
    """A data folder whose database has been migrated, for a test that is not about a folder's first start."""
    copy_template(folder)
    return folder


@pytest.fixture
def processes(tmp_path, folder):
    """The test's processes. This depends on `folder`, so that they end before that folder is removed."""
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture(scope="module")
def _module_server(_migrated, tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("server")) as started:
        yield started.web()
        assert "Traceback" not in started.last.output


@pytest.fixture
def server(casino, _module_server):
    """The address of a real web process, which a module's tests share."""
    return _module_server


@pytest.fixture
def room_for_races(casino, settings, monkeypatch):
    """As if each request had a process of its own, so that they meet only in the database."""
    from casino.api import authentication
    from casino.api.realtime import acting, betting, retries
    from casino.core.database import close_pool
    from casino.core.threads import in_thread

    async def alone(batches, bet):
        return (await in_thread(batches._work, [bet], clock.now()))[0]

    for each in (authentication.PlayerAuthentication, authentication.OperatorAuthentication):
        monkeypatch.setattr(each, "share", 100)
    for batches in (betting._acceptances, betting._debits, acting._moves):
        monkeypatch.setattr(batches, "ask", partial(alone, batches))
    monkeypatch.setattr(retries, "LOCK_TIMEOUT_SECONDS", 30)
    close_pool()
    monkeypatch.setitem(settings.DATABASES["default"]["OPTIONS"], "pool", {"min_size": 12, "timeout": 30})
    yield
    close_pool()
