"""The checks of `casino check --deploy`, which report what is unsafe in PostgreSQL, Redis or the anchor folder."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psycopg
from django.conf import settings
from django.core import checks
from redis import RedisError, ResponseError

from casino.core import redis, schema
from casino.core.database import query
from casino.core.replication import Replication

MOST_CLOCK_SKEW_SECONDS = 1
OLDEST_REDIS = 6

Messages = Iterator[checks.CheckMessage]

_DURABILITY = """
    SELECT name FROM pg_settings WHERE setting = 'off' AND name IN ('fsync', 'full_page_writes', 'synchronous_commit')
"""
_FACTS = """
    SELECT current_setting('server_encoding'), current_setting('transaction_read_only')::bool,
        (SELECT rolsuper FROM pg_roles WHERE rolname = current_user),
        has_table_privilege(to_regclass('core_stafflogentry'), 'UPDATE')
"""


def durability_problems() -> list[str]:
    return [_not_durable(name) for (name,) in query(_DURABILITY)]


def check_postgresql(**_options: Any) -> list[checks.CheckMessage]:
    try:
        with closing(schema.connect()) as server:
            return list(_of_postgresql(server))
    except psycopg.Error as error:
        reason = str(error).strip().partition("\n")[0]
        return [checks.Warning(f"PostgreSQL could not be checked: {reason}", "Check DATABASE_URL.", id="casino.W001")]


def check_redis(**_options: Any) -> list[checks.CheckMessage]:
    found: list[checks.CheckMessage] = []
    if problem := redis.problem():
        hint = (
            "Bets are still taken and played, more slowly. Use one writable Redis, with memory to spare, "
            "and a user that may run scripts and use the channels casino:*."
        )
        found.append(checks.Warning(problem, hint, id="casino.W006"))
    with suppress(RedisError):
        found += _of_redis()
    return found


def check_anchor_folder(**_options: Any) -> list[checks.CheckMessage]:
    try:
        (folder := Path(settings.ANCHOR_FOLDER)).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        problem = f"CASINO_ANCHOR_FOLDER is not a folder that this user can write to: {error}"
        return [checks.Warning(problem, "Without it, a restore may go unnoticed.", id="casino.W010")]
    return []


def _of_postgresql(server: psycopg.Connection[Any]) -> Messages:
    if (version := schema.major_version(server)) < schema.OLDEST_POSTGRESQL:
        hint = f"Upgrade to {schema.OLDEST_POSTGRESQL} or later."
        yield checks.Error(f"PostgreSQL {version} lacks unique constraints that we rely on.", hint, id="casino.E001")
    [(encoding, is_read_only, is_superuser, can_rewrite)] = server.execute(_FACTS)
    if encoding != "UTF8":
        problem = f"The database is in {encoding}, which cannot hold every name."
        yield checks.Error(problem, "Create it in UTF8.", id="casino.E002")
    if is_read_only:
        yield checks.Error("The database is read-only.", "Point DATABASE_URL at the primary.", id="casino.E003")
    for (name,) in server.execute(_DURABILITY):
        yield checks.Error(_not_durable(name), "Turn it on.", id="casino.E004")
    if can_rewrite is None:
        yield checks.Warning("The database is not set up.", "Run `casino setup`.", id="casino.W001")
    elif is_superuser or can_rewrite:
        power = "is a superuser" if is_superuser else "owns its tables"
        problem = f"The application's database role {power}, so it could switch off the triggers that guard history."
        hint = "Run `casino setup` with DATABASE_OWNER_URL naming another role than DATABASE_URL."
        yield checks.Warning(problem, hint, id="casino.W001")
    yield from _of_replication(Replication.read(server.execute))
    for name in schema.TIMEOUTS:
        if server.execute("SELECT current_setting(%s)", [name]).fetchone() == ("0",):
            problem = f"The application's role has no {name}, so a frozen process could hold up play."
            yield checks.Warning(problem, "Run `casino setup`.", id="casino.W003")
    clock = "SELECT extract(epoch FROM clock_timestamp())"
    yield from _of_clock("PostgreSQL", lambda: float(server.execute(clock).fetchall()[0][0]))


def _of_replication(replication: Replication) -> Messages:
    if problem := replication.commit_problem():
        hint = "Start the standby, and see that its cluster_name is in synchronous_standby_names."
        yield checks.Error(problem, hint, id="casino.E005")
    if replication.has_asynchronous_standby:
        problem = "Commits do not wait for the standby, so a failover could lose bets that were acknowledged."
        yield checks.Warning(problem, "Set synchronous_standby_names.", id="casino.W002")


def _of_redis() -> Messages:
    client: Any = redis.client()
    with suppress(ResponseError):  # A hosted Redis may withhold INFO.
        facts = client.info()
        if int(str(facts["redis_version"]).partition(".")[0]) < OLDEST_REDIS:
            problem = f"Redis {facts['redis_version']} is too old for Celery's client."
            yield checks.Warning(problem, f"Upgrade to {OLDEST_REDIS} or later.", id="casino.W007")
        if facts.get("maxmemory") and (policy := facts["maxmemory_policy"]) != "noeviction":
            problem = f"Redis evicts keys ({policy}), so under pressure it would forget rate limits without a word."
            yield checks.Warning(problem, "Set maxmemory-policy to noeviction.", id="casino.W005")
    if settings.REDIS.sentinels and (reason := _why_redis_cannot_fail_over(client)):
        yield checks.Warning(f"Redis could not fail over now. {reason}", "Start what is missing.", id="casino.W009")
    yield from _of_clock("Redis", lambda: float("{}.{:06}".format(*client.time())))


def _why_redis_cannot_fail_over(client: Any) -> str | None:
    sentinel = client.connection_pool.sentinel_manager.sentinels[0]  # The one that answered last is kept first.
    try:
        sentinel.execute_command("SENTINEL", "CKQUORUM", settings.REDIS.leader_name)
    except ResponseError:
        return "Too few Sentinels are up to elect a leader."
    return None if client.info("replication")["connected_slaves"] else "It has no replica."


def _of_clock(server: str, read: Callable[[], float]) -> Messages:
    before, theirs, after = time.time(), read(), time.time()
    if (skew := max(before - theirs, theirs - after)) > MOST_CLOCK_SKEW_SECONDS:
        problem = f"This host's clock and {server}'s are {skew:,.0f} s apart."
        yield checks.Warning(problem, "Run NTP on every host, and this check on each.", id="casino.W004")


def _not_durable(setting: str) -> str:
    return f"PostgreSQL has {setting} off, so a crash could lose bets that were acknowledged."
