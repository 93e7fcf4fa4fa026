"""The steps that `casino setup` takes so that an operator need not."""

import os
from contextlib import closing

import psycopg
import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from benchmarks.stand_ins.deployment import PgBouncer
from casino.core import schema
from casino.core.usage import UsageError
from casino.runtime import backups, embedded, upgrades
from casino.runtime.management.commands import setup
from casino.runtime.servers import Postgres
from tests.support.play import command
from tests.support.processes import eventually, run


@pytest.fixture
def steps(casino, postgres, monkeypatch, tmp_path):
    """Make the schema seem out of date, and return a list of the backups and migrations that follow."""
    calls, surroundings = [], embedded.surroundings()
    monkeypatch.setattr(schema, "is_current", lambda _alias: False)
    monkeypatch.setattr(setup, "call_command", lambda name, **_options: calls.append(name))
    monkeypatch.setattr(backups, "write", lambda file, *_: calls.append(file))  # the upgrade test makes a real one
    monkeypatch.setattr(surroundings, "servers", [postgres])
    monkeypatch.setattr(surroundings, "postgres", lambda: postgres)
    monkeypatch.setattr(surroundings, "data", tmp_path)
    return calls


@pytest.fixture
def pgbouncer(casino, postgres):
    (server := PgBouncer(postgres)).ensure_running()
    yield server.environment()["DATABASE_URL"]
    server.stop()


def test_the_schema_is_out_of_date_if_any_migration_that_django_finds_is_missing(casino, superuser):
    rename = "UPDATE django_migrations SET name = %s WHERE app = %s AND name = %s"
    assert schema.is_current("default")
    for app, name in MigrationLoader(connection).graph.leaf_nodes():
        superuser(rename, "another", app, name)
        try:
            assert not schema.is_current("default"), app
        finally:
            superuser(rename, name, app, "another")


def test_it_migrates_only_once_no_process_is_running_and_after_a_backup(steps, postgres, monkeypatch, tmp_path):
    with psycopg.connect(postgres.url(Postgres.APPLICATION)), monkeypatch.context() as patch:
        patch.setattr(upgrades, "WAIT_SECONDS", 0)
        with pytest.raises(UsageError, match=r"in use, from 127\.0\.0\.1, so it was not upgraded"):
            command("setup")
    assert steps == []
    printed = command("setup")[1]
    file, last = steps
    assert (file.parent, str(file) in printed, last) == (tmp_path, True, "migrate")


def test_it_does_not_migrate_if_the_backup_fails_unless_told_to(steps, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(backups, "write", fill_the_disk)
    with pytest.raises(UsageError, match=r"could not be backed up first: .*No space left"):
        command("setup")
    assert steps == []
    command("setup", "--no-backup")
    assert steps == ["migrate"]


@pytest.mark.slow
def test_behind_a_pooler_only_connections_in_use_hold_up_an_upgrade(pgbouncer, monkeypatch):
    monkeypatch.setattr(schema, "connect", lambda _alias: psycopg.connect(pgbouncer))
    with psycopg.connect(pgbouncer) as first, psycopg.connect(pgbouncer) as second, monkeypatch.context() as patch:
        first.execute("SELECT"), second.execute("SELECT")
        patch.setattr(upgrades, "WAIT_SECONDS", 0)
        with pytest.raises(UsageError, match="in use"):
            upgrades.require_no_process_running("owner")
    upgrades.require_no_process_running("owner")  # the pooler still holds both of those connections


@pytest.mark.slow
def test_a_pooler_that_connected_first_gets_the_roles_new_defaults(pgbouncer, superuser):
    def settings_of_three_connections():
        show = "SELECT current_setting('lock_timeout'), current_setting('synchronous_commit')"
        connections = [psycopg.connect(pgbouncer) for _ in range(3)]
        found = {each.execute(show).fetchone() for each in connections}
        for each in connections:
            with closing(each):
                each.commit()
        return found

    superuser("ALTER ROLE casino IN DATABASE casino RESET lock_timeout")
    superuser("ALTER ROLE casino IN DATABASE casino SET synchronous_commit = off")
    try:
        superuser("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'casino'")
        eventually(lambda: settings_of_three_connections() == {("0", "off")})
        done = run("setup", env=os.environ | {"DATABASE_URL": pgbouncer})
        assert (done.returncode, done.stderr) == (0, "")
        assert settings_of_three_connections() == {("1500ms", "on")}
    finally:
        superuser("ALTER ROLE casino IN DATABASE casino SET lock_timeout = '1500ms'")
        superuser("ALTER ROLE casino IN DATABASE casino RESET synchronous_commit")


@pytest.mark.slow
def test_a_database_that_could_lose_commits_is_not_served(casino, superuser):
    superuser("ALTER SYSTEM SET fsync = off"), superuser("SELECT pg_reload_conf()")
    try:
        eventually(lambda: superuser("SHOW fsync") == [("off",)])
        refused = run("worker", "--only=play", timeout=120)
    finally:
        superuser("ALTER SYSTEM RESET fsync"), superuser("SELECT pg_reload_conf()")
        eventually(lambda: superuser("SHOW fsync") == [("on",)])
    assert (refused.returncode, refused.stderr.startswith("PostgreSQL has fsync off")) == (2, True)


@pytest.mark.slow
def test_a_database_that_is_not_in_utf8_is_refused(casino, postgres, superuser):
    superuser("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    try:
        url = postgres.url(postgres.SUPERUSER, "latin")
        refused = run("setup", env=os.environ | {"DATABASE_URL": url, "DATABASE_OWNER_URL": url})
    finally:
        superuser("DROP DATABASE latin WITH (FORCE)")
    assert (refused.returncode, refused.stderr.startswith("The database is in LATIN1")) == (2, True)
