"""Where `up` and `web` listen."""

from argparse import ArgumentTypeError
from ipaddress import ip_address

from django.core.management.base import CommandParser

from casino.core.terminal import whole_number
from casino.runtime.ports import LOOPBACK


def add_address(parser: CommandParser) -> None:
    parser.add_argument("--host", type=_host, default=LOOPBACK, help="the IP address to listen on (%(default)s)")
    parser.add_argument("--port", type=whole_number(1, 65535), default=8000, help="(%(default)s)")


def _host(text: str) -> str:
    try:
        return str(ip_address(LOOPBACK if text == "localhost" else text))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not an IP address, such as 127.0.0.1 or 0.0.0.0") from None
