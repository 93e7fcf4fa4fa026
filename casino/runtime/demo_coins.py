"""Keeping the demo's players in coins."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from casino.core import clock
from casino.players.coins import credit_or_debit
from casino.runtime.http import call
from ledger.models import Kind

LOW_BALANCE = 1000
TOP_UP = 5000


def top_up_if_low(url: str, round_: Mapping[str, Any], headers: dict[str, str]) -> None:
    """Credit the player who has just been answered with this round, if it left them with few coins."""
    if round_["balance"] < LOW_BALANCE:
        player_id, key = UUID(call("GET", f"{url}/api/v1/me", headers=headers).body["id"]), round_["id"]
        credit_or_debit(
            Kind.CREDIT, player_id=player_id, amount=TOP_UP, reason="Demo", key=key, by=None, now=clock.now()
        )
