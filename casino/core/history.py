"""Append-only tables: rows can be added, and never changed or removed."""

from django.db import migrations, models


class History(models.Model):
    """Marks a table as history: the application's role is granted only SELECT and INSERT on it.

    Its migration must also call `append_only`, which binds the table's owner too.
    """

    class Meta:
        abstract = True


def append_only(table: str) -> migrations.RunSQL:
    return migrations.RunSQL(
        f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
        "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change_to_history()",
        f"DROP TRIGGER append_only ON {table}",
    )
