"""Clients that stall, before, during or after their request, on the real server."""

import json
import socket
import sys
from contextlib import closing, suppress
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
import requests

from casino.runtime import ports
from casino.runtime.scheduling import allow_open_files
from tests.support.api import Caller
from tests.support.play import play_rounds
from tests.support.processes import command_of, eventually
from tests.support.streams import Events

HEAD = b"POST %s HTTP/1.1\r\nHost: localhost\r\nIdempotency-Key: k\r\nContent-Length: 99\r\n%s\r\n{"


def sent(server, data, buffer=None):
    client = socket.socket()
    client.settimeout(20)
    if buffer:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer)
    client.connect((ports.LOOPBACK, urlsplit(server).port))
    client.sendall(data)
    return client


def all_received(client):
    received = b""
    with closing(client), suppress(ConnectionResetError):
        while part := client.recv(65536):
            received += part
    return received


def test_stalled_bodies_hold_up_nobody_not_even_their_own_retry(server, player):
    allow_open_files(2000)
    own = f"Authorization: Bearer {player.token}\r\n".encode()
    kinds = [(b"/api/v1/rounds", own), (b"/api/v1/players", b""), (b"/admin/login/", b"")]
    stalled = [sent(server, HEAD % kind) for kind in kinds * 100]
    assert Caller(player.token, server=server).bet(key="k").status == 202
    assert requests.get(f"{server}/admin/login/", timeout=10).status_code == 200
    for client in stalled:
        client.setblocking(False)
        with closing(client), pytest.raises(BlockingIOError):  # so it was still stalled
            client.recv(1)


def test_a_flood_of_probes_takes_one_connection_to_the_database(server, postgres, superuser):
    with psycopg.connect(postgres.url(postgres.SUPERUSER)) as blocker:
        blocker.execute("LOCK rules_game")
        probes = [
            sent(server, b"GET /readyz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n") for _ in range(200)
        ]
        assert requests.get(f"{server}/healthz", timeout=10).status_code == 200
        assert len(eventually(lambda: superuser("SELECT pid FROM pg_locks WHERE NOT granted"))) == 1
    assert {all_received(probe)[9:12] for probe in probes} <= {b"200", b"503"}


def test_headers_without_end_are_refused(server):
    client = sent(server, b"GET / HTTP/1.1\r\nHost: localhost\r\nLong: " + b"x" * 400_000)
    assert b"at most 400,000 bytes" in all_received(client)


@pytest.mark.slow
def test_a_client_that_stalls_is_dropped(processes, player):
    url = processes.web(CASINO_CLIENT_TIMEOUT="2")
    silent, in_headers = sent(url, b""), sent(url, b"GET / HTTP/1.1\r\nHost: loc")
    in_body = sent(url, HEAD % (b"/api/v1/players", b""))
    assert all_received(silent) == all_received(in_headers) == b""
    assert json.loads(all_received(in_body).partition(b"\r\n\r\n")[2])["code"] == "request_timeout"
    if sys.platform != "linux":
        return

    request = f"GET /api/v1/stream HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {player.token}\r\n\r\n"
    slow, quick = sent(url, request.encode(), buffer=1024), Events(url, player.token)

    def is_connected():
        return any(each.raddr == slow.getsockname() for each in psutil.Process(processes.last.pid).net_connections())

    assert is_connected()
    for _ in range(30):
        assert quick.until("round", id=play_rounds(player, 1, stake=10)[0], status="settled")
    eventually(lambda: not is_connected(), seconds=30)
    assert quick.until("round", id=play_rounds(player, 1, stake=10)[0], status="settled")
    assert processes.last.output == ""


@pytest.mark.slow
def test_several_processes_share_a_port_and_one_that_dies_is_replaced(processes, player):
    player.server = processes.web(CASINO_WEB_PROCESSES="2")

    def serving():
        return {each for each in processes.last.children() if "spawn_main" in " ".join(command_of(each))}

    first, _ = eventually(lambda: len(serving()) == 2 and serving())
    first.kill()
    eventually(lambda: len(serving() - {first}) == 2)
    assert player.bet().status == 202
