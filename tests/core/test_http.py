"""Outgoing calls, made to servers and a proxy that each test starts on loopback."""

import asyncio
import os

import pytest

from casino.core import http, networks
from tests.support.endpoint import Receiver


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Receiver() as started:
        yield started


@pytest.fixture
def proxy(server):
    """It answers for itself, and passes nothing on."""
    with Receiver(202) as started:
        started.url = started.url.removesuffix("/hooks")
        yield started


def post(url):
    async def once():
        try:
            return await http.post(url, b"{}", {}, 10)
        finally:
            await http.close()

    return asyncio.run(once())


@pytest.mark.parametrize(
    ("written", "arrives"),
    [
        ("?sig=ab%2Fcd%3D", None),
        ("/a%2fb/%7Eme/../c?x=%3a%40+%20&y=[1]&z=100%", None),
        ("", None),
        ("/bolão?q=é%2F#part", "/bol%C3%A3o?q=%C3%A9%2F"),
    ],
)
def test_a_url_arrives_as_it_was_written(server, written, arrives):
    assert post(server.url + written).status == 204
    assert server.requests[0][0] == "/hooks" + (arrives or written)


def test_a_call_goes_through_the_proxy_unless_its_host_is_excepted(server, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//name:word@"))
    assert post(url := f"{server.url}?sig=ab%2Fcd%3D").status == 202
    [(asked, _, headers)] = proxy.requests
    assert (asked, headers["Proxy-Authorization"], server.requests) == (url, "Basic bmFtZTp3b3Jk", [])
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert (post(url).status, len(proxy.requests)) == (204, 1)


def test_an_https_call_asks_the_proxy_for_a_tunnel_and_names_its_refusal(server, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    assert post(server.url.replace("http:", "https:")).in_words == "The proxy answered 501."  # it has no CONNECT


def test_a_password_in_netrc_is_not_sent_to_an_operator(server, proxy, monkeypatch, tmp_path):
    (netrc := tmp_path / "netrc").write_text("default login name password word")
    for name, value in {"NETRC": str(netrc), "HTTPS_PROXY": proxy.url}.items():
        monkeypatch.setenv(name, value)
    post(server.url)
    assert "Authorization" not in server.requests[0][2]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_in_production_a_private_address_is_called_only_if_it_is_listed(server, settings, host):
    url, settings.PRODUCTION = server.url.replace("127.0.0.1", host), True
    assert (post(url).in_words, server.requests) == (networks.REFUSED, [])
    settings.PRIVATE_NETWORKS = networks.parse(["127.0.0.1"])
    assert post(url).status == 204


def test_which_addresses_count_as_private():
    """This only classifies them, and connects to none."""
    listed = networks.parse(["10.20.0.0/16"])
    private = ("10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "::1", "fd00::1")
    assert not any(networks.may_be_called(each, listed) for each in (*private, "fe80::1%eth0", "::ffff:10.0.0.1"))
    assert all(networks.may_be_called(each, listed) for each in ("10.20.3.4", "11.0.0.1", "2600::1"))
