"""The production set-up of docs/running.md: systemd's units, and their processes behind nginx and PgBouncer."""

import os
import re
import secrets
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from benchmarks.stand_ins.deployment import DEPLOY, Nginx, PgBouncer, deployed
from casino.runtime.embedded import SECRETS
from casino.runtime.servers import Postgres, Valkey
from casino.runtime.serving import KEEP_ALIVE_SECONDS
from tests.support.clusters import reserve_port
from tests.support.docs import page_text
from tests.support.play import play_rounds
from tests.support.processes import alive, run
from tests.support.sites import Bettors, production_environment
from tests.support.streams import ENDED, Events

PLACES = {"/opt/evenhand/bin": Path(sys.executable).parent}


WITH_SLOW_EXPORTS = """
import time
from casino.core import downloads
from casino.runtime.cli import main

def slowly(parts):
    yield next(parts := iter(parts))
    time.sleep(4)
    yield from parts

download = downloads.download
downloads.download = lambda parts, **details: download(slowly(parts), **details)
main()
"""


def test_the_docs_link_to_every_file():
    pages = "".join(map(page_text, ("running.md", "failover.md", "operations.md")))
    files = [file.relative_to(DEPLOY) for file in DEPLOY.rglob("*") if file.is_file()]
    assert [file for file in files if f"](../deploy/{file})" not in pages] == []


def test_the_web_role_keeps_an_idle_connection_for_longer_than_a_balancer_does():
    [seconds] = re.findall(r"keepalive_timeout (\d+)s", (DEPLOY / "nginx.conf").read_text())
    assert 60 <= int(seconds) < KEEP_ALIVE_SECONDS


@pytest.mark.parametrize(("asked", "sent"), [("", False), ("on", True)])
def test_hsts_preload_is_sent_only_if_asked_for(asked, sent):
    production = dict.fromkeys(SECRETS, secrets.token_hex(32)) | {
        "CASINO_PRODUCTION": "on",
        "CASINO_ALLOWED_HOSTS": "a",
    }
    ask = "print(Client().get('/', secure=True, headers={'Host': 'a'})['Strict-Transport-Security'])"
    done = run(
        "shell",
        "-v0",
        "-c",
        f"from django.test import Client; {ask}",
        env=os.environ | production | {"CASINO_HSTS_PRELOAD": asked},
    )
    assert done.stdout.strip() == "max-age=31536000; includeSubDomains" + "; preload" * sent


def verify(folder, mistake=("", "")):
    """Return what systemd has to say of the units. It reports an unknown setting, and still exits with 0."""
    for unit in (DEPLOY / "systemd").iterdir():
        (folder / unit.name).write_text(deployed(f"systemd/{unit.name}", PLACES).replace(*mistake))
    units = [str(each).replace("@", "@8000") for each in folder.iterdir()]
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", *units], capture_output=True, text=True)
    return done.returncode, [line for line in done.stderr.splitlines() if "evenhand" in line]


@pytest.mark.slow
def test_systemd_finds_nothing_wrong_with_the_units(tmp_path):
    assert verify(tmp_path) == (0, [])
    assert "Unknown key" in verify(tmp_path, ("RestartSec", "RestartSeconds"))[1][0]


class Service:
    """Does with a unit's commands what systemd would."""

    def __init__(self, unit, instance, processes, env):
        text = deployed(f"systemd/{unit}.service", PLACES | {"%i": instance})
        self._settings, self._processes, self._env = dict(re.findall(r"^(\w+)=(.*)", text, re.M)), processes, env
        # The unit hides the user's home, so it must say where the data folder is.
        assert self._settings["Environment"] == f"CASINO_DATA={self._settings['WorkingDirectory']}"
        self.process = processes.start(env=env, program=shlex.split(self._settings["ExecStart"]))

    def wait_until_started(self):
        if check := self._settings.get("ExecStartPost"):
            subprocess.run(shlex.split(check), check=True, capture_output=True)

    def restart(self):
        family = self.process.family()
        self.process.terminate()
        assert self.process.wait(int(self._settings["TimeoutStopSec"])) == 0
        assert alive(family) == [], "systemd would now kill these"
        assert '"ERROR"' not in self.process.output
        self.process = self._processes.start(env=self._env, program=shlex.split(self._settings["ExecStart"]))
        self.wait_until_started()


@pytest.mark.slow
def test_restarting_each_process_in_turn_fails_no_request(migrated_folder, processes):
    folder, web_ports = migrated_folder, [reserve_port(), reserve_port()]
    postgres, valkey, nginx = Postgres(folder), Valkey(folder), Nginx(folder, *web_ports)
    with ExitStack() as stack:
        for server in (postgres, valkey, pgbouncer := PgBouncer(postgres), nginx):
            stack.callback(server.stop)
            server.ensure_running()
        env = production_environment(folder, nginx, **valkey.environment(), **pgbouncer.environment())
        assert run("setup", env=env | postgres.environment()).returncode == 0
        stack.enter_context(processes)
        units = [*(("evenhand-web@", port) for port in web_ports), ("evenhand-worker@", 1), ("evenhand-beat", "")]
        services = [Service(*each, processes, env) for each in units]
        for service in services:
            service.wait_until_started()
        bettors = Bettors(nginx, 6)
        staff_sign_in_and_links_lead_back(bettors.players[0], env)
        with bettors.playing():
            bettors.wait_for_new_rounds(3)
            for service in services:
                service.restart()
            bettors.wait_for_new_rounds(3)
        assert bettors.refusals == []
        bettors.require_nothing_lost_or_doubled()
        assert bettors.stream().until("balance", balance=bettors.players[0].balance)


def staff_sign_in_and_links_lead_back(player, env):
    password = run("staff", "ada", "--role=operator", env=env).stdout.split()[-1]
    with requests.Session() as browser:
        browser.trust_env, browser.verify = False, player.certificate
        page = browser.get(f"{player.server}/admin/")
        assert page.headers["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains"
        form = {"username": "ada", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        signed_in = browser.post(page.url, form, headers={"Origin": player.server})
        assert signed_in.url == f"{player.server}/admin/second-factor/"  # which production has all staff set up first
    assert player.get("games?limit=1")["next"].startswith(f"{player.server}/api/v1/games?")


@pytest.mark.slow
def test_a_web_process_that_is_stopping_finishes_a_download_and_closes_a_stream(player, processes):
    play_rounds(player, 3)
    server = processes.web(program=(sys.executable, "-c", WITH_SLOW_EXPORTS))
    stream, headers = Events(server, player.token), {"Authorization": f"Bearer {player.token}"}
    with requests.Session() as session:
        session.trust_env = False
        download = session.get(f"{server}/api/v1/rounds/export", headers=headers, stream=True)
        processes.last.terminate()
        while stream.next(seconds=3) != ENDED:
            pass
        assert len(download.json()["rounds"]) == 3
    assert processes.last.wait(10) == 0
