"""Funding sources: where a round's stake comes from, and where its payout goes.

The checks, the ledger's entries and the worker call `FundingSource`, and never ask which source they have. What is
particular to a source is reading its facts, calling another service before the round opens, and auditing its own
records.

To add a source:

1. Subclass `FundingSource` here, and return it from `source_for`, which `checks.py` calls with the bet's facts.
2. Read whatever it needs to know in `FactsQuery` (`facts.py`).
3. Record what selects it, and any share of the stake that it pays, so that `source_of` finds the same source for the
   worker and the audit. That is a field in a new version of `RoundOpened`, with an upcast for the older ones
   (`events.py`); the same field in `Summary` (`state.py`); and a column in `models.py` and `store.py`. The column's
   migration must also replace the view `rounds_round`, which migration 0014 last defined.
4. If it needs a new kind of transfer, search for `FROM_OPERATOR`, and treat the new kind in each place: the ledger's
   models and house accounts, the audit and the reports. `casino/api/views/wallet.py` decides whether players see it.
5. Only if it must call another service before the round opens, do so in `casino/api/realtime/betting.py`.

A round moves one wallet, and `moves_for` posts every kind but `Kind.STAKE` as a credit. So a source that holds a
balance of its own, such as a bonus, first transfers its share into that wallet, and then stakes the whole, as
`OperatorWallet` does.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from casino.core.ids import new_id
from casino.core.refusals import Invalid, RulesChanged, WalletUnavailable
from casino.core.sql import Statement
from casino.players.wallets import report_balances_sql
from games.rounds import free_rounds, wallet_debits
from games.rounds.bets import Bet
from games.rounds.facts import Facts
from games.rounds.state import Entry, Round, Summary
from games.rounds.wallet_debits import WalletRequest
from ledger import operations as ledger
from ledger.models import ENTRIES_FOR_EACH_STAKE, ENTRY_NUMBERS, Kind


@dataclass(frozen=True)
class FundingSource(ABC):
    """One way of paying for rounds. The methods are listed in the order in which a bet meets them."""

    def bet_to_play(self, bet: Bet, facts: Facts) -> dict[str, Any]:
        """Return the bet that the game's engine is to read."""
        return bet.bet

    def cost(self, stake: int) -> int:
        """Return how much of a stake the player pays, which is what counts against the player's limits."""
        return self.stake_transfers(stake).get(Kind.STAKE, 0)

    def require_funds(self, bet: Bet, facts: Facts, stake: int) -> None:  # noqa: B027
        """Raise a refusal if this source cannot cover the stake."""

    def require_reserved(self, bet: Bet, facts: Facts, stake: int) -> None:  # noqa: B027
        """Raise a refusal if the stake had to be taken outside our database first, and has not been."""

    def reserve_sql(self, bets: Sequence[Bet]) -> list[Statement[None]]:
        """Return what to write, besides transfers, in the transaction that records these bets' stakes."""
        return []

    @abstractmethod
    def stake_transfers(self, amount: int) -> dict[Kind, int]:
        """Return the kinds and amounts of the transfers that take a stake, in the order in which they are posted."""

    @abstractmethod
    def payout_transfers(self, amount: int) -> dict[Kind, int]:
        """Return the kinds and amounts of the transfers that pay a win."""


@dataclass(frozen=True)
class LedgerBalance(FundingSource):
    """The player's balance in our ledger."""

    def require_funds(self, bet: Bet, facts: Facts, stake: int) -> None:
        ledger.require_funds(facts.wallets[bet.wallet_id], stake, facts.account.currency(bet.currency))

    def stake_transfers(self, amount: int) -> dict[Kind, int]:
        return {Kind.STAKE: amount}

    def payout_transfers(self, amount: int) -> dict[Kind, int]:
        return {Kind.PAYOUT: amount}


@dataclass(frozen=True)
class FreeRoundGrant(FundingSource):
    """A grant of free rounds. A round uses up one of them in place of a stake, and promotions pay its win."""

    def bet_to_play(self, bet: Bet, facts: Facts) -> dict[str, Any]:
        grant = free_rounds.require_left(
            facts.grant, player_id=bet.player_id, game=bet.game, currency=bet.currency, now=facts.now
        )
        if bet.bet not in ({}, grant.bet):
            raise Invalid({"free_rounds": ["A free round is played at the bet that was granted. Leave yours out."]})
        return dict(grant.bet)

    def reserve_sql(self, bets: Sequence[Bet]) -> list[Statement[None]]:
        return [free_rounds.use_one_of_each_sql([bet.free_rounds for bet in bets if bet.free_rounds])]

    def stake_transfers(self, amount: int) -> dict[Kind, int]:
        return {}

    def payout_transfers(self, amount: int) -> dict[Kind, int]:
        return {Kind.FREE_PAYOUT: amount}


