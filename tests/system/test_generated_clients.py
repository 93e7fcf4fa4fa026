"""Clients that other people's tools generate from our schema compile, and play."""

import shutil
from functools import partial
from pathlib import Path

import pytest

from tests.support.node import INSTALL, printed_by
from tests.support.processes import run

pytestmark = [pytest.mark.slow, pytest.mark.outside_ci]


@pytest.fixture
def succeeds(processes, server, anyone, tmp_path):
    """Runs a program in a copy of the clients' folder, which also has the schema, and returns what it printed."""
    processes.worker()
    home = shutil.copytree(Path(__file__).with_name("generated_clients"), tmp_path / "clients")
    assert (
        run(
            "--noproxy", "*", "-sfo", home / "schema.json", f"{server}/api/schema/?format=json", program=["curl"]
        ).returncode
        == 0
    )
    return partial(printed_by, home)


def test_typescript(succeeds, server, player):
    succeeds(*INSTALL)
    succeeds("npx", "openapi-typescript", "schema.json", "--output", "api.ts")
    succeeds("npx", "tsc", "--strict", "--target", "es2022", "--module", "nodenext", "play.ts")
    printed = succeeds("node", "play.js", server, player.token)
    assert printed.splitlines() == ["respin-wheel settled 30 true true", "keno settled 10 true true"]


def test_python(succeeds, server, player):
    flags = ["--path=schema.json", "--meta=none", "--output-path=evenhand_client", "--fail-on-warning"]
    succeeds("openapi-python-client", "generate", *flags)
    printed = succeeds("python", "play.py", server, player.token)
    assert printed.splitlines() == ["respin-wheel settled 30 True WheelOutcome", "keno settled 10 True KenoOutcome"]
