import shutil
import subprocess
import sys

import pytest
import requests

from tests.support.api import ADULT, Caller
from tests.support.folders import ROOT
from tests.support.processes import bare_environment

pytestmark = [pytest.mark.slow, pytest.mark.outside_ci]


def sh(*command, **options):
    subprocess.run(list(map(str, command)), check=True, env=bare_environment(), **options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it stands, committed."""
    copy = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git", ".venv*", ".*_cache"))
    sh("git", "init", "--quiet", cwd=copy)
    sh("git", "add", ".", cwd=copy)
    sh(
        "git",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "--quiet",
        "-m",
        "Test",
        cwd=copy,
    )
    return copy


def test_a_wheel_or_a_git_url_gives_a_working_casino_up(repository, tmp_path, folder, processes):
    pip = (tmp_path / "venv/bin/python", "-m", "pip", "--quiet")
    uv, pins = (sys.executable, "-m", "uv", "--quiet"), ("--constraint", ROOT / "requirements.txt")
    sh(*uv, "venv", tmp_path / "venv")
    sh(*uv, "build", "--wheel", "--out-dir", tmp_path, repository)
    [wheel] = tmp_path.glob("evenhand-*.whl")
    for number, source in enumerate((wheel, f"git+file://{repository}")):
        if source == wheel:  # uv is far quicker with the dependencies
            sh(*uv, "pip", "install", "--python", pip[0], *pins, wheel, "pip")
        else:
            sh(*pip, "install", *pins, source)
        environment, casino = bare_environment(CASINO_DATA=folder / str(number)), tmp_path / "venv/bin/casino"
        if number:  # with more games: the example, and one from the template that the package brought
            sh(casino, "games", "new", tmp_path / "dice")
            sh(*uv, "pip", "install", "--python", pip[0], repository / "examples/originals", tmp_path / "dice")
        up, url = processes.up(env=environment, program=[casino])
        account = {"username": "ada", "password": "a long password", "date_of_birth": ADULT}
        assert Caller(Caller(server=url).post("players", account)["token"], server=url).bet(wait=10).status == 201
        for path in ("/", "/admin/login/", "/api/docs/", "/static/games/bingo/draw.js"):
            assert requests.get(url + path, timeout=30).status_code == 200
        kinds = {game["kind"] for game in Caller(server=url).everything("games")}
        assert kinds == {
            "bingo",
            "bingo-hall",
            "blackjack",
            "crash",
            "keno",
            "reels",
            "slots",
            "wheel",
            *("dice", "limbo", "mines", "plinko") * number,
        }
        assert {requests.get(f"{url}/static/games/{kind}/controls.js", timeout=30).status_code for kind in kinds} == {
            200
        }
        up.terminate()
        assert up.wait(60) == 0
        sh(*pip, "uninstall", "--yes", "evenhand")
