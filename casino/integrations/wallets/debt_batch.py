"""Sends the outbox's batches of wins and rollbacks to an operator's wallet."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Min

from casino.core.database import bounded_transaction
from casino.core.notifications import notify, player_channel
from casino.integrations.models import Debt, Endpoint
from casino.integrations.outbox import SUBJECT_MISSING, Batch, Due
from casino.integrations.settlements import settlements_of
from casino.integrations.wallets import debts, wire
from casino.integrations.wallets.health import Probe
from casino.players.wallets import report_balances_sql
from games.rounds import store, wallet_debits
from games.rounds.models import Actor, DebitStatus, WalletCall, WalletDebit
from games.rounds.wallet_debits import Call, WalletRequest
from ledger.currencies import wallet_id_of
from ledger.models import Kind

# A player or staff can cause these events without making a choice that affects the payout.
_NOT_CHOICES = ("RoundOpened", "SpinsRequested", "RoundResumed", "FinishOrdered")


@dataclass(frozen=True, slots=True)
class _Owed:
    """All that is needed to send one win or rollback, and to record the answer."""

    request: WalletRequest
    wallet_id: UUID  # of the account that mirrors it
    payout: int
    answer_to_bet: str | None  # for a rollback, if the bet got as far as an answer
    is_in_doubt: bool  # whether the wallet may have settled the bet differently, before a restore


class WalletBatch(Batch):
    """The wins and rollbacks that are due for one wallet, with a probe of the wallet's health."""

    at_once = 128
    slowest_retry = timedelta(minutes=1)
    longest_pause = timedelta(seconds=1)

    def __init__(self, endpoint: Endpoint, now: datetime) -> None:
        super().__init__(endpoint, now)
        self._wallet = wire.Wallet.at(endpoint)
        with bounded_transaction():
            self._owed = {each.request.id: each for each in self._read_owed()}
        self._calls: list[Call] = []
        is_suspect = endpoint.failures > 0 or any(each.type == Debt.ROLLBACK for each in self.due)
        self._probe = Probe(endpoint, [each.request for each in self._owed.values()], is_suspect=is_suspect, now=now)

    async def send(self, due: Due) -> str:
        if not (owed := self._owed.get(due.subject)):
            return SUBJECT_MISSING
        self._calls.append(call := await self._wallet.call(due.type, owed.request, owed.payout))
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
        wallet_debits.log_sql(self._calls).run()
        report_balances_sql(said).run()
        notify(*{player_channel(each.wallet_id) for each in paid.values()})
        self._probe.record(has_taken_any=bool(taken), now=now)

    def _read_owed(self) -> Iterator[_Owed]:
        """Read what is due. A win whose payout cannot be read is left out, and so is never sent as a win of 0."""
        brand, wins = self.endpoint.brand, {each.subject for each in self.due if each.type == Debt.WIN}
        debits = list(WalletDebit.objects.filter(id__in=[each.subject for each in self.due]).select_related("player"))
        settlements, in_doubt = settlements_of(wins), _in_doubt(debits)
        dead = [debit.id for debit in debits if debit.status == DebitStatus.DEAD]
        bets = WalletCall.objects.filter(attempt__in=dead, kind=wire.BET)
        answers_to_bets = dict(bets.values_list("attempt").annotate(Min("answer")))
        for debit in debits:
            if debit.id in wins and debit.id not in settlements:
                continue
            request = WalletRequest(
                id=debit.id,
                brand=brand.slug,
                external_id=debit.player.external_id,
                wallet_token=wire.stored_token(debit.wallet_token),
                game=debit.game,
                currency=brand.currency(debit.currency),
                stake=debit.stake,
                free_rounds=debit.free_rounds,
                adds_to=debit.adds_to,
            )
            payout = settlements[debit.id].payout if debit.id in wins else 0
            wallet_id = wallet_id_of(debit.player_id, debit.currency)
            yield _Owed(request, wallet_id, payout, answers_to_bets.get(debit.id), debit.id in in_doubt)


def _in_doubt(debits: Collection[WalletDebit]) -> set[UUID]:
    """Return the ids of the debits that the wallet may have settled differently, in commits that a restore lost.

    A payout is in doubt only if something other than the round's own seeds decided it: a choice, or a live table's
    spin. A rollback is always in doubt, because the bet may have been played.
    """
    marked = {debit.id: debit for debit in debits if debit.in_doubt}
    histories = store.histories(marked) if marked else {}
    return {
        debit_id
        for debit_id, debit in marked.items()
        if debit.status == DebitStatus.DEAD
        or debit.table_spin is not None
        or any(record.actor != Actor.WORKER and record.type not in _NOT_CHOICES for record in histories[debit_id])
    }
