"""Which anchor folder a data folder gets by default, as it is copied, moved and replaced."""

import shutil

import pytest

from casino.core.usage import UsageError
from casino.runtime import folders
from casino.runtime.anchor_folders import provide


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A data folder as version 0.1.0 left it."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    folders.secret(tmp_path / "data", "CASINO_SECRET_KEY")
    (tmp_path / "data/anchor-casino.json").write_text("first")
    return tmp_path / "data"


def contents(data):
    return {file.name: file.read_text() for file in provide(data).iterdir()}


def test_even_a_copy_from_before_the_upgrade_finds_the_folder_again_and_does_not_turn_its_anchor_back(data, tmp_path):
    shutil.copytree(data, tmp_path / "copy")
    assert (contents(data), provide(data).parent) == ({"anchor-casino.json": "first"}, tmp_path / "state/evenhand")
    (provide(data) / "anchor-casino.json").write_text("second")
    shutil.rmtree(data), shutil.copytree(tmp_path / "copy", data)
    assert contents(data) == {"anchor-casino.json": "second"}


def test_a_staging_copy_and_a_new_installation_at_the_same_path_start_empty(data, tmp_path):
    provide(data), shutil.copytree(data, tmp_path / "staging")
    assert (contents(tmp_path / "staging"), contents(data)) == ({}, {"anchor-casino.json": "first"})
    shutil.rmtree(data)
    assert contents(data) == {}


def test_the_folder_follows_a_move_and_a_copy_at_either_path_still_finds_one(data, tmp_path):
    provide(data), shutil.copytree(data, copy := tmp_path / "copy")
    (provide(moved := data.rename(tmp_path / "moved")) / "journal").write_text("later")
    shutil.rmtree(moved), shutil.copytree(copy, moved), shutil.copytree(copy, data)
    assert contents(moved) == {"anchor-casino.json": "first", "journal": "later"}
    assert contents(data) == {"anchor-casino.json": "first"}


def test_a_command_with_another_environment_uses_the_same_folder(data, tmp_path, monkeypatch):
    first = provide(data)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
    assert provide(data) == first


@pytest.mark.parametrize("home", ["data", "a file"])
def test_a_home_that_is_the_data_folder_or_cannot_be_written_is_refused(data, tmp_path, monkeypatch, home):
    (tmp_path / "a file").touch()
    monkeypatch.delenv("XDG_STATE_HOME"), monkeypatch.setenv("HOME", str(tmp_path / home))
    with pytest.raises(UsageError, match="Set CASINO_ANCHOR_FOLDER to"):
        provide(data)
