"""Removing a unique constraint for the length of a test."""

from contextlib import contextmanager

_INDEXES = "SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public' AND indexname ~ %s"


@contextmanager
def without_unique(superuser, table, constraint):
    """Drop a constraint's index from a table or its partitions. Afterwards, empty the table and put them back."""
    indexes = superuser(_INDEXES, f"^({table}_.*_)?{constraint}$")
    assert indexes
    superuser(f"DROP INDEX {', '.join(name for name, _ in indexes)}")
    try:
        yield
    finally:
        superuser("; ".join([f"DELETE FROM {table}", *(definition for _, definition in indexes)]))
