import json

import pytest

from casino.core.models import StaffLogEntry
from casino.core.usage import UsageError
from games.rules.models import Game, RulesVersion
from tests.support.folders import ROOT
from tests.support.play import command, publish_bingo
from tests.support.processes import bare_environment, run
from tests.support.vectors import bingo_rules, vector

SHIPPED = ROOT / "games/engines/bingo/shipped" / "bingo.json"


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "rules.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return str(tmp_path / "rules.json")

    return write


def test_check_needs_no_server_folder_or_secret(tmp_path):
    done = run("rules", "check", SHIPPED, "--json", env=bare_environment(CASINO_DATA=tmp_path / "data"))
    sheet = json.loads(done.stdout)
    assert sheet["rules_hash"] == vector("bingo")["rules_hash"]
    assert [(bet["bet"], bet["rtp"]) for bet in sheet["bets"]] == list(vector("bingo")["rtp"].items())
    assert sheet["lines"][1]["probability"] == vector("bingo")["line_count_probabilities"][1]
    assert not (tmp_path / "data").exists()


def test_check_prices_an_hour_at_the_readers_pace():
    _, printed = command("rules", "check", str(SHIPPED), "--stake=100", "--rounds-per-hour=200")
    assert "96.6623%" in printed
    assert "667.54 coins" in printed  # 20,000 staked × 3.3377%


def test_invalid_rules_exit_with_1_and_list_every_problem(file):
    path = file(bingo_rules(slug="No", balls="38"))
    status, printed = command("rules", "check", path)
    assert (status, printed.splitlines()[0]) == (1, f"{path} has 2 problems:")
    status, printed = command("rules", "check", path, "--json")
    assert (status, [problem["place"] for problem in json.loads(printed)["problems"]]) == (1, ["slug", "balls"])


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "not JSON"), (b" " * 2**20 + b"{}", "1 MiB")], ids=["empty", "huge"]
)
def test_an_unreadable_file_names_the_cause(file, content, cause):
    with pytest.raises(UsageError, match=cause):
        command("rules", "check", file(content))


def test_a_missing_file_exits_with_2(tmp_path):
    done = run("rules", "check", tmp_path / "nothing.json")
    assert (done.returncode, "No such file" in done.stderr) == (2, True)


def test_publishing_adds_a_version_only_when_the_document_differs(casino, file):
    as_saved_on_windows = SHIPPED.read_text().replace("\n", "\r\n").encode("utf-8-sig")
    assert command("rules", "publish", file(as_saved_on_windows))[1].startswith("Nothing changed")
    assert command("rules", "publish", file(bingo_rules(name="New")))[1].startswith("Published bingo, version 2")
    assert command("rules", "publish", str(SHIPPED))[1].startswith("Published bingo, version 3")
    assert StaffLogEntry.objects.filter(action="Published rules", subject="bingo").count() == 3


def test_invalid_rules_are_not_published(casino, file):
    assert command("rules", "publish", file(bingo_rules(slug="generous", balls=50)))[0] == 1
    assert not Game.objects.filter(slug="generous").exists()


def test_a_slug_keeps_its_kind(casino, file):
    Game.objects.create(slug="wheel", kind="wheel")
    status, printed = command("rules", "publish", file(bingo_rules(slug="wheel")))
    assert (status, "a game keeps its kind" in printed) == (1, True)


def test_setup_leaves_the_operators_version_current(casino):
    publish_bingo(name="Ours")
    assert command("setup") == (0, "The database is up to date\n")
    assert RulesVersion.objects.filter(game="bingo").count() == 2


def test_simulating_adds_figures_with_intervals_and_repeats_them():
    machine = ROOT / "games/engines/slots/shipped/fruit-fiesta.json"
    first, second = (json.loads(run("rules", "check", machine, "--json", "--simulate=6000").stdout) for _ in range(2))
    [simulation] = first["simulation"]["bets"]
    assert (first, first["simulation"]["rounds"]) == (second, 6000)
    assert simulation["hit_rate"]["low"] < simulation["hit_rate"]["value"] < simulation["hit_rate"]["high"]
    assert sum(band["value"] for band in simulation["distribution"]) == pytest.approx(1)
    assert [row["label"] for row in first["parts"]] == ["Base game", "Bonus"]
    assert "The cap's cost" in run("rules", "check", machine, "--simulate=1").stdout


def test_a_terminal_that_knows_only_ascii_still_gets_the_sheet(file):
    done = run("rules", "check", file(bingo_rules(name="São João")), env=bare_environment(PYTHONIOENCODING="ascii"))
    assert (done.returncode, "96.6623%" in done.stdout, r"S\xe3o" in done.stdout) == (0, True, True)
