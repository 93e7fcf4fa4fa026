"""Throwaway PostgreSQL and Valkey for the whole run. Tests act as the application's role, as production does."""

import io
import os
import secrets
import sys
from contextlib import ExitStack, closing
from unittest.mock import patch

import django
import pytest
from django.conf import settings as django_settings
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from benchmarks.harness.game_packages import ORIGINALS, import_paths
from casino.core.logs import Plain
from casino.runtime.embedded import shared
from casino.runtime.scheduling import calculate_in_one_thread, collect_garbage_less_often
from casino.runtime.servers import Postgres, Valkey
from tests.support import quick_passwords  # noqa: F401
from tests.support.asgi import AsgiHandler
from tests.support.database import Snapshot, connect_as_superuser
from tests.support.folders import reachable_folder
from tests.support.migrated_folders import copy_template

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

pytest_plugins = ["tests.support.fixtures"]

ENGINES_TESTS = ("tests/games/engines", "examples/originals/tests")  # which need no server
LONGEST_TESTS = tuple(
    f"tests/system/test_{name}.py" for name in ("failover", "chaos", "packaging", "schema", "upgrade")
)

_SERVERS = pytest.StashKey()


def pytest_configure(config):
    if django_settings.configured:
        raise pytest.UsageError("Unset DJANGO_SETTINGS_MODULE, or the tests would use your database and not their own.")
    if config.getoption("numprocesses", None) and not hasattr(config, "workerinput"):
        return  # this process only hands out tests, to others that each have servers of their own
    calculate_in_one_thread()
    collect_garbage_less_often()
    stack = ExitStack()
    config.add_cleanup(stack.close)
    data = stack.enter_context(reachable_folder())
    paths = import_paths(ORIGINALS, data / "site")  # the example games, here and in every process that a test starts
    sys.path += paths
    os.environ["PYTHONPATH"] = os.pathsep.join(paths)
    only_engines = all(any(folder in argument for folder in ENGINES_TESTS) for argument in config.args)
    servers = config.stash[_SERVERS] = () if only_engines else (Postgres(data), Valkey(data))
    if servers:
        copy_template(data)
    stack.enter_context(shared(data, servers))
    for name in [name for name in os.environ if name.startswith("CASINO_")]:
        if name not in ("CASINO_CACHE", "CASINO_CONDA_CHANNEL"):
            del os.environ[name]
    for server in servers:
        os.environ.update(server.environment())
    os.environ.update(
        DJANGO_SETTINGS_MODULE="casino.settings",
        CASINO_DATA=str(data),
        CASINO_SECRET_KEY=secrets.token_hex(32),
        CASINO_SEED_KEYS=secrets.token_hex(32),
        CASINO_SIGNING_KEY=secrets.token_hex(32),
        CASINO_ANCHOR_FOLDER=str(data),
        XDG_STATE_HOME=str(data / "state"),  # for the anchor folders of the other data folders that tests make
        CASINO_CORS_ORIGINS="https://play.example",
        CASINO_HASH_CHAIN_SPINS="2500",  # or every table that a test opens would take a second of a core
        CASINO_LOG_LEVEL="warning",
        CASINO_RATE_LIMITS="off",
        CASINO_SIMULATED_ROUNDS="1000",  # or every audit worker that a test starts would fill a core
    )
    django.setup()
    stack.enter_context(patch("django.test.client.ClientHandler", AsgiHandler))


def pytest_collection_modifyitems(items):
    """Start the longest tests first, or one of them would run alone at the end while the other cores were idle."""
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST_TESTS))


def pytest_collection_finish():
    collect_garbage_less_often()  # again, to exempt the test modules


@pytest.fixture
def caplog(caplog):
    """pytest's own fixture, but with the text that the server's log would have."""
    caplog.handler.setFormatter(Plain())
    return caplog


@pytest.fixture(scope="session")
def postgres(pytestconfig):
    return pytestconfig.stash[_SERVERS][0]


@pytest.fixture(scope="session")
def valkey(pytestconfig):
    return pytestconfig.stash[_SERVERS][1]


@pytest.fixture(scope="session")
def _migrated(django_db_blocker):
    from django.core.management import call_command

    from casino.core.database import close_pool

    with django_db_blocker.unblock():
        call_command("setup", stdout=io.StringIO())
        yield
        close_pool()


@pytest.fixture(scope="session")
def superuser(postgres, _migrated):
    """A function that runs SQL with every right, and with the triggers that guard history switched off."""

    def execute(sql, *parameters):
        with connect_as_superuser(postgres) as connection:
            cursor = connection.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else cursor.rowcount

    return execute


@pytest.fixture(scope="session")
def _snapshot(postgres, _migrated):
    with closing(Snapshot(postgres)) as snapshot:
        yield snapshot


@pytest.fixture
def casino(_snapshot, request):
    """A casino that has just been set up: the shipped games, and nothing else."""
    import casino.asgi  # noqa: F401  # now, or a test's first request would import the views with its patches in place
    from casino.api.realtime import jackpot_cache, table_cache
    from casino.core import redis
    from casino.core.database import close_pool
    from games.books import store
    from games.rounds import table_scheduler
    from games.rules.queries import by_hash
    from games.tables import pots
    from tests.support.workers import forget_outages_and_rests
    from verification.checkpoints import anchor

    _snapshot.put_back()
    redis.client().flushall()
    forget_outages_and_rests()
    by_hash.cache_clear()
    table_scheduler._dealt_at.clear()
    pots.by_hash.cache_clear()
    store.cache.clear()
    anchor._file().unlink(missing_ok=True)
    for cache in (*table_cache._caches.values(), *jackpot_cache._caches.values()):
        cache._read = None
    yield
    if request.node.get_closest_marker("slow"):  # it may have restarted PostgreSQL, leaving dead connections pooled
        close_pool()
