"""Schemathesis against a real server: no 500, and no answer outside the schema."""

import sys

import pytest

from tests.support.processes import run
from tests.support.slots import Bonus

pytestmark = pytest.mark.slow

# As the player, the last two would end their session or their play, and so hide every other answer.
APART = "/operator/|/sessions/current|/self-exclusion"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"

# Real values, most of the time, so that it also reaches the answers behind the refusals.
CONFIGURATION = """
[dictionaries]
games = {{ values = ["bingo", "fruit-fiesta", "money-wheel"] }}
stakes = {{ values = [50, 100] }}
ones = {{ values = [1] }}
rounds = {{ values = ["{round}"] }}
players = {{ values = ["{player}"] }}

[parameters]
"path.slug" = {{ dictionary = "games", probability = 0.7 }}
"path.number" = {{ dictionary = "ones", probability = 0.7 }}
"path.round_id" = {{ dictionary = "rounds", probability = 0.7 }}
"path.player_id" = {{ dictionary = "players", probability = 0.7 }}
"body.choice" = {{ dictionary = "ones", probability = 0.5 }}
"body.game" = {{ dictionary = "games", probability = 0.8 }}
"body.stake" = {{ dictionary = "stakes", probability = 0.8 }}
"body.rules_version" = {{ dictionary = "ones", probability = 0.8 }}
"""


@pytest.mark.parametrize("side", ["player", "operator"])
def test_every_answer_is_in_the_schema(processes, operator, tmp_path, side):
    bonus = Bonus()
    player, round_id = bonus.player, bonus.id
    processes.worker()
    url = processes.web()
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(round=round_id, player=player.id))
    token, routes = (
        (operator.token, [f"--include-path-regex={APART}"])
        if side == "operator"
        else (player.token, [f"--exclude-path-regex={APART}|/stream"])  # which never ends
    )
    done = run(
        *("run", f"{url}/api/schema/", *routes, f"--header=Authorization: Bearer {token}", f"--checks={CHECKS}"),
        *("--max-examples=15", "--seed=1", "--generation-database=none", "--suppress-health-check=all", "--no-color"),
        "--request-timeout=30",  # as for the tests' own calls. Hashing a password on busy cores takes seconds
        program=[sys.executable, "-m", "schemathesis.cli"],
        cwd=tmp_path,
    )
    print(done.stdout)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " passed" in done.stdout
