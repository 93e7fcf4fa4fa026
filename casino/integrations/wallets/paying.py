"""The outbox's batches of wins and rollbacks, and the probes that say whether a wallet is down."""

import asyncio
import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from cryptography.fernet import InvalidToken

from casino.core.encryption import decrypt_text
from casino.core.notifications import notify, player_channel
from casino.core.sql import array, run, send
from casino.integrations.models import Debt, Endpoint
from casino.integrations.outbox import Batch, Due
from casino.integrations.wallets import debts, wire
from casino.integrations.wallets.betting import any_game
from casino.players.models import Brand, Session
from casino.players.wallets import report_balances_sql
from games.rounds import attempts
from games.rounds.attempts import Call, Wager
from ledger.currencies import wallet_id_of
from ledger.models import Kind

ASKED_AMONG = 20  # of the latest sessions

_OWED = """
    SELECT id, player_id, (SELECT payout FROM rounds_round WHERE id = attempt.id),
        (SELECT external_id FROM players_player WHERE id = player_id), wallet_token, game, currency, stake, free_rounds
    FROM rounds_attempt attempt WHERE id = ANY($1)
"""


@dataclass(frozen=True, slots=True)
class _Owed:
    wager: Wager
    wallet_id: UUID  # of the account that mirrors it
    payout: int


class WalletBatch(Batch):
    at_once = 128
    slowest_retry = timedelta(minutes=1)
    longest_pause = timedelta(seconds=1)

    def __init__(self, endpoint: Endpoint, now: datetime) -> None:
        super().__init__(endpoint, now)
        self._brand, self._wallet = endpoint.brand, wire.Wallet.at(endpoint, now)
        self._owed = {each.wager.id: each for each in self._read_owed()}
        self._calls: list[Call] = []
        has_failed = endpoint.failures or any(each.type == Debt.ROLLBACK for each in self.due)
        self._probes = self._whom_to_ask_about() if has_failed or self._brand.wallet_down_since else []
        self._answers_probes: bool | None = None

    async def send(self, due: Due) -> str:
        owed = self._owed[due.subject]
        self._calls.append(call := await self._wallet.call(due.type, owed.wager, owed.payout))
        is_done = call.answer == wire.OK or (due.type, call.answer) == (Debt.ROLLBACK, wire.NO_SUCH_TRANSACTION)
        return "" if is_done else call.answer

    async def probe(self) -> None:
        """One bet that fails says little. A wallet is down only if it does not answer for a balance either, twice."""
        if self._probes:
            self._answers_probes = any(await asyncio.gather(*map(self._answers, self._probes)))

    def record_more(self, taken: Collection[Due], now: datetime) -> None:
        paid = {each.subject: self._owed[each.subject] for each in taken}
        debts.settle({key: (each.wallet_id, each.payout) for key, each in paid.items()}, Kind.TO_OPERATOR, now)
        said = [(paid[call.attempt].wallet_id, call.balance, call.at) for call in self._calls if call.attempt in paid]
        send(attempts.log_sql(self._calls), report_balances_sql(said))
        notify(*{player_channel(each.wallet_id) for each in paid.values()})
        self._record_health(has_taken_any=bool(taken), now=now)

    def _record_health(self, *, has_taken_any: bool, now: datetime) -> None:
        """With nobody to ask about and nothing owed, only a bet can find out, so bets are let through."""
        brand = Brand.objects.filter(slug=self._brand.slug)
        if not self._brand.wallet_down_since:
            if self._answers_probes is False and not has_taken_any:
                brand.update(wallet_down_since=now)
        elif has_taken_any or self._answers_probes or not (self._probes or self.endpoint.deliveries.exists()):
            brand.update(wallet_down_since=None)

    def _read_owed(self) -> Iterator[_Owed]:
        rows = run(_OWED, array(each.subject for each in self.due))
        for key, player, payout, name, token, game, code, stake, grant in rows:
            wager = Wager(key, self._brand.slug, name, _readable(token), game, self._brand.currency(code), stake, grant)
            yield _Owed(wager, wallet_id_of(player, code), payout or 0)

    def _whom_to_ask_about(self) -> list[Wager]:
        """Two real players, and other ones each time, since a wallet may fail for one alone."""
        known, game = {each.wager.external_id: each.wager for each in self._owed.values()}, any_game(self._brand)
        latest = Session.objects.filter(player__brand=self._brand).order_by("-created_at")[:ASKED_AMONG]
        for name, token, code in latest.values_list("player__external_id", "wallet_token", "currency"):
            known.setdefault(name, wire.about(self._brand, name, _readable(token), game, code))
        return (2 * random.sample(list(known.values()), min(len(known), 2)))[:2]

    async def _answers(self, wager: Wager) -> bool:
        """Even a refusal, as of a token that has expired, shows that it is there."""
        call = await self._wallet.call(wire.BALANCE, wager)
        return wire.has_status(call) and call.answer != wire.UNKNOWN_ERROR


def _readable(encrypted_token: str | None) -> str:
    """Decrypt a wallet token, or return "" if it is damaged. A wallet must take a win whatever its token is."""
    try:
        return decrypt_text(encrypted_token or "")
    except InvalidToken:
        return ""
