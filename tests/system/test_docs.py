"""The docs' examples do what the docs say."""

import json
import os
import re
import subprocess
import sys
from urllib.parse import parse_qs

from scripts import hanabi_chart
from tests.support.api import Caller
from tests.support.docs import examples
from tests.support.folders import ROOT
from tests.support.slots import shipped_document
from tests.support.vectors import vector


def test_the_fairness_pages_program_gives_the_vector():
    [program] = examples("fairness.md", "python")
    outcome = vector("bingo")["rounds"][1]["outcome"]
    assert subprocess.check_output([sys.executable, "-c", program], text=True).splitlines() == [
        f"server_seed_hash {vector('stream')['server_seed_hash']}",
        f"card {outcome['card']}",
        f"balls {outcome['balls']}",
    ]


def test_the_walk_through_plays_and_verifies_a_round(casino, processes):
    processes.worker()
    script = 'curl() { command curl --noproxy "*" --fail -w "\\n" "$@"; }\n' + "".join(examples("api.md", "sh"))
    environment = os.environ | {"API": f"{processes.web()}/api/v1"}
    printed = subprocess.check_output(["sh", "-ec", script], env=environment, cwd=ROOT, text=True)
    played, verified, *_practice = (
        answer["outcome"]
        for answer in map(json.loads, re.findall(r"^{.*", printed, re.MULTILINE))
        if "outcome" in answer
    )
    assert "event: table\ndata: {" in printed
    assert played == verified is not None


def test_the_integration_guide_funds_a_player_and_reads_their_free_round(casino, processes):
    processes.worker()
    script = 'curl() { command curl --noproxy "*" --fail -w "\\n" "$@"; }\n' + "".join(
        examples("integrating.md", "sh") + examples("protection.md", "sh")
    )
    environment = os.environ | {"API": f"{processes.web()}/api/v1"}
    printed = subprocess.check_output(["sh", "-ec", script], env=environment, cwd=ROOT, text=True)
    answers = map(json.loads, re.findall(r"^{.*", printed, re.MULTILINE))
    *_, player, found, round_, report, leaderboard, feed, limit, _exclusion, protected = answers
    assert (limit["currency"], protected["status"]) == ("SC", "self_excluded")
    assert (found["results"][0]["balances"], "Players granted: 1" in printed) == ({"GC": 25000, "SC": 1250}, True)
    assert report == leaderboard == {"results": [], "next": None}, "free rounds count in neither"
    assert (player["balances"], round_["currency"]) == ({"GC": 0, "SC": 4750}, "SC")
    assert [item["data"].get("free_rounds") for item in feed["results"][-3:]] == [None, None, round_["free_rounds"]]


def test_the_designers_commands_run(tmp_path):
    [script] = examples("reels.md", "sh")
    script = script.replace("/tmp/", f"{tmp_path}/").replace("./dev", f"{sys.executable} -m casino")
    printed = subprocess.check_output(["sh", "-ec", script], cwd=ROOT, text=True)
    assert json.loads(printed.splitlines()[-1])["game"] == "harbour-lights"
    assert json.loads((tmp_path / "loaded.json").read_text()) == shipped_document("jade-paths")
    assert json.loads((tmp_path / "tuned.json").read_text())["strips"] != shipped_document("hanabi")["strips"]


def test_the_chart_of_hanabi_is_that_of_the_shipped_machines():
    assert hanabi_chart.FILE.read_text(encoding="utf-8") == hanabi_chart.svg()


def test_every_setting_is_documented():
    sources = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "casino").rglob("*.py"))
    documented = set(re.findall(r"CASINO_[A-Z_]+", (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")))
    assert set(re.findall(r"CASINO_[A-Z_]+", sources)) - {"CASINO_LIFELINE"} == documented


def test_the_guide_to_books_publishes_the_example_and_opens_its_front_end(casino, processes):
    script = 'curl() { command curl --noproxy "*" --fail -w "\\n" "$@"; }\n' + "".join(examples("books.md", "sh"))
    environment = os.environ | {"API": f"{(server := processes.web())}/api/v1"}
    printed = subprocess.check_output(["sh", "-ec", script], env=environment, cwd=ROOT, text=True)
    front_end, _, query = printed.splitlines()[-1].partition("?")
    session = {"sessionID": parse_qs(query)["sessionID"][0]}
    balance = Caller(server=server).send("POST", "/rgs/wallet/balance", session)["balance"]
    assert (front_end, balance) == ("http://127.0.0.1:8002/", {"amount": 5_000_000_000, "currency": "COIN"})
