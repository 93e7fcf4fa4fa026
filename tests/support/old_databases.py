"""Scratch databases that have been migrated only part of the way, for testing the migrations that follow."""

from contextlib import contextmanager

import psycopg
from django.db import connections
from django.db.migrations.executor import MigrationExecutor


@contextmanager
def database_at(migrations, postgres):
    """Yield a connection to a new database with these migrations applied, and a function that applies later ones."""
    with postgres.as_superuser() as server:
        server.execute(f"CREATE DATABASE old OWNER {postgres.OWNER}")
        original, scratch = connections["owner"], connections["owner"].copy()
        scratch.settings_dict["NAME"], connections["owner"] = "old", scratch
        try:
            MigrationExecutor(scratch).migrate(migrations)
            with psycopg.connect(postgres.url(postgres.OWNER, "old"), autocommit=True) as database:
                yield database, lambda later: MigrationExecutor(scratch).migrate(later)
        finally:
            scratch.close()
            connections["owner"] = original
            server.execute("DROP DATABASE old WITH (FORCE)")
