"""The tests' template of a migrated database is never used once it could be out of date."""

import pytest

from tests.support.migrated_folders import fingerprint

SOURCES = {
    "requirements.txt": "",
    "casino/settings.py": "",
    "ledger/migrations/0001_initial.py": "from casino.core.history import append_only\n",
    "casino/core/history.py": "from casino.core import triggers\n",
    "casino/core/triggers.py": "",
    "casino/core/unrelated.py": "",
}


@pytest.mark.parametrize("changed", [*SOURCES, "ledger/migrations/0002_new.py"])
def test_it_is_made_again_when_a_migration_or_anything_that_one_imports_changes(tmp_path, changed):
    for name, source in SOURCES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    before = fingerprint(tmp_path)
    with (tmp_path / changed).open("a") as file:
        file.write("# changed\n")
    assert (fingerprint(tmp_path) != before) == (changed != "casino/core/unrelated.py")
