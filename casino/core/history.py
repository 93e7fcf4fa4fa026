"""Append-only tables: rows can be added, and never changed or removed."""

from django.db import migrations, models

# A partition does not inherit a statement trigger, so without its own it could be changed directly.
_GUARD_TABLE_AND_PARTITIONS = """
    DO $$ DECLARE guarded regclass; BEGIN
        FOR guarded IN SELECT '{table}'::regclass UNION SELECT relid FROM pg_partition_tree('{table}') LOOP
            EXECUTE 'CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ' || guarded
                || ' FOR EACH STATEMENT EXECUTE FUNCTION refuse_change_to_history()';
        END LOOP;
    END $$
"""


class History(models.Model):
    """Marks a table as history: the application's role is granted only SELECT and INSERT on it.

    The table's migration must also call `append_only`, which binds the table's owner too.
    """

    class Meta:
        abstract = True


def append_only(table: str) -> migrations.RunSQL:
    """Return an operation that makes a table, and any partitions that it has, refuse UPDATE, DELETE and TRUNCATE."""
    return migrations.RunSQL([_GUARD_TABLE_AND_PARTITIONS.format(table=table)], f"DROP TRIGGER append_only ON {table}")
