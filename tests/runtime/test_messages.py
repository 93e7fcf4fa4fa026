"""What cannot work ends with status 2 and a message that says what to do."""

import os
import socket
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from casino.runtime import ports
from tests.support.folders import ROOT
from tests.support.processes import bare_environment, run


def refusal(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 2, done.stdout + done.stderr
    return done.stderr


@pytest.mark.parametrize("options", [{}, {"program": [ROOT / "dev"]}], ids=["casino", "dev"])
def test_the_version_is_printed_and_the_help_says_how(options):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    done = run("--version", **options)
    assert (done.returncode, done.stdout) == (0, f"{version}\n")
    assert "casino --version" in run("help", **options).stdout


def test_djangos_own_server_is_refused_because_it_cannot_serve_the_api():
    assert "Use `casino up`" in refusal("runserver")


@pytest.mark.parametrize("role", ["up", "web"])
def test_a_taken_port(casino, role):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in refusal(role, "--port", port)


def test_a_failed_download(folder):
    (folder / "empty channel").mkdir()
    variables = {"CASINO_DATA": folder / "data", "CASINO_CACHE": folder / "cache"}
    message = refusal("up", env=bare_environment(**variables, CASINO_CONDA_CHANNEL=(folder / "empty channel").as_uri()))
    assert "Could not download postgresql 18 and valkey-server 9" in message
    assert "DATABASE_URL and REDIS_URL" in message


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs PostgreSQL as another user")
def test_a_folder_that_postgresql_cannot_reach_is_left_as_it_is(folder):
    folder.chmod(0o700)
    assert f"cannot enter {folder}" in refusal("up", env=bare_environment(CASINO_DATA=folder / "data"))
    assert (folder.stat().st_mode & 0o777, list(folder.iterdir())) == (0o700, [])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('[ "$1" = --version ] && echo Python 3.9.2', "needs Python 3.11, 3.12 or 3.13, and found: Python 3.9.2"),
        ('case "$2" in *venv*) exit 1;; esac', "apt install python3-venv"),
    ],
)
def test_an_unfit_python(tmp_path, script, message):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    assert message in refusal("up", program=[ROOT / "dev"], env=bare_environment(PYTHON=python))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "sqlite:///casino.db"),
        ("REDIS_URL", "localhost:6379"),
        ("CASINO_WEB_THREADS", "many"),
        ("CASINO_CORS_ORIGINS", "play.example"),
        ("CASINO_SEED_KEYS", "short"),
        ("CASINO_DATA", "~nobody-by-this-name/data"),
    ],
)
def test_a_bad_setting_is_named(casino, name, value):
    assert name in refusal("audit", env=os.environ | {name: value})


def test_a_database_that_is_not_there():
    url = f"postgresql://casino:hunter2@127.0.0.1:{ports.any_free()}/casino"
    message = refusal("audit", env=os.environ | {"DATABASE_URL": url})
    assert ("Check DATABASE_URL" in message, "hunter2" in message) == (True, False)


def test_an_unknown_command(tmp_path):
    assert "Did you mean audit?" in refusal("audti", env=bare_environment(CASINO_DATA=tmp_path / "data"))
    assert not (tmp_path / "data").exists()


def test_help_and_importing_the_settings_create_nothing(tmp_path):
    environment = bare_environment(CASINO_DATA=tmp_path / "data", CASINO_CACHE=tmp_path / "cache")
    assert "--demo" in run("up", "--help", program=[sys.executable, ROOT / "manage.py"], env=environment).stdout
    assert run("-c", "import casino.settings", program=[sys.executable], env=environment).returncode == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("file", ["requirements.txt", "requirements-dev.txt"])
def test_the_pinned_sets_satisfy_pyproject(file):
    lines = [line for line in (ROOT / file).read_text().splitlines() if not line.startswith("#")]
    pinned = {pin.name: next(iter(pin.specifier)).version for pin in map(Requirement, lines)}
    for wanted in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert wanted.specifier.contains(pinned[wanted.name]), f"Run ./dev lock for {wanted}"
