"""Monthly partitions, and the migration operations that move a table into them. Both are tried on a scratch table."""

from datetime import UTC, datetime
from uuid import UUID

import psycopg
import pytest
from django.db import connections, migrations, models
from django.db.migrations.state import ModelState, ProjectState

from casino.core import clock, partitions, table_rebuilds
from casino.core.history import append_only
from casino.core.ids import first_id, new_id
from casino.core.models import Incident

NOTE = ModelState(
    "scratch",
    "Note",
    [("id", models.UUIDField(primary_key=True)), ("code", models.IntegerField())],
    {
        "db_table": "note",
        "constraints": [
            models.UniqueConstraint(name="code_unique", fields=["code"]),
            models.CheckConstraint(name="code_positive", condition=models.Q(code__gt=0)),
        ],
    },
)
COPY = "INSERT INTO note SELECT * FROM note_old WHERE {slice}"


def month(offset):
    now = clock.now()
    year, index = divmod(12 * now.year + now.month - 1 + offset, 12)
    return datetime(year, index + 1, 1, tzinfo=UTC)


def name(offset):
    return f"note_{month(offset):%Y_%m}"


def migrate(*operations, atomic=True):
    migration = type("Migration", (migrations.Migration,), {"operations": operations, "atomic": atomic})
    with connections["owner"].schema_editor(atomic=atomic) as editor:
        migration("rebuild", "scratch").apply(ProjectState({("scratch", "note"): NOTE.clone()}), editor)


def copying(copy=COPY):
    return table_rebuilds.copy_in_slices(old_table="note_old", key="id", copy=copy, label="Notes", rows=2)


@pytest.fixture
def owner(casino, postgres):
    with psycopg.connect(postgres.url(postgres.OWNER), autocommit=True) as connection:
        connection.execute("CREATE TABLE note_old (id uuid, code int)")
        connection.execute("CREATE TABLE note (id uuid, code int) PARTITION BY RANGE (id)")
        yield connection
        connection.execute("DROP TABLE note, note_old")
    connections["owner"].close()


def fill(owner, rows, table="note"):
    for row in rows:
        owner.execute(f"INSERT INTO {table} VALUES (%s, %s)", row)


def rebuild(owner, rows):
    fill(owner, rows, "note_old")
    migrate(table_rebuilds.create_partitions("note", old_table="note_old", old_key="id"))
    migrate(copying(), atomic=False)
    migrate(table_rebuilds.add_constraints("scratch", "Note"), append_only("note"))


def fall_behind(owner, *, guarded=True, months=1):
    """Lay the table out with a tail that began this many months before the current month."""
    start = first_id(month(-months)).hex[:12].ljust(32, "0")
    owner.execute(f"CREATE TABLE {name(-months - 1)} PARTITION OF note FOR VALUES FROM (MINVALUE) TO ('{start}')")
    owner.execute(f"CREATE TABLE note_tail PARTITION OF note FOR VALUES FROM ('{start}') TO (MAXVALUE)")
    migrate(table_rebuilds.add_constraints("scratch", "Note"), *([append_only("note")] if guarded else []))


def homes(owner):
    return [home for (home,) in owner.execute("SELECT tableoid::regclass::text FROM note ORDER BY code")]


def test_a_rebuild_puts_each_row_in_its_month_and_any_id_has_a_partition(owner):
    last_of_a_month = UUID(int=first_id(month(-1)).int - (1 << 80))
    rebuild(owner, [(new_id(month(-14)), 1), (last_of_a_month, 2), (first_id(month(-1)), 3), (new_id(month(0)), 4)])
    fill(owner, [(new_id(month(1)), 5), (new_id(month(2)), 6), (UUID(int=0), 7), (UUID(int=2**128 - 1), 8)])
    assert homes(owner) == [name(-14), name(-2), name(-1), name(0), name(1), "note_tail", name(-14), "note_tail"]
    assert (partitions.make_ahead(), Incident.objects.count()) == ([], 0)


