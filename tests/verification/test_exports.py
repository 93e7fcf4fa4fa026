import json
import re
from datetime import datetime, timedelta, timezone
from functools import reduce

import pytest

from casino.core.usage import UsageError
from tests.support.api import new_player
from tests.support.audit import halve_a_bingo_win
from tests.support.play import command, play_all, play_rounds, vector_player
from tests.support.processes import bare_environment, run
from tests.support.slots import Bonus
from tests.support.tables import LiveTable
from tests.support.vectors import vector
from verification.checkpoints.signatures import public_key
from verification.exports import selection


@pytest.fixture
def export(casino, monkeypatch):
    """Three revealed rounds under a checkpoint, of which the third won, and one since."""
    monkeypatch.setattr(selection, "PAGE", 2)
    player = vector_player()
    play_rounds(player, 3), player.post("seeds/rotate"), command("checkpoint"), play_rounds(player, 1)
    play_rounds(new_player(), 1)
    return player.get("rounds/export").body


@pytest.fixture
def verify(tmp_path):
    def check(content, *flags):
        file = tmp_path / "rounds.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return command("verify", str(file), *flags)

    return check


def test_verify_needs_no_server_folder_or_secret_and_reads_what_windows_saves(export, tmp_path):
    (tmp_path / "rounds.json").write_bytes(json.dumps(export, indent=4).replace("\n", "\r\n").encode("utf-8-sig"))
    environment = bare_environment(CASINO_DATA=tmp_path / "data")
    done = run("verify", tmp_path / "rounds.json", "--public-key", public_key(), env=environment)
    statuses = [line.split(maxsplit=2)[2] for line in done.stdout.splitlines()[:4]]
    assert (done.returncode, statuses) == (0, ["verified"] * 3 + ["not yet revealed"])
    assert "no signature protects: 1." in done.stdout
    assert "No public key" not in done.stdout
    assert not (tmp_path / "data").exists()


def test_the_same_instants_in_another_zone_are_no_edit(export, verify):
    def in_india(time):
        return datetime.fromisoformat(time[0]).astimezone(timezone(timedelta(hours=5.5))).isoformat()

    moved, count = re.subn(r"[0-9-]{10}T[0-9:.]+Z", in_india, json.dumps(export))
    assert (count > 10, verify(moved.encode())) == (True, verify(export))
    assert verify(moved.replace("+05:30", "+04:30").encode())[0] == 1


def test_an_export_holds_only_revealed_seeds(export):
    assert [each["fairness"]["server_seed"] for each in export["rounds"]] == [vector("bingo")["server_seed"]] * 3 + [
        None
    ]
    assert "2" * 64 not in json.dumps(export)


def test_it_says_when_it_has_no_key_to_trust_or_another_key_signed(export, verify):
    status, printed = verify(json.dumps(export).encode("utf-16"))
    assert (status, "No public key was given to trust" in printed) == (0, True)
    status, printed = verify(export, f"--public-key={'ab' * 32}")
    assert (status, printed.count("signed with another key")) == (1, 3)


@pytest.mark.parametrize(
    ("path", "value", "where"),
    [
        (("rounds", 2, "payout"), 151, "Its payout is not the one in its events"),
        (("rounds", 2, "outcome", "balls", 0), 1, "Its outcome is not"),
        (("rounds", 2, "events", 2, "data", "balls", 0), 1, "Event 3, BallsCalled: it is not what the seeds give"),
        (("rounds", 2, "events", 3, "data", "payout"), 151, "Event 4, RoundSettled"),
        (("rounds", 2, "events", 1, "data"), None, "cannot be read"),
        (("rounds", 2, "events"), [], "cannot be read"),
        (("rounds", 2, "fairness", "server_seed"), "a" * 64, "not the one that was committed"),
        (("rounds", 2, "fairness", "nonce"), 1, "Another round has its seeds and its nonce"),
        (("rounds", 2, "receipt", "path", 0, "hash"), "a" * 64, "not what checkpoint 1 signed"),
        (("checkpoints", 0, "root"), "a" * 64, "does not match its signature"),
        (("checkpoints",), [], "is not in the file"),
        (("rules", vector("bingo")["rules_hash"], "balls"), 39, "changed or removed"),
    ],
)
def test_an_edit_is_wrong_and_says_where(export, verify, path, value, where):
    reduce(lambda node, key: node[key], path[:-1], export)[path[-1]] = value
    status, printed = verify(export)
    assert (status, "wrong" in printed.splitlines()[2], where in printed.splitlines()[2]) == (1, True, True), printed


def test_a_round_rewritten_on_the_server_fails_its_receipt(casino, superuser, verify):
    player = vector_player()
    round_id = play_rounds(player, 3)[2]
    command("checkpoint"), halve_a_bingo_win(superuser, round_id, player.id)
    assert "wrong: It is not what checkpoint 1 signed." in verify(player.get("rounds/export").body)[1]


def test_bonuses_and_live_bets_verify_and_an_open_bonus_gives_nothing_away(casino, verify):
    bonus = Bonus()
    player, table = bonus.player, LiveTable("hunt")
    table.bet(player), table.run_to("picking")
    export = player.get("rounds/export").body
    assert [
        each["outcome"]["bonus"].get(key) for each, key in zip(export["rounds"], ("cases", "prizes"), strict=True)
    ] == [None] * 2
    assert "Rounds: 2 not yet revealed." in verify(export)[1]
    (
        table.run_to("settled"),
        bonus.pick(1),
        bonus.spins(100),
        play_all(),
        player.post("seeds/rotate"),
        command("checkpoint"),
    )
    assert "Rounds: 2 verified." in verify(player.get("rounds/export").body, f"--public-key={public_key()}")[1]


def test_an_export_can_be_empty_or_for_some_days(player, verify):
    play_rounds(player, 1)
    assert len(player.get("rounds/export?since=2020-01-01&until=9999-12-31")["rounds"]) == 1
    assert "Rounds: none." in verify(player.get("rounds/export?until=0001-01-01").body)[1]
    assert player.get("rounds/export?since=yesterday").refusal == (400, "invalid")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "not JSON"), ([], "not an export"), ({"format": "evenhand-export/1"}, "missing required field")],
)
def test_another_file_is_refused_with_its_cause(verify, content, cause):
    with pytest.raises(UsageError, match=cause):
        verify(content)


def test_a_round_left_out_and_a_receipt_stripped_both_show(export, verify):
    del export["rounds"][1]
    export["rounds"][0]["receipt"] = None
    first, second, *_ = verify(export)[1].splitlines()
    assert (first.endswith("verified, with no receipt"), second.endswith("with nonce 1, is missing.")) == (True, True)