@dataclass(frozen=True)
class OperatorWallet(FundingSource):
    """The operator's own (seamless) wallet, which must agree to every bet, even a free one.

    The ledger mirrors the round through one of the other sources. The cost comes in from the operator and is staked
    at once. The payout stays in the ledger, as a debt, until the outbox has delivered it to the operator's wallet.
    """

    mirror: FundingSource

    def bet_to_play(self, bet: Bet, facts: Facts) -> dict[str, Any]:
        return self.mirror.bet_to_play(bet, facts)

    def require_funds(self, bet: Bet, facts: Facts, stake: int) -> None:
        # Only the operator knows the balance, so this asks only whether the wallet can be called.
        if not bet.debit_call and (bet.wallet_token is None or facts.account.wallet_down_since):
            raise WalletUnavailable("Your wallet is not answering, so the bet was not placed. Try again later.")

    def require_reserved(self, bet: Bet, facts: Facts, stake: int) -> None:
        if not facts.own_debit:
            raise WalletUnavailable(wallet_debits.UNAVAILABLE)
        if facts.own_debit.stake != self.cost(stake):
            raise RulesChanged(f"The rules of {bet.game} have just changed what this bet costs.")

    def reserve_sql(self, bets: Sequence[Bet]) -> list[Statement[None]]:
        calls = {bet.wallet_id: bet.debit_call for bet in bets if bet.debit_call}
        return [
            *self.mirror.reserve_sql(bets),
            wallet_debits.mark_played_sql([call.attempt for call in calls.values()]),
            wallet_debits.log_sql(list(calls.values())),
            report_balances_sql((wallet_id, call.balance, call.at) for wallet_id, call in calls.items()),
        ]

    def stake_transfers(self, amount: int) -> dict[Kind, int]:
        cost, mirrored = self.mirror.cost(amount), self.mirror.stake_transfers(amount)
        return {Kind.FROM_OPERATOR: cost, **mirrored} if cost else mirrored

    def payout_transfers(self, amount: int) -> dict[Kind, int]:
        return self.mirror.payout_transfers(amount)


def source_for(*, is_free: bool, is_external: bool) -> FundingSource:
    """Choose the funding source for a bet that is free or not, in a brand that has its own wallet or not."""
    source = FreeRoundGrant() if is_free else LedgerBalance()
    return OperatorWallet(mirror=source) if is_external else source


def source_of(summary: Summary) -> FundingSource:
    """Return the funding source that a round was opened with."""
    return source_for(is_free=bool(summary.free_rounds), is_external=summary.external)


def wallet_request_for(bet: Bet, facts: Facts, cost: int) -> WalletRequest:
    """Return a new request that asks the operator's wallet for what a bet costs."""
    return WalletRequest(
        id=new_id(facts.now),
        brand=facts.account.brand,
        external_id=facts.account.external_id,
        wallet_token=bet.wallet_token or "",
        game=bet.game,
        currency=facts.account.currency(bet.currency),
        stake=cost,
        free_rounds=bet.free_rounds,
        adds_to=bet.adds_to,
    )


def take_stakes_sql(staked: Mapping[Bet, Round], facts: Mapping[Bet, Facts], now: datetime) -> list[Statement[None]]:
    """Return the statements that take, from their funding sources, the stakes in these rounds' unsaved events."""
    wallets: ledger.Locked = {}
    moves: list[ledger.Move] = []
    bets_by_source = defaultdict(list)
    for bet, round_ in staked.items():
        stakes = list(moves_for(round_))
        moves += [*stakes, *_minutes_of_play(facts[bet].wallets, stakes, now)]
        wallets |= facts[bet].wallets
        bets_by_source[source_of(round_.summary)].append(bet)
    reservations = [statement for source, bets in bets_by_source.items() for statement in source.reserve_sql(bets)]
    return [*reservations, ledger.post_sql(wallets, moves, now=now)]


def _minutes_of_play(wallets: ledger.Locked, stakes: Sequence[ledger.Move], now: datetime) -> Iterator[ledger.Move]:
    """Count this minute of play in each of a bet's wallets that no stake counts it in, as for a free round."""
    staked_from = [move.wallet for move in stakes]
    for wallet in wallets.values():
        if wallet.id not in staked_from and wallet.is_new_minute(wallet.time_of_next(now)):
            yield ledger.Move(wallet.id, Kind.MINUTE, 0)


def moves_for(round_: Round) -> Iterator[ledger.Move]:
    """Yield the ledger's moves for the stakes and payouts that a round's unsaved events have caused."""
    summary = round_.summary
    source = source_of(summary)
    for entry in round_.unposted_entries:
        for kind, amount in _transfers_for(entry, source).items():
            if amount:  # a round that is lost has a payout of nothing, which needs no transfer
                change = -amount if kind == Kind.STAKE else amount
                yield ledger.Move(summary.wallet_id, kind, change, summary.id, number=_number_of(kind, entry))


def _transfers_for(entry: Entry, source: FundingSource) -> dict[Kind, int]:
    if entry.kind == Kind.JACKPOT:  # The brand funds its jackpots, however the round was paid for.
        return {Kind.JACKPOT: entry.amount}
    return source.stake_transfers(entry.amount) if entry.kind == Kind.STAKE else source.payout_transfers(entry.amount)


def _number_of(kind: Kind, entry: Entry) -> int:
    """Return a transfer's number in its round. The ledger takes each number once, so no entry is posted twice.

    The first stake and payout use the numbers 1 to 4, the second stake uses 5 and 6, and so on. Jackpots use 7.
    """
    return ENTRY_NUMBERS[kind] + (entry.ordinal - 1) * ENTRIES_FOR_EACH_STAKE
