"""Which addresses an outgoing call may connect to.

Operators choose the URLs of their webhooks and wallets. In production, such a URL must not lead into the network that
the casino itself runs in, so only public addresses are called, and those in CASINO_PRIVATE_NETWORKS. The check is made
as each socket is opened, after the name has been resolved, so a name that changes its address cannot get past it.
"""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any

from django.conf import settings

from casino.core.usage import UsageError

REFUSED = "Its address, or its proxy's, is private, and is not in CASINO_PRIVATE_NETWORKS."

Network = IPv4Network | IPv6Network


def parse(listed: Iterable[str]) -> list[Network]:
    try:
        return [ip_network(each) for each in listed]
    except ValueError as error:
        raise UsageError(f"CASINO_PRIVATE_NETWORKS must list networks such as 10.20.0.0/16: {error}.") from None


def may_be_called(host: str, private_networks: Iterable[Network]) -> bool:
    address = ip_address(host)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return address.is_global or any(address in network for network in private_networks)


def open_socket(address_info: tuple[Any, ...]) -> socket.socket:
    """Make the socket for one of `getaddrinfo`'s results, or raise an `OSError` whose text is `REFUSED`."""
    family, kind, protocol, _name, (host, *_port) = address_info
    if settings.PRODUCTION and not may_be_called(host, settings.PRIVATE_NETWORKS):
        raise OSError(REFUSED)
    return socket.socket(family, kind, protocol)
