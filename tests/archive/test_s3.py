"""The archive in a real S3 server, with real workers, a real web process, and a backup."""

import json
import os
import signal

import pytest

from benchmarks.stand_ins.object_store import ObjectStore
from casino.archive.models import Month, Part, Stage
from chaos.cluster import send_signal, server_family
from games.rounds.models import RoundRow
from tests.archive.histories import archive_status
from tests.support.api import Caller
from tests.support.audit import findings
from tests.support.play import command
from tests.support.processes import eventually, kill_all, run
from verification.tasks import rotate_stale_seeds

# A backup is made as the owner, who could not read the tables that earlier tests have made as the superuser.
GIVE_OTHER_TESTS_TABLES_TO_THE_OWNER = """
    DO $$ DECLARE found record; BEGIN
        FOR found IN SELECT schemaname, tablename FROM pg_tables
            WHERE tableowner = 'postgres' AND schemaname NOT IN ('pg_catalog', 'information_schema')
        LOOP
            EXECUTE format('ALTER SCHEMA %I OWNER TO casino_owner', found.schemaname);
            EXECUTE format('ALTER TABLE %I.%I OWNER TO casino_owner', found.schemaname, found.tablename);
        END LOOP;
    END $$
"""


@pytest.fixture
def store(archive, folder, settings, monkeypatch):
    store = ObjectStore(folder)
    try:
        store.ensure_running()
        for name, value in store.environment().items():
            monkeypatch.setenv(name, value)
        store.make_bucket()
        settings.ARCHIVE_URL = os.environ["CASINO_ARCHIVE_URL"]
        yield store
    finally:
        store.stop()


@pytest.mark.slow
def test_workers_archive_to_s3_through_a_kill_and_play_outlasts_the_store(store, past, processes, superuser, folder):
    while rotate_stale_seeds.run():  # now, or the worker would reveal these old seeds between the two looks
        pass
    seen, rounds = past.through_the_api(), RoundRow.objects.count()
    assert command("setup")[0] == 0
    superuser("DELETE FROM core_incident")  # Playing in the past looked like a wrong clock, which holds archiving up.
    first = processes.worker(["--only=audit"])
    eventually(Part.objects.exists)
    kill_all(first.family())
    assert Month.objects.exclude(stage=Stage.DONE).exists()
    Month.objects.update(leased_until=None)  # or the test would wait a minute for the lease to run out
    processes.worker(["--only=audit"])
    eventually(lambda: Month.objects.filter(stage=Stage.DONE).count() == 3)
    assert archive_status()["archived_rounds"] == rounds - 3
    assert (RoundRow.objects.count(), findings()) == (3, set())
    assert past.through_the_api() == seen

    processes.worker()
    ada = Caller(past.ada.token, server=processes.web())
    send_signal(signal.SIGSTOP, server_family(store))
    assert (old := ada.get(f"rounds/{past.oldest}")).refusal == (503, "archive_unavailable")
    assert ("archive" in old["detail"], "127.0.0.1" in old["detail"]) == (True, False)
    assert ada.bet(wait=10).status == 201
    send_signal(signal.SIGCONT, server_family(store))
    eventually(lambda: ada.get(f"rounds/{past.oldest}/events").body == seen[f"rounds/{past.oldest}/events"])

    superuser(GIVE_OTHER_TESTS_TABLES_TO_THE_OWNER)
    embedded = {name: value for name, value in os.environ.items() if not name.startswith(("DATABASE_", "REDIS_"))}
    assert "Keep a copy of the archive too" in run("backup", file := folder / "casino.tar", env=embedded).stdout
    (elsewhere := folder / "restored").mkdir(mode=0o711)
    restored = embedded | {"CASINO_DATA": str(elsewhere), "CASINO_ANCHOR_FOLDER": str(elsewhere)}
    assert "is in an archive" in run("restore", file, env=restored).stdout
    store.client().delete_file(f"history/casino/{(lost := Part.objects.filter(kind='transfers').last().name)}")
    report = json.loads(run("audit", "--json", env=restored).stdout)
    assert [lost in each["detail"] for each in report["findings"] if each["code"].startswith("archive")] == [True]
