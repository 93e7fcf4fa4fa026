"""A bet as its player asked for it, and the refusals that only ask the caller to wait or to go on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import UUID

from casino.core import idempotency
from casino.core.refusals import Busy, Refusal, WalletUnavailable, WrongState
from games.rounds.models import WalletDebit
from games.rounds.wallet_debits import Call, WalletRequest
from ledger.currencies import COIN, wallet_id_of


@dataclass(frozen=True, kw_only=True, eq=False)
class Bet:
    """One request to stake: to open a round, or to add a further stake to the round that `adds_to` names.

    Two requests are different bets, even if they ask for the same thing.
    """

    player_id: UUID
    key: str  # the idempotency key
    game: str
    bet: dict[str, Any]  # in the form that the game's engine reads. A free round may leave it empty
    currency: str = COIN
    rules_version: int | None = None  # if set, the bet is refused under any other version of the rules
    server_seed_hash: str | None = None  # if set, the bet is refused under any other seed pair
    table_spin: int | None = None  # the number of the spin, for a live bet
    adds_to: UUID | None = None  # the open round, if this bet is the further stake that an action costs
    free_rounds: UUID | None = None  # the grant to play from
    token_hash: bytes | None = None  # if set, the bet is refused unless this token's session is still live
    wallet_token: str | None = field(default=None, repr=False)  # the session's, if its brand has its own wallet
    debit_call: Call | None = None  # the call in which that wallet took the stake, once it has
    rejection: Refusal | None = None  # a rate limit's or load shedding's, which applies unless the bet is a repeat

    @property
    def wallet_id(self) -> UUID:
        return wallet_id_of(self.player_id, self.currency)

    @cached_property
    def keyed(self) -> idempotency.Keyed:
        """The idempotency key, with the fields that a repeat must match. Stored keys depend on this exact list."""
        request: list[object] = ["bet", self.game, self.bet, self.rules_version, self.table_spin]
        if self.currency != COIN or self.free_rounds:
            request += [self.currency, self.free_rounds]
        return idempotency.Keyed(self.player_id, self.key, request)


class PlayerLocked(Busy):
    """Another transaction, or another bet in the batch, holds the player or the wallet. Try a later batch."""

    def __init__(self) -> None:
        super().__init__("Other requests are using the same wallet. Try again.")


class DebitInProgress(WalletUnavailable):
    """The operator's wallet is being called for a bet with the same key or game. Try again when that debit ends."""

    def __init__(self, debit: WalletDebit, *, is_for_same_request: bool) -> None:
        super().__init__("Your wallet has yet to answer for your last bet. Try again.")
        self.debit, self.is_for_same_request = debit, is_for_same_request


class NothingToDebit(WrongState):
    """The bet needs no wallet debit, as when it repeats a bet that was accepted. Go straight on to accept it."""

    def __init__(self) -> None:
        super().__init__("This bet needs nothing from the operator's wallet.")


class DebitBegun(WalletUnavailable):
    """An action's further stake must come from the operator's wallet. Send `request`, and take the action again."""

    def __init__(self, request: WalletRequest) -> None:
        super().__init__("Your wallet has yet to take this stake. Try again.")
        self.request = request
