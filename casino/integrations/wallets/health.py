"""Asking a wallet for balances, to learn whether it works, and whether it accepts a new signing key."""

import asyncio
import random
from collections.abc import Iterable
from datetime import datetime

from casino.integrations.models import Endpoint
from casino.integrations.wallets import wire
from casino.integrations.wallets.betting import any_game
from casino.players.models import Brand, Session
from games.rounds.wallet_debits import Call, WalletRequest

ASKED_AMONG = 20  # of the latest sessions
QUESTIONS = 2


class Probe:
    """One check of a wallet, made beside a batch of wins and rollbacks. Making one reads all that sending it needs.

    One bet that fails says little, so a wallet is down only if it also fails to answer two questions about balances.
    """

    def __init__(self, endpoint: Endpoint, owed: Iterable[WalletRequest], *, is_suspect: bool, now: datetime) -> None:
        self._endpoint, self._brand = endpoint, endpoint.brand
        asks_health = bool(is_suspect or endpoint.needs_probe or self._brand.wallet_down_since)
        self._wallet = wire.Wallet.at(endpoint) if asks_health else None
        self._with_new_key = wire.Wallet.with_newest_key(endpoint) if endpoint.has_key_to_try(now) else None
        self._players = self._whom_to_ask_about(owed) if self._wallet or self._with_new_key else []
        self._calls: list[Call] = []
        self._calls_with_new_key: list[Call] = []

    async def send(self) -> None:
        self._calls, self._calls_with_new_key = await asyncio.gather(
            self._ask(self._wallet), self._ask(self._with_new_key)
        )

    def record(self, *, has_taken_any: bool, now: datetime) -> None:
        """Store what was learnt. `has_taken_any` says whether the wallet took any call of the batch."""
        endpoint, brand = Endpoint.objects.filter(pk=self._endpoint.pk), Brand.objects.filter(pk=self._brand.pk)
        if self._endpoint.needs_probe:
            endpoint.update(needs_probe=False)
        if accepts_new_key := any(map(wire.shows_a_working_wallet, self._calls_with_new_key)):
            endpoint.filter(secret=self._endpoint.secret).update(old_secret=None, old_secret_until=None)
        works = has_taken_any or accepts_new_key or any(map(wire.shows_a_working_wallet, self._calls))
        if self._calls and not works:
            endpoint.update(last_error=self._calls[-1].answer)
            brand.filter(wallet_down_since=None).update(wallet_down_since=now)
        elif self._brand.wallet_down_since and (works or not self._endpoint.deliveries.exists()):
            # With nobody to ask about and nothing owed, only a bet can find out, so bets are let through.
            brand.update(wallet_down_since=None)

    async def _ask(self, wallet: wire.Wallet | None) -> list[Call]:
        return await asyncio.gather(*(wallet.call(wire.BALANCE, each) for each in self._players)) if wallet else []

    def _whom_to_ask_about(self, owed: Iterable[WalletRequest]) -> list[WalletRequest]:
        """Choose two real players, and other ones each time, since a wallet may fail for one player alone."""
        known, game = {each.external_id: each for each in owed}, any_game(self._brand)
        latest = Session.objects.filter(player__brand=self._brand).order_by("-created_at")[:ASKED_AMONG]
        for name, token, code in latest.values_list("player__external_id", "wallet_token", "currency"):
            known.setdefault(name, wire.about(self._brand, name, wire.stored_token(token), game, code))
        chosen = random.sample(list(known.values()), min(len(known), QUESTIONS))
        return (QUESTIONS * chosen)[:QUESTIONS]
