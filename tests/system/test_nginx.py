"""The files for nginx in deploy/, in a real nginx: open streams must not keep bets out."""

import ssl
from contextlib import ExitStack, closing
from http.client import HTTPSConnection
from urllib.parse import urlsplit

import pytest
import requests

from benchmarks.stand_ins.deployment import Nginx
from casino.runtime.ports import LOOPBACK
from casino.runtime.scheduling import allow_open_files
from tests.support.api import Caller
from tests.support.tables import GAME, LiveTable

pytestmark = pytest.mark.slow

BET_BESIDE_STREAMS = """async (token) => {
  const headers = { Authorization: `Bearer ${token}`, "Idempotency-Key": "beside streams" };
  const send = (path, options) => fetch(`/api/v1/${path}`, { headers, cache: "no-store", ...options });
  const signal = AbortSignal.timeout(20000);
  const streams = await Promise.all(Array.from({ length: 8 }, () => send("stream", { signal })));
  const firstEvents = await Promise.all(streams.map((stream) => stream.body.getReader().read()));
  const bet = await send("rounds", { method: "POST", body: '{"game": "bingo", "stake": 100}', signal });
  const games = await (await send("games?limit=1", { signal })).json();
  return [firstEvents.filter(({ value }) => value.length).length, bet.status, new URL(games.next).host];
}"""


@pytest.fixture
def nginx(server, folder):
    allow_open_files(2000)
    started = Nginx(folder, urlsplit(server).port)
    started.ensure_running()
    yield started
    started.stop()


def test_a_browser_with_eight_open_streams_can_still_bet(nginx, player, chromium):
    with chromium.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(f"https://{LOOPBACK}:{nginx.port}/")
        assert page.evaluate(BET_BESIDE_STREAMS, player.token) == [8, 202, f"{LOOPBACK}:{nginx.port}"]


def test_more_streams_than_nginx_allows_by_default_leave_room_for_a_bet(nginx, player):
    LiveTable()
    tls = ssl.create_default_context(cafile=nginx.certificate)
    with ExitStack() as streams:
        for _ in range(300):
            stream = streams.enter_context(closing(HTTPSConnection(LOOPBACK, nginx.port, timeout=30, context=tls)))
            stream.request("GET", f"/api/v1/stream?table={GAME}")
            assert streams.enter_context(stream.getresponse()).readline() == b"event: table\n"
        caller = Caller(player.token, server=f"https://{LOOPBACK}:{nginx.port}", certificate=str(nginx.certificate))
        assert caller.bet().status == 202


def test_an_upload_that_is_a_little_too_large_gets_our_own_page(nginx):
    with requests.Session() as browser:
        browser.trust_env, browser.verify = False, str(nginx.certificate)
        page = browser.post(f"https://{LOOPBACK}:{nginx.port}/admin/login/", files={"file": b"x" * 9_500_000})
    assert (page.status_code, "A file may have at most 8 MiB" in page.text) == (413, True)
