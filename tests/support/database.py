"""Acting on the tests' database as its superuser, and putting it back as `casino setup` left it."""

import psycopg
from django.apps import apps

# Putting these two tables back would look like a restore, and retire the seeds.
NEVER_RESET = ("seeds_knowndatabase", "seeds_commitcounter")


def connect_as_superuser(postgres):
    """Connect with the triggers that guard history switched off. In a deadlock, the other side gives way."""
    options = "-c session_replication_role=replica -c deadlock_timeout=10s"
    return psycopg.connect(postgres.url(postgres.SUPERUSER), autocommit=True, options=options)


class Snapshot:
    """The rows that every table held when this was made.

    They are put back by a stored function, over a connection that stays open. PostgreSQL then plans the statements
    only once, and planning them takes far longer than running them.
    """

    def __init__(self, postgres):
        self._postgres, self._connection = postgres, connect_as_superuser(postgres)
        self._connection.execute(f"SET ROLE {postgres.OWNER}")  # so that `casino backup` can read these tables too
        self._connection.execute("CREATE SCHEMA set_up")
        tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True) if model._meta.managed}
        statements = []
        for table in sorted(tables.difference(NEVER_RESET)):
            statements.append(f"DELETE FROM {table};")
            if self._connection.execute(f"SELECT FROM {table} LIMIT 1").rowcount:
                self._connection.execute(f"CREATE TABLE set_up.{table} AS TABLE {table}")
                statements.append(f"INSERT INTO {table} TABLE set_up.{table};")
        body = "\n".join(statements)
        self._connection.execute(f"CREATE PROCEDURE set_up.put_back() LANGUAGE plpgsql AS $$ BEGIN {body} END $$")
        self._connection.execute("RESET ROLE")

    def put_back(self):
        try:
            self._connection.execute("CALL set_up.put_back()")
        except psycopg.OperationalError:
            if not self._connection.broken:
                raise
            self._connection = connect_as_superuser(self._postgres)  # an earlier test has restarted PostgreSQL
            self._connection.execute("CALL set_up.put_back()")

    def close(self):
        self._connection.close()
