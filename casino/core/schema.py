"""The database's schema and the application role's rights on it."""

from typing import Any

import psycopg
from django.apps import apps
from django.db import connections, transaction
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

from casino.core.history import History
from casino.core.usage import UsageError


def require_connection(alias: str = "default") -> None:
    """Connects outside the pool, which would turn the server's reason into a timeout."""
    database: Any = connections[alias]
    psycopg.connect(**database.get_connection_params()).close()


def require_current() -> None:
    require_connection()
    if not is_current("default"):
        raise UsageError("The database is not set up for this version. Run `casino setup` first.")


def is_current(alias: str) -> bool:
    executor = MigrationExecutor(connections[alias])
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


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
