import json

import pytest

from casino.core.usage import UsageError
from tests.support.play import command
from tests.support.processes import bare_environment, eventually, run
from verification import witness
from verification.checkpoints.signatures import public_key


@pytest.fixture
def look(server, tmp_path):
    return lambda *flags: command("witness", f"{server}/api/v1/", "--once", f"--file={tmp_path / 'kept.jsonl'}", *flags)


def sign(count):
    for _ in range(count):
        command("checkpoint")


def kept(tmp_path):
    return [json.loads(line)["number"] for line in (tmp_path / "kept.jsonl").read_text().splitlines()]


def test_it_needs_no_account_folder_or_secret(server, tmp_path):
    sign(1)
    flags = ["--once", "--file", tmp_path / "kept.jsonl", "--public-key", public_key()]
    done = run("witness", server, *flags, env=bare_environment(CASINO_DATA=tmp_path / "data"))
    assert (done.returncode, kept(tmp_path), (tmp_path / "data").exists()) == (0, [1], False)


def test_it_keeps_each_checkpoint_once_across_pages_and_a_cut_write(look, tmp_path, monkeypatch):
    monkeypatch.setattr(witness, "PAGE", 2)
    assert "no checkpoint to keep yet" in look()[1]
    sign(3), look(), sign(2)
    with (tmp_path / "kept.jsonl").open("a") as file:
        file.write('{"number":4,"prev')
    assert ("up to checkpoint 5" in look()[1], kept(tmp_path)) == (True, [1, 2, 3, 4, 5])


@pytest.mark.parametrize("ending", ["\r", ""])
def test_a_file_with_other_line_endings_is_refused_and_never_taken_for_a_cut_write(look, tmp_path, ending):
    sign(3), look()
    file = tmp_path / "kept.jsonl"
    file.write_bytes(changed := file.read_bytes().replace(b"\n", ending.encode()))
    with pytest.raises(UsageError, match=r"Line 1 of .* is not a checkpoint"):
        look()
    assert file.read_bytes() == changed


def test_another_key_is_an_alarm_until_it_is_accepted(look, settings, tmp_path):
    sign(1), look(old_key := f"--public-key={public_key()}")
    settings.TRUSTED_KEYS, settings.SIGNING_KEY = [public_key()], "another key" * 4
    sign(1)
    assert look(old_key)[0] == 1
    status, printed = look()
    assert (status, kept(tmp_path)) == (1, [1])
    assert f"ALARM. Checkpoint 2 is signed with a new key, {public_key()}" in printed
    assert f"From checkpoint 2, the signing key is {public_key()}" in look(f"--public-key={public_key()}")[1]
    sign(1)
    assert (look()[0], kept(tmp_path)) == (0, [1, 2, 3])


@pytest.mark.parametrize(
    ("edit", "alarm"),
    [("DELETE FROM {} WHERE number = 2", "has a gap"), ("UPDATE {} SET rounds = 9 WHERE number = 2", "its signature")],
)
def test_a_history_that_is_broken_when_first_seen_can_be_followed_from_later(look, superuser, tmp_path, edit, alarm):
    sign(3), superuser(edit.format("verification_checkpoint"))
    status, printed = look()
    assert (status, alarm in printed) == (1, True)
    (tmp_path / "kept.jsonl").unlink()
    assert (look("--since=3")[0], kept(tmp_path)) == (0, [3])


def test_what_it_cannot_use_is_no_alarm(look, server, tmp_path):
    with pytest.raises(UsageError, match="It answered 404"):
        command("witness", f"{server}/elsewhere", "--once", f"--file={tmp_path / 'kept.jsonl'}")
    with pytest.raises(UsageError, match="http or https"):
        command("witness", "casino.example")
    (tmp_path / "kept.jsonl").write_text("my notes")
    with pytest.raises(UsageError, match=r"Line 1 of .* is not a checkpoint"):
        look()
    assert (tmp_path / "kept.jsonl").read_text() == "my notes"


@pytest.mark.slow
def test_left_running_it_follows_and_then_raises_the_alarm(server, processes, superuser, tmp_path):
    watching = processes.start("witness", server, "--every=1", f"--file={tmp_path / 'kept.jsonl'}")
    sign(2), eventually(lambda: "up to checkpoint 2" in watching.output)
    superuser("DELETE FROM verification_checkpoint WHERE number = 2")
    eventually(lambda: "ALARM. History has shrunk" in watching.output)
