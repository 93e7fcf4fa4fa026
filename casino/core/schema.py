"""Checking the database's schema, and giving the application's role its rights and timeouts."""

import pkgutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
from django.apps import apps
from django.conf import settings
from django.db import connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from psycopg import sql
from psycopg.conninfo import make_conninfo
from psycopg.pq import TransactionStatus

from casino.core.database import close_pool, query, read_clock
from casino.core.history import History
from casino.core.usage import UsageError

# A frozen or vanished process must not keep rounds and wallets locked. These are the role's own defaults, since a
# connection pooler passes on neither startup options nor a session's settings.
TIMEOUTS = {"lock_timeout": "1500ms", "idle_in_transaction_session_timeout": "15s"}

OLDEST_POSTGRESQL = 15  # before it, Django silently leaves out two of our unique constraints

SETUP_APPLICATION_NAME = "casino setup"  # of the connection that holds, or waits for, the lock below

_SETUP_LOCK = 0x5E7_0B
# These remove old history, so a casino that keeps no archive does not let its application call them.
_ARCHIVING_FUNCTIONS = "watch_old_month, forget_old_keys, drop_old_month"
_END_IDLE_CONNECTIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE usename = session_user AND datname = current_database() AND (state = 'idle' OR pid = pg_backend_pid())
    ORDER BY pid = pg_backend_pid()
"""
_ROLES_DEFAULTS = """
    SELECT split_part(unnest(setconfig), '=', 1) FROM pg_db_role_setting
    JOIN pg_roles ON pg_roles.oid = setrole JOIN pg_database ON pg_database.oid = setdatabase
    WHERE rolname = session_user AND datname = current_database()
"""


def connect(alias: str = "default") -> psycopg.Connection[Any]:
    """Open a connection outside the pool, which would turn the server's reason for refusing into a timeout."""
    database: Any = connections[alias]
    return psycopg.connect(**database.get_connection_params())


def major_version(server: psycopg.Connection[Any]) -> int:
    return server.info.server_version // 10_000


def require_connection(alias: str = "default") -> None:
    with closing(connect(alias)) as server:
        if (version := major_version(server)) < OLDEST_POSTGRESQL:
            raise UsageError(f"This is PostgreSQL {version}, and {OLDEST_POSTGRESQL} or later is needed.")
        if (encoding := server.info.parameter_status("server_encoding")) != "UTF8":
            raise UsageError(f"The database is in {encoding}, which cannot hold every name. Create it in UTF8.")


def role_of(alias: str) -> str:
    """Return the role that libpq would sign in as. A database URL need not name one."""
    given = connections[alias].settings_dict
    if given["USER"]:
        return str(given["USER"])
    address = {"host": given["HOST"], "port": given["PORT"], "service": given["OPTIONS"].get("service")}
    attempt = psycopg.pq.PGconn.connect_start(make_conninfo(**address).encode())
    role = attempt.user.decode()
    attempt.finish()
    return role


