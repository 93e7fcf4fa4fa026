import psycopg
import pytest

from benchmarks.history.old_months import begin_months_ago


@pytest.fixture
def archive(casino, postgres, settings, tmp_path, monkeypatch):
    """The folder that is the archive of a casino which began six months ago. Its files hold only a few rows each."""
    from casino.archive import reader, storage
    from casino.archive.layout import ROWS_IN_A_GROUP
    from verification.archiving.sources import ROWS_IN_A_FILE

    for kind in ROWS_IN_A_FILE:
        monkeypatch.setitem(ROWS_IN_A_FILE, kind, 7)
        monkeypatch.setitem(ROWS_IN_A_GROUP, kind, 2)
    monkeypatch.setattr("verification.archiving.sources.READ_AT_A_TIME", 4)
    monkeypatch.setattr(reader, "MOST_CACHED_BYTES", 0)  # so that a test notices what happens to the files
    monkeypatch.setattr(storage, "AWAY_SECONDS", 0)
    settings.ARCHIVE_URL = (folder := tmp_path / "the archive").as_uri()
    with psycopg.connect(postgres.url(postgres.OWNER)) as owner:
        begin_months_ago(owner, 6)
    yield folder
    with psycopg.connect(postgres.url(postgres.OWNER)) as owner:
        begin_months_ago(owner, 0)
        owner.execute("REVOKE ALL ON FUNCTION watch_old_month, forget_old_keys, drop_old_month FROM casino")


@pytest.fixture
def past(archive):
    from tests.archive.histories import Past

    return Past()
