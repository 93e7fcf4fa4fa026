"""A request that asks to change protocol is served over HTTP/1.1, as if it had not asked."""

import json
import socket
from contextlib import contextmanager
from http.client import parse_headers
from urllib.parse import urlsplit

import pytest

from casino.runtime.ports import LOOPBACK
from games.sdk.stream import commitment

# The first two are what `curl --http2` and Java's HttpClient add to a request for an http:// address.
UPGRADES = {
    "curl": b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n",
    "java": b"Connection: Upgrade, HTTP2-Settings\r\n"
    b"HTTP2-Settings: AAEAAEAAAAIAAAAAAAMAAAAAAAQBAAAAAAUAAEAAAAYABgAA\r\nUpgrade: h2c\r\n",
    "websocket": b"connection: keep-alive, upgrade\r\nUPGRADE: websocket\r\n",
}
NUMBERS = {commitment(f"{number:064}"): number for number in (10, 20, 30, 40)}
HEAD = b"POST /api/v1/verify HTTP/1.1\r\nHost: localhost\r\n"


def verification(number, headers, chunked=False):
    """Return a request to verify a round. Its answer has the hash of the server seed that the number stands for."""
    seeds = {"server_seed": f"{number:064}", "client_seed": "mine", "nonce": 0}
    body = json.dumps({"game": "bingo", "stake": 10, "rules_version": 1, **seeds}).encode()
    if not chunked:
        return HEAD + headers + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:7], body[7:], b""))
    return HEAD + headers + b"Transfer-Encoding: chunked\r\n\r\n" + chunks


@contextmanager
def connected(server):
    with socket.create_connection((LOOPBACK, urlsplit(server).port), timeout=20) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with client.makefile("rb") as answers:
            yield client, answers


def read_answer(answers):
    status = int(answers.readline().split()[1])
    return status, answers.read(int(parse_headers(answers).get("Content-Length", 0)))


def read_number(answers):
    status, content = read_answer(answers)
    assert status == 200, content
    return NUMBERS[json.loads(content)["server_seed_hash"]]


@pytest.mark.parametrize("chunked", [False, True], ids=["length", "chunked"])
@pytest.mark.parametrize("upgrade", UPGRADES.values(), ids=UPGRADES)
def test_the_body_arrives_whole_or_split_and_the_connection_stays_open(server, upgrade, chunked):
    request = verification(20, upgrade, chunked)
    end_of_head = request.index(b"\r\n\r\n") + 4
    with connected(server) as (client, answers):
        for cut in (len(request), end_of_head - 30, end_of_head - 1, end_of_head, end_of_head + 5):
            client.sendall(request[:cut])
            with connected(server) as (other, others_answers):  # by its answer, the server has read the first part
                other.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert read_answer(others_answers)[0] == 200
            client.sendall(request[cut:])
            assert read_number(answers) == 20


def test_pipelined_requests_are_each_answered_once_and_in_order(server):
    upgrade = UPGRADES["curl"]
    without_body = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n" + upgrade + b"\r\n"
    requests = [verification(10, b""), verification(20, upgrade), verification(30, upgrade, chunked=True), without_body]
    with connected(server) as (client, answers):
        client.sendall(b"".join([*requests, verification(40, b"Connection: close, upgrade\r\nUpgrade: h2c\r\n")]))
        assert [read_number(answers) for _ in range(3)] == [10, 20, 30]
        assert read_answer(answers) == (200, b'{"status":"ok"}')
        assert (read_number(answers), answers.read()) == (40, b"")


def test_a_client_that_waits_to_be_asked_for_its_body_is_asked(server):
    head, separator, body = verification(20, UPGRADES["curl"] + b"Expect: 100-continue\r\n").partition(b"\r\n\r\n")
    with connected(server) as (client, answers):
        client.sendall(head + separator)
        assert read_answer(answers) == (100, b"")
        client.sendall(body)
        assert read_number(answers) == 20


@pytest.mark.parametrize(
    "request_",
    [
        b"CONNECT localhost:1 HTTP/1.1\r\nHost: localhost\r\n\r\n",
        verification(20, UPGRADES["curl"] + b"Content-Length: 3\r\n", chunked=True),
        HEAD + UPGRADES["curl"] + b"Transfer-Encoding: chunked\r\n\r\nnot a chunk\r\n",
    ],
    ids=["a tunnel", "two lengths", "a broken chunk"],
)
def test_a_malformed_request_is_still_refused_and_its_connection_closed(server, request_):
    with connected(server) as (client, answers):
        client.sendall(request_)
        assert (read_answer(answers)[0], answers.read()) == (400, b"")
