"""The database's schema and the application role's rights and timeouts."""

from typing import Any

import psycopg
from django.apps import apps
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

from casino.core.history import History
from casino.core.sql import run
from casino.core.usage import UsageError

# A frozen or vanished process must not keep rounds and wallets locked. These are the role's own defaults, since a
# connection pooler passes on neither startup options nor a session's settings.
TIMEOUTS = {"lock_timeout": "1500ms", "idle_in_transaction_session_timeout": "15s"}

_ROLES_DEFAULTS = """
    SELECT split_part(unnest(setconfig), '=', 1) FROM pg_db_role_setting
    JOIN pg_roles ON pg_roles.oid = setrole JOIN pg_database ON pg_database.oid = setdatabase
    WHERE rolname = session_user AND datname = current_database()
"""


def require_connection(alias: str = "default") -> None:
    """Connects outside the pool, which would turn the server's reason into a timeout."""
    database: Any = connections[alias]
    psycopg.connect(**database.get_connection_params()).close()


def require_current() -> None:
    require_connection()
    if not is_current("default") or _missing_timeouts():
        raise UsageError("The database is not set up for this version. Run `casino setup` first.")


def is_current(alias: str) -> bool:
    executor = MigrationExecutor(connections[alias])
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def set_timeouts() -> None:
    """For the application's role in this database. One that has been given another value keeps it."""
    database = sql.Identifier(connection.settings_dict["NAME"])
    for name in _missing_timeouts():
        with connection.cursor() as cursor:
            change = sql.SQL("ALTER ROLE SESSION_USER IN DATABASE {} SET {} = {}")
            cursor.execute(change.format(database, sql.Identifier(name), TIMEOUTS[name]))


def _missing_timeouts() -> set[str]:
    return TIMEOUTS.keys() - {name for (name,) in run(_ROLES_DEFAULTS)}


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
        for table, rights in _rights().items():
            target = sql.Identifier(table)
            cursor.execute(sql.SQL("REVOKE ALL ON {} FROM {}").format(target, name))
            cursor.execute(sql.SQL("GRANT {} ON {} TO {}").format(sql.SQL(rights), target, name))


def _rights() -> dict[str, str]:
    rights = {"django_migrations": "SELECT"}
    for model in apps.get_models(include_auto_created=True):
        changes = "" if issubclass(model, History) else ", UPDATE, DELETE"
        rights[model._meta.db_table] = "SELECT, INSERT" + changes
    return rights