@contextmanager
def changing(owner_alias: str) -> Iterator[None]:
    """Make any second `casino setup` wait, and let migrations wait for their locks without a timeout.

    Every setting lasts for one transaction, so a pooler hands none of them on to another client.
    """

    def without_lock_timeout(execute: Callable[..., Any], *call: Any) -> Any:
        if owner.in_atomic_block and owner.connection.info.transaction_status != TransactionStatus.INERROR:
            owner.connection.execute("SET LOCAL lock_timeout = 0")
        return execute(*call)

    owner = connections[owner_alias]
    with connect(owner_alias) as guard, owner.execute_wrapper(without_lock_timeout):
        guard.execute("SELECT set_config('application_name', %s, true)", [SETUP_APPLICATION_NAME])
        guard.execute("SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
        guard.execute(f"SELECT pg_advisory_xact_lock({_SETUP_LOCK})")
        yield


def require_current() -> None:
    """Refuse to start on a database that is not set up for this version, and set this process's clock by it."""
    require_connection()
    read_clock()
    if not is_current("default") or _missing_timeouts():
        raise UsageError("The database is not set up for this version. Run `casino setup` first.")


def is_current(alias: str) -> bool:
    """Return whether every migration has been applied. Every command asks, so this imports no migration."""
    return set(_migrations_on_disk()) <= MigrationRecorder(connections[alias]).applied_migrations().keys()


def _migrations_on_disk() -> Iterator[tuple[str, str]]:
    """Yield the app and name of each migration that Django's loader would find."""
    for app in apps.get_app_configs():
        for module in pkgutil.iter_modules([f"{app.path}/migrations"]):
            if not module.ispkg and module.name[0] not in "_~":
                yield app.label, module.name


def set_role_defaults() -> None:
    """Give the application's role, in this database, its timeouts and commits that wait for the disk.

    A timeout that has been given another value keeps it, and so does any level of `synchronous_commit` but `off`.
    """
    defaults = {name: TIMEOUTS[name] for name in _missing_timeouts()}
    if query("SELECT current_setting('synchronous_commit')") == [("off",)]:
        defaults["synchronous_commit"] = "on"
    database = sql.Identifier(connection.settings_dict["NAME"])
    for name, value in defaults.items():
        with connection.cursor() as cursor:
            change = sql.SQL("ALTER ROLE SESSION_USER IN DATABASE {} SET {} = {}")
            cursor.execute(change.format(database, sql.Identifier(name), value))
    if defaults:
        _end_idle_connections()


def _end_idle_connections() -> None:
    """End the role's idle connections, since its defaults reach only new ones and a pooler would keep the old.

    The statement ends its own connection last, because a pooler would keep that one too. So it always fails.
    """
    close_pool()
    with closing(connect()) as server, suppress(psycopg.OperationalError):
        server.execute(_END_IDLE_CONNECTIONS)


def _missing_timeouts() -> set[str]:
    return TIMEOUTS.keys() - {name for (name,) in query(_ROLES_DEFAULTS)}


def grant_rights(*, owner_alias: str, role: str, password: str) -> None:
    """Give the application's role what it needs and no more, creating it if it is missing."""
    name = sql.Identifier(role)
    with transaction.atomic(using=owner_alias), connections[owner_alias].cursor() as cursor:
        cursor.execute("SELECT current_schema(), EXISTS (SELECT FROM pg_roles WHERE rolname = %s)", [role])
        schema, role_exists = cursor.fetchone()
        if not role_exists:
            cursor.execute(sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(name, password or None))
        cursor.execute(sql.SQL("GRANT USAGE ON SCHEMA {} TO {}").format(sql.Identifier(schema), name))
        cursor.execute(sql.SQL("GRANT USAGE ON ALL SEQUENCES IN SCHEMA {} TO {}").format(sql.Identifier(schema), name))
        cursor.execute(f"REVOKE ALL ON FUNCTION make_next_partition, {_ARCHIVING_FUNCTIONS} FROM PUBLIC")
        cursor.execute(sql.SQL("GRANT EXECUTE ON FUNCTION make_next_partition TO {}").format(name))
        for table, rights in _rights().items():
            target = sql.Identifier(table)
            cursor.execute(sql.SQL("REVOKE ALL ON {} FROM {}").format(target, name))
            cursor.execute(sql.SQL("GRANT {} ON {} TO {}").format(sql.SQL(rights), target, name))


def allow_archiving() -> None:
    """Let the application's role remove old months, if an archive is set and this process can act as the owner."""
    if settings.ARCHIVE_URL and "owner" in settings.DATABASES:
        grant = sql.SQL(f"GRANT EXECUTE ON FUNCTION {_ARCHIVING_FUNCTIONS} TO {{}}")
        with connect("owner") as owner:
            owner.execute("SELECT pg_advisory_xact_lock(hashtextextended('allowing archiving', 0))")
            owner.execute(grant.format(sql.Identifier(role_of("default"))))


def _rights() -> dict[str, str]:
    rights = {"django_migrations": "SELECT"}
    for model in apps.get_models(include_auto_created=True):
        changes = "" if issubclass(model, History) else ", UPDATE, DELETE"
        is_view = not model._meta.managed
        rights[model._meta.db_table] = "SELECT" if is_view else "SELECT, INSERT" + changes
    return rights
