"""What a web or worker process checks and prepares before it serves, so that no operator has to remember to."""

import logging
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings

from casino.core import clock, deployment, key_users
from casino.core.database import close_pool
from casino.core.usage import UsageError
from games.rules import drafts
from games.rules.operations import price_published, with_stale_prices
from games.seeds.vault import require_right_keys

log = logging.getLogger(__name__)


def prepare_to_serve(role: str) -> None:
    """Refuse a set-up that could lose bets or seeds, and bring the stored prices up to date."""
    _require_durable_database()
    require_right_keys()
    _refresh_prices()
    if role == "worker":
        drafts.ask_for_prices(clock.now())
    key_users.announce_while_running(role)


def _require_durable_database() -> None:
    if problems := deployment.durability_problems():
        raise UsageError("\n".join(f"{problem} Turn it on." for problem in problems))


def require_private_if_debugging(host: str) -> None:
    """Refuse to serve Django's debug pages, which can show a hidden seed, to any other machine."""
    is_behind_proxy = bool(settings.PROXIES or settings.SECURE_PROXY_SSL_HEADER)
    if settings.DEBUG and (is_behind_proxy or not all(map(_is_loopback, [host, *settings.ALLOWED_HOSTS]))):
        raise UsageError(
            "CASINO_DEBUG shows secrets, so it works only on a loopback address, with no proxy and no other name in "
            "CASINO_ALLOWED_HOSTS. Turn it off."
        )


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")).is_loopback
    return host == "localhost"


def _refresh_prices() -> None:
    """Price again the published versions whose game's code has changed since `casino setup` last ran.

    This happens only at start, so hosts that briefly run different code do not keep replacing each other's prices.
    A child process does the work, so that the memory which pricing takes is freed.
    """
    if with_stale_prices().exists():
        close_pool()
        with ProcessPoolExecutor(1) as child:
            for problem in child.submit(_price_and_disconnect).result():
                log.warning("%s", problem)


def _price_and_disconnect() -> list[str]:
    try:
        return price_published(now=clock.now())
    finally:
        close_pool()
