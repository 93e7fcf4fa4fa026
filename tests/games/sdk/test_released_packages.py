"""Game packages that were written for version 0.1.0 work today, with no change to any of their files."""

import json
import os
import sys

import pytest

from benchmarks.harness import commits
from benchmarks.harness.game_packages import import_paths
from tests.support.audit import findings
from tests.support.play import command, play_all
from tests.support.plugins import installing
from tests.support.processes import run

pytestmark = pytest.mark.slow

RELEASE = "4aafcbb"
WRITE_GAMES = """
import pathlib, sys
from games import scaffold
from tests.support.plugins import follow_tutorial

assert pathlib.Path(scaffold.__file__).is_relative_to(pathlib.Path.cwd())
scaffold.write(pathlib.Path(sys.argv[1], "dice"))
follow_tutorial(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Return a folder with the release's example package, what its `games new` wrote, and its tutorial's game."""
    folder = tmp_path_factory.mktemp("released")
    with commits.unpacked(RELEASE) as tree:
        written = run(folder, program=[sys.executable, "-c", WRITE_GAMES], env=tree.environment, cwd=tree.path)
        assert written.returncode == 0
        (tree.path / "examples" / "originals").rename(folder / "originals")
    return folder


def test_their_own_tests_pass_and_so_do_todays_checks(packages):
    projects = [packages / name for name in ("originals", "dice", "reroll")]
    paths = [path for project in projects for path in import_paths(project, packages / "site")]
    environment = {"PYTHONPATH": os.pathsep.join(paths), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment["PATH"] = os.environ["PATH"]  # for Node.js
    tested = run("-v", *projects, program=[sys.executable, "-m", "pytest"], env=environment, cwd=packages)
    assert tested.returncode == 0, tested.stdout
    for file in ("test_mines.py", "test_plinko.py", "test_evenhand_dice.py", "test_evenhand_reroll.py"):
        assert file in tested.stdout


def test_they_are_published_played_and_audited(packages, player):
    with installing(packages / "dice", packages / "reroll"):
        assert command("setup")[1].count("Published") == 2
        dice, reroll = (player.bet(100, game)["id"] for game in ("dice", "reroll"))
        play_all()
        player.post(f"rounds/{reroll}/actions", {"step": 0, "action": {"type": "reroll"}})
        play_all()
        for game, round_id, rolls in (("dice", dice, 1), ("reroll", reroll, 2)):
            pay100 = json.loads((packages / game / f"evenhand_{game}/shipped/{game}.json").read_text())["pay100"]
            round_ = player.get(f"rounds/{round_id}")
            assert (round_["status"], round_["stake"], len(round_["outcome"]["rolls"])) == ("settled", 100, rolls)
            assert round_["payout"] == pay100[round_["outcome"]["rolls"][-1] - 1]
        assert findings() == set()