@pytest.mark.parametrize("slices_before_the_kill", [0, 1, 2])
def test_a_copy_that_is_killed_carries_on_and_copies_each_row_once(owner, slices_before_the_kill, capsys):
    fill(owner, [(new_id(month(0)), code) for code in range(1, 6)], "note_old")
    migrate(table_rebuilds.create_partitions("note", old_table="note_old", old_key="id"))
    copied = []

    def copy_until_killed(cursor, slice_):
        cursor.execute(COPY.format(slice=slice_.condition("id")))
        if len(copied) == slices_before_the_kill:
            raise KeyboardInterrupt
        copied.append(slice_)

    with pytest.raises(KeyboardInterrupt):
        migrate(copying(copy_until_killed), atomic=False)
    assert len(homes(owner)) == 2 * slices_before_the_kill
    migrate(copying(), copying(), atomic=False)  # the second is a kill just before the migration is recorded
    assert owner.execute("SELECT array_agg(code ORDER BY code) FROM note").fetchone() == ([1, 2, 3, 4, 5],)
    assert capsys.readouterr().out.splitlines() == ["Notes: 2 of 5", "Notes: 4 of 5", "Notes: 5 of 5"]


@pytest.mark.parametrize(
    ("same_id", "code", "constraint"),
    [(False, 1, "code_unique"), (False, -1, "code_positive"), (False, None, "code NOT NULL"), (True, 2, "PRIMARY KEY")],
)
def test_rows_that_violate_a_constraint_are_kept_and_reported(owner, same_id, code, constraint):
    first = new_id(month(-1))
    rebuild(owner, [(first, 1), (first if same_id else new_id(month(-1)), code)])
    [incident] = Incident.objects.all()
    assert (len(homes(owner)), incident.code) == (2, "constraint_violated")
    assert f"the constraint {constraint}," in incident.detail
    for refused in ([(new_id(month(0)), -5)], [(new_id(month(0)), 7), (new_id(month(0)), 7)]):
        with pytest.raises(psycopg.IntegrityError):
            fill(owner, refused)


def test_the_application_makes_partitions_ahead_with_their_siblings_guards(owner):
    fall_behind(owner)
    fill(owner, [(new_id(month(40)), 99)])  # dated by a clock that ran fast, which must not disturb the months between
    assert partitions.make_ahead() == [name(offset) for offset in range(-1, 2)]
    fill(owner, [(new_id(month(1)), 1)])
    assert homes(owner) == [name(1), "note_tail"]
    with pytest.raises(psycopg.errors.UniqueViolation, match=f"{name(1)}_code_unique"):
        fill(owner, [(new_id(month(1)), 1)])
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="is history"):
        owner.execute(f"TRUNCATE {name(1)}")


@pytest.mark.parametrize("months", [13, 600])
def test_a_gap_that_a_wrong_clock_has_left_gets_one_partition(owner, months):
    fall_behind(owner, months=months)
    fill(owner, [(new_id(month(0)), 2)])
    assert partitions.make_ahead() == [name(-months), *map(name, range(2))]
    fill(owner, [(new_id(month(-1)), 1)])
    assert homes(owner) == [name(-months), name(0)]


def test_the_partitions_of_a_table_that_is_not_history_can_be_changed(owner):
    fall_behind(owner, guarded=False)
    partitions.make_ahead()
    fill(owner, [(new_id(month(1)), 1)])
    assert owner.execute(f"DELETE FROM {name(1)}").rowcount == 1


def test_a_tail_in_which_rows_have_landed_is_closed_after_the_latest(owner):
    fall_behind(owner)
    fill(owner, [(new_id(month(-1)), 1), (new_id(month(0)), 2)])
    assert partitions.make_ahead() == [name(-1), name(1)]
    fill(owner, [(new_id(month(1)), 3), (new_id(month(9)), 4)])
    assert homes(owner) == [name(-1), name(-1), name(1), "note_tail"]
    for offset, code, index in ((0, 1, name(-1)), (9, 4, "note_tail")):
        with pytest.raises(psycopg.errors.UniqueViolation, match=f"{index}_code_unique"):
            fill(owner, [(new_id(month(offset)), code)])
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="is history"):
        owner.execute("TRUNCATE note_tail")


def test_a_table_that_is_being_read_is_left_until_the_next_time(owner):
    fall_behind(owner)
    with owner.transaction():
        owner.execute("TABLE note")
        assert partitions.make_ahead() == []
    assert len(partitions.make_ahead()) == 3


def test_a_split_that_would_hold_up_play_is_abandoned(owner, caplog):
    fall_behind(owner)
    with owner.transaction():
        owner.execute("TABLE note")
        assert partitions.make_ahead(longest_pause="20ms") == []
    assert "Run `casino setup`" in caplog.text


def test_the_application_cannot_choose_what_is_split(owner, postgres):
    fall_behind(owner)
    with psycopg.connect(postgres.url("casino")) as application, pytest.raises(psycopg.errors.InsufficientPrivilege):
        application.execute("SELECT split_tail('note', 'id', '2001-01-01')")
