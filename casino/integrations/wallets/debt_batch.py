"""The outbox's batches of wins and rollbacks."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from casino.core.notifications import notify, player_channel
from casino.core.sql import Statement, array, send
from casino.integrations.models import Debt, Endpoint
from casino.integrations.outbox import SUBJECT_MISSING, Batch, Due
from casino.integrations.settlements import settlements_sql
from casino.integrations.wallets import debts, wire
from casino.integrations.wallets.health import Probe
from casino.players.wallets import report_balances_sql
from games.rounds import wallet_debits
from games.rounds.wallet_debits import Call, WalletRequest
from ledger.currencies import wallet_id_of
from ledger.models import Kind

# After a restore, a round's payout is in doubt only if something other than its own seeds decided it: a choice, or a
# live table's spin. Asking for free spins is no choice. A rollback is always in doubt, as the bet may have been played.
_OWED = """
    SELECT id, player_id, (SELECT external_id FROM players_player WHERE id = player_id),
        wallet_token, game, currency, stake, free_rounds,
        CASE status WHEN 'dead' THEN
            (SELECT min(answer) FROM rounds_walletcall WHERE attempt = owed.id AND kind = 'bet')
        END,
        in_doubt AND (status = 'dead' OR table_spin IS NOT NULL OR (
            SELECT count(*) > 0 FROM rounds_roundevent WHERE round = owed.id AND actor <> 'worker'
                AND type NOT IN ('RoundOpened', 'SpinsRequested', 'RoundResumed', 'FinishOrdered')
        ))
    FROM rounds_attempt owed WHERE id = ANY($1)
"""


@dataclass(frozen=True, slots=True)
class _Owed:
    wager: WalletRequest
    wallet_id: UUID  # of the account that mirrors it
    payout: int
    answer_to_bet: str | None  # for a rollback, if the bet got as far as an answer
    is_in_doubt: bool  # whether the wallet may have settled the bet differently, before a restore


class WalletBatch(Batch):
    at_once = 128
    slowest_retry = timedelta(minutes=1)
    longest_pause = timedelta(seconds=1)

    def __init__(self, endpoint: Endpoint, now: datetime) -> None:
        super().__init__(endpoint, now)
        self._wallet = wire.Wallet.at(endpoint)
        self._owed = {each.wager.id: each for each in self._read_owed()}
        self._calls: list[Call] = []
        is_suspect = endpoint.failures > 0 or any(each.type == Debt.ROLLBACK for each in self.due)
        self._probe = Probe(endpoint, [each.wager for each in self._owed.values()], is_suspect=is_suspect, now=now)

    async def send(self, due: Due) -> str:
        if not (owed := self._owed.get(due.subject)):
            return SUBJECT_MISSING
        self._calls.append(call := await self._wallet.call(due.type, owed.wager, owed.payout))
        is_needless = due.type == Debt.ROLLBACK and wire.has_nothing_to_roll_back(call.answer, owed.answer_to_bet)
        return "" if call.answer == wire.OK or is_needless else call.answer

    async def probe(self) -> None:
        await self._probe.send()

    def record_more(self, taken: Collection[Due], now: datetime) -> None:
        paid = {each.subject: self._owed[each.subject] for each in taken}
        # Many wallets answer RS_OK to a transaction_uuid that they know, without comparing its amount.
        unconfirmed = [
            call.attempt for call in self._calls if call.answer == wire.OK and paid[call.attempt].is_in_doubt
        ]
        payouts = {key: (each.wallet_id, each.payout) for key, each in paid.items()}
        debts.settle(payouts, Kind.TO_OPERATOR, now, unconfirmed=unconfirmed)
        said = [(paid[call.attempt].wallet_id, call.balance, call.at) for call in self._calls if call.attempt in paid]
        send(wallet_debits.log_sql(self._calls), report_balances_sql(said))
        notify(*{player_channel(each.wallet_id) for each in paid.values()})
        self._probe.record(has_taken_any=bool(taken), now=now)

    def _read_owed(self) -> Iterator[_Owed]:
        """Read what is due. A win whose payout cannot be read is left out, and so is never sent as a win of 0."""
        brand, wins = self.endpoint.brand, {each.subject for each in self.due if each.type == Debt.WIN}
        rows, settlements = Statement(_OWED, array(each.subject for each in self.due), then=list), settlements_sql(wins)
        send(rows, settlements)
        for key, player, name, token, game, code, stake, grant, answer_to_bet, is_in_doubt in rows.result:
            if key in wins and key not in settlements.result:
                continue
            wager = WalletRequest(
                key, brand.slug, name, wire.stored_token(token), game, brand.currency(code), stake, grant
            )
            payout = settlements.result[key].payout if key in wins else 0
            yield _Owed(wager, wallet_id_of(player, code), payout, answer_to_bet, is_in_doubt)
