"""The failover of docs/running.md, carried out: nginx with TLS, PgBouncer, and a primary that is killed under load."""

import os
import re
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from types import SimpleNamespace

import pytest
import requests

from benchmarks.deployment import DEPLOY, Nginx, PgBouncer, Standby
from casino.runtime import ports
from casino.runtime.embedded import SECRETS
from casino.runtime.http import is_ready
from casino.runtime.servers import Postgres, Valkey
from casino.runtime.serving import KEEP_ALIVE_SECONDS
from tests.support.api import ADULT, Caller
from tests.support.folders import ROOT
from tests.support.processes import bare_environment, eventually, kill_all, run
from tests.support.streams import Events


def test_the_docs_show_the_very_files():
    page = (ROOT / "docs" / "running.md").read_text(encoding="utf-8")
    assert [file.name for file in DEPLOY.iterdir() if file.read_text() not in page] == []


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


@pytest.fixture
def site(migrated_folder, processes):
    folder = migrated_folder
    with ExitStack() as stack:

        def running(server):
            stack.callback(server.stop)
            server.ensure_running()
            return server

        primary, valkey = running(Postgres(folder)), running(Valkey(folder))
        pgbouncer, nginx = running(PgBouncer(primary)), running(Nginx(folder, web_port := ports.any_free()))
        env = bare_environment(CASINO_DATA=folder, CASINO_WEB_PROCESSES=1, CASINO_RATE_BETS="100000/minute")
        env |= {name: secrets.token_hex(32) for name in SECRETS}
        env |= valkey.environment() | pgbouncer.environment() | nginx.environment()
        assert run("setup", env=env | primary.environment()).returncode == 0
        standby = running(Standby(primary))
        assert "casino.W002" in run("check", "--deploy", env=env).stderr
        standby.follow()
        stack.enter_context(processes)
        started = [processes.start(*role, env=env) for role in (["web", "--port", web_port], ["worker"], ["beat"])]
        eventually(lambda: is_ready(f"http://{ports.LOOPBACK}:{web_port}"))
        url = f"https://{ports.LOOPBACK}:{nginx.port}"
        yield SimpleNamespace(
            url=url, env=env, primary=primary, standby=standby, pgbouncer=pgbouncer, nginx=nginx, started=started
        )


@pytest.mark.slow
def test_no_acknowledged_bet_is_lost_when_the_primary_is_killed(site):
    assert run("check", "--deploy", env=site.env).stderr == ""
    certificate, players = str(site.nginx.certificate), []
    for number in range(6):
        account = {"username": f"player{number}", "password": "a long password", "date_of_birth": ADULT}
        token = Caller(server=site.url, certificate=certificate).post("players", account)["token"]
        players.append(Caller(token, server=site.url, certificate=certificate))
    stream = Events(site.url, players[0].token, certificate=certificate)
    staff_sign_in_and_links_lead_back(site, players[0])

    is_over, acknowledged = threading.Event(), [{} for _ in players]

    def play(player, rounds):
        for number in count():
            while (answer := player.bet(10, key=str(number), wait=10)).status != 201:
                assert answer.status in (202, 503), answer.body
                if answer.status == 202:
                    rounds[answer["id"]] = None
            rounds[answer["id"]] = answer["payout"]
            if is_over.is_set():
                return

    def await_more_rounds():
        before = list(map(len, acknowledged))
        eventually(lambda: all(len(now) > then + 20 for now, then in zip(acknowledged, before, strict=True)))

    with ThreadPoolExecutor(len(players)) as pool:
        playing = pool.map(play, players, acknowledged)
        try:
            await_more_rounds()
            site.standby.stop()
            eventually(lambda: "wait for a standby" in players[0].get("/readyz").body.get("detail", ""))
            site.standby.follow()
            await_more_rounds()
            kill_all([postmaster := site.primary.process(), *postmaster.children()])
            eventually(lambda: players[0].get("/readyz").status == 503)
            site.standby.promote(), site.pgbouncer.point_at(site.standby)
            await_more_rounds()
        finally:
            is_over.set()
        list(playing)

    for player, rounds in zip(players, acknowledged, strict=True):
        assert {each["id"]: each["payout"] for each in player.everything("rounds")} == rounds
        assert player.balance == 10_000 + sum(rounds.values()) - 10 * len(rounds)
    assert stream.until("round", id=max(acknowledged[0]), status="settled")
    assert Events(site.url, players[0].token, certificate=certificate).until("balance", balance=players[0].balance)
    for command in (["audit"], ["rebuild", "--check"], ["setup"]):
        done = run(*command, env=site.env)
        assert done.returncode == 0, done.stdout + done.stderr
    assert [(each.poll(), '"ERROR"' in each.output) for each in site.started] == [(None, False)] * 3


def staff_sign_in_and_links_lead_back(site, player):
    password = run("staff", "ada", "--role=operator", env=site.env).stdout.split()[-1]
    with requests.Session() as browser:
        browser.trust_env, browser.verify = False, str(site.nginx.certificate)
        page = browser.get(f"{site.url}/admin/")
        assert page.headers["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains"
        form = {"username": "ada", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        signed_in = browser.post(page.url, form, headers={"Origin": site.url})
        assert signed_in.url == f"{site.url}/admin/second-factor/"  # which production has all staff set up first
    assert player.get("games?limit=1")["next"].startswith(f"{site.url}/api/v1/games?")
