"""Migration operations that move a long table into a new layout.

A rebuild is three migrations, so that it can be killed at any point and run again:

1. An atomic one renames the old table, creates the new one with nothing but its columns, and calls `create_partitions`.
2. One with `atomic = False` calls `copy_in_slices`.
3. An atomic one drops the old table, calls `add_constraints`, and creates the new table's triggers.

Indexes are quicker to build after the copy, and triggers must not fire for rows that are only being moved.
Released migrations call these functions, so what each does to a database must stay as it is.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.apps.registry import Apps
from django.db import IntegrityError, migrations, models, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.backends.utils import CursorWrapper
from psycopg import sql

from casino.core.terminal import progress_bar

CONSTRAINT_VIOLATED = "constraint_violated"
MONTHS_AHEAD = 1

_PLACE = "copied through "  # begins the comment that records a copy's place, to tell it from anyone else's comment
_FINISHED = "the end"
_MONTHS_TO_COME = f"""
    SELECT generate_series(this_month, this_month + interval '{MONTHS_AHEAD + 1} months', '1 month')
    FROM date_trunc('month', now() AT TIME ZONE 'UTC') AS this_month
"""
_REPORT_INCIDENT = "INSERT INTO core_incident (at, code, detail) VALUES (now(), %s, %s)"


@dataclass(frozen=True, slots=True)
class Slice:
    """The keys above `after`, up to and including `through`.

    The first slice has no `after`, and the last has no `through`. So the slices cover every possible key, including
    those that only some other table holds.
    """

    after: str | None
    through: str | None

    def condition(self, column: str) -> str:
        """Return an SQL condition that holds where the column is in this slice. A null is in the first slice."""
        at_most = "true" if self.through is None else f"{column} <= {sql.quote(self.through)}"
        if self.after is None:
            return f"({at_most} OR {column} IS NULL)"
        return f"({column} > {sql.quote(self.after)} AND {at_most})"


def create_partitions(table: str, *, old_table: str, old_key: str) -> migrations.RunPython:
    """Create a new table's partitions: one for each past month in the old table, those ahead, and the tail.

    `old_key` is an indexed column of time-ordered ids. See `casino.core.partitions` for the layout.
    """

    def create(_apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
        with editor.connection.cursor() as cursor:
            cursor.execute(_MONTHS_TO_COME)
            to_come = [month for (month,) in cursor.fetchall()]
            *months, tail_month = list(_months_with_rows(cursor, old_table, old_key, before=to_come[0])) + to_come
            names = [*(f"{table}_{month:%Y_%m}" for month in months), f"{table}_tail"]
            bounds = ["MINVALUE", *(f"first_id_at('{month}')" for month in (*months[1:], tail_month)), "MAXVALUE"]
            for name, start, end in zip(names, bounds, bounds[1:], strict=False):
                cursor.execute(f"CREATE TABLE {name} PARTITION OF {table} FOR VALUES FROM ({start}) TO ({end})")

    return migrations.RunPython(create)


def copy_in_slices(
    *, old_table: str, key: str, copy: str | Callable[[CursorWrapper, Slice], None], label: str, rows: int = 20_000
) -> migrations.RunPython:
    """Copy a table in order of an indexed key, with one transaction for about every `rows` rows, and show progress.

    `copy` is a function that copies one slice, or a statement in which {slice} stands for the condition on `key`.
    Each transaction leaves its last key in the old table's comment, which is where a second attempt carries on from.
    """

    def copy_all(_apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
        with editor.connection.cursor() as cursor, progress_bar(label) as show_progress:
            total, done = _count(cursor, old_table, "true"), 0
            if (first := _next_slice(cursor, old_table, key, rows)) and first.after:
                done = _count(cursor, old_table, Slice(None, first.after).condition(key))
            while slice_ := _next_slice(cursor, old_table, key, rows):
                with transaction.atomic(using=editor.connection.alias):
                    if isinstance(copy, str):
                        cursor.execute(copy.replace("{slice}", slice_.condition(key)))
                    else:
                        copy(cursor, slice_)
                    place = _PLACE + (slice_.through or _FINISHED)
                    cursor.execute(f"COMMENT ON TABLE {old_table} IS {sql.quote(place)}")
                before, done = done, min(done + rows, total)
                show_progress(done, total)
                if not sys.stderr.isatty() and total > rows and 10 * done // total > 10 * before // total:
                    print(f"{label}: {done:,} of {total:,}", flush=True)

    return migrations.RunPython(copy_all, atomic=False)


def add_constraints(app_label: str, model_name: str) -> migrations.RunPython:
    """Give a table that has been filled its model's primary key, NOT NULLs, `Meta.indexes` and `Meta.constraints`.

    On a partitioned table, each `UniqueConstraint` becomes an index PARTITION_NAME on each partition, because
    PostgreSQL cannot enforce it across them. The audit must check what these indexes cannot.

    Stored rows can violate a constraint only if someone has dropped it and altered history. Those rows are evidence, so
    they are kept as they are. The constraint is then enforced only as far as they allow, and an incident says so.
    """

    def add(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
        model = apps.get_model(app_label, model_name)
        with progress_bar(f"Indexing {model._meta.verbose_name_plural}"):
            _add_not_nulls(editor, model)
            _add_primary_key(editor, model)
            for index in model._meta.indexes:
                editor.add_index(model, index)
            for constraint in model._meta.constraints:
                statement: Any = constraint.create_sql(model, editor)
                if isinstance(constraint, models.UniqueConstraint):
                    _add_unique_indexes(editor, model._meta.db_table, constraint.name, statement.parts)
                elif not _try(editor, str(statement)):
                    editor.execute(f"{statement} NOT VALID", None)
                    _report(editor, model._meta.db_table, constraint.name)
            editor.execute(f"ANALYZE {model._meta.db_table}")

    return migrations.RunPython(add)


def _months_with_rows(cursor: CursorWrapper, table: str, key: str, *, before: datetime) -> Iterator[datetime]:
    """Yield the months in which the table has rows, with one look-up in the index for each."""
    month = datetime.fromisoformat("1969-12-01")
    while True:
        cursor.execute(
            f"SELECT month_of_id({key}) FROM {table} "
            f"WHERE {key} >= first_id_at(%s + interval '1 month') AND {key} < first_id_at(%s) ORDER BY {key} LIMIT 1",
            [month, before],
        )
        if not (row := cursor.fetchone()):
            return
        yield (month := row[0])


def _next_slice(cursor: CursorWrapper, table: str, key: str, rows: int) -> Slice | None:
    """Return the slice after the last one that was committed, or None if the copy is finished."""
    cursor.execute("SELECT obj_description(%s::regclass, 'pg_class')", [table])
    comment = cursor.fetchone()[0] or ""
    after = comment.removeprefix(_PLACE) if comment.startswith(_PLACE) else None
    if after == _FINISHED:
        return None
    remaining = Slice(after, None).condition(key)
    cursor.execute(f"SELECT {key} FROM {table} WHERE {remaining} ORDER BY {key} OFFSET {rows - 1} LIMIT 1")
    [through] = cursor.fetchone() or [None]
    return Slice(after, None if through is None else str(through))


def _count(cursor: CursorWrapper, table: str, condition: str) -> int:
    cursor.execute(f"SELECT count(*) FROM {table} WHERE {condition}")
    return int(cursor.fetchone()[0])


def _add_not_nulls(editor: BaseDatabaseSchemaEditor, model: type[models.Model]) -> None:
    table = model._meta.db_table
    columns = [field.column for field in model._meta.concrete_fields if not field.null]
    changes = {column: f'ALTER "{column}" SET NOT NULL' for column in columns}
    if _try(editor, f"ALTER TABLE {table} {', '.join(changes.values())}"):  # together, they read the table only once
        return
    for column, change in changes.items():
        if not _try(editor, f"ALTER TABLE {table} {change}"):
            _report(editor, table, f"{column} NOT NULL")


def _add_primary_key(editor: BaseDatabaseSchemaEditor, model: type[models.Model]) -> None:
    table, columns = model._meta.db_table, ", ".join(f'"{field.column}"' for field in model._meta.pk_fields)
    if not _try(editor, f"ALTER TABLE {table} ADD PRIMARY KEY ({columns})"):
        editor.execute(f"CREATE INDEX ON {table} ({columns})")
        _report(editor, table, "PRIMARY KEY")


def _add_unique_indexes(editor: BaseDatabaseSchemaEditor, table: str, name: str, parts: dict[str, object]) -> None:
    with editor.connection.cursor() as cursor:
        cursor.execute("SELECT relid::text FROM pg_partition_tree(%s) WHERE isleaf", [table])
        indexes = {partition: f"{partition}_{name}" for (partition,) in cursor.fetchall()} or {table: name}
    for target, index in indexes.items():
        definition = "({columns}){include}{nulls_distinct}{condition}".format_map(parts)
        if not _try(editor, f"CREATE UNIQUE INDEX {index} ON {target} {definition}"):
            editor.execute(f"CREATE INDEX {index} ON {target} {definition}", None)
            _report(editor, target, name)


def _try(editor: BaseDatabaseSchemaEditor, statement: str) -> bool:
    """Run a statement that adds a constraint. Return False, having changed nothing, if stored rows violate it."""
    try:
        with transaction.atomic(using=editor.connection.alias):
            editor.execute(statement, None)
    except IntegrityError:
        return False
    return True


def _report(editor: BaseDatabaseSchemaEditor, table: str, constraint: str) -> None:
    detail = (
        f"An upgrade found rows in {table} that violate the constraint {constraint}, so history had been altered. "
        "The rows have been kept, and the database does not fully enforce that constraint."
    )
    editor.execute(_REPORT_INCIDENT, [CONSTRAINT_VIOLATED, detail])
    print(f"Warning: {detail}", file=sys.stderr)
