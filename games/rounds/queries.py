"""Reading rounds as their player sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet, Subquery, Sum

from casino.core.database import run
from games.rounds import store
from games.rounds.models import OPEN, RoundRow
from games.rounds.state import Round, fold
from ledger.models import Wallet

_BALANCE_AND_REVEALS = """
    SELECT balance, ARRAY(SELECT ARRAY[commitment_id, server_seed] FROM seeds_reveal WHERE commitment_id = ANY(%s))
    FROM ledger_wallet WHERE id = %s
"""


@dataclass(frozen=True, slots=True)
class Shown:
    round: Round
    balance: int
    server_seed: str | None  # once revealed


def show(player_id: UUID, round_ids: Sequence[UUID]) -> list[Shown]:
    """Those of the rounds that are this player's, in the order given."""
    folded = [fold(records) for records in store.histories(round_ids).values() if records]
    rounds = [round_ for round_ in folded if round_.summary.player_id == player_id]
    if not rounds:
        return []
    # Read after the events, so that a settled round's payout is always in the balance.
    commitments = [round_.opened.server_seed_hash for round_ in rounds]
    [(balance, reveals)] = run(_BALANCE_AND_REVEALS, commitments, player_id)
    revealed = dict(reveals)
    return [Shown(round_, balance, revealed.get(round_.opened.server_seed_hash)) for round_ in rounds]


def rounds_of(player_id: UUID) -> QuerySet[RoundRow]:
    return RoundRow.objects.filter(player_id=player_id)


def open_rounds(player_id: UUID) -> QuerySet[RoundRow]:
    return rounds_of(player_id).filter(OPEN, table_spin=None)


def balance_and_coins_in_play(player_id: UUID) -> tuple[int, int]:
    """In one statement, so that a stake is never in both or in neither."""
    stakes = open_rounds(player_id).values("player").annotate(total=Sum("stake")).values("total")
    wallet = Wallet.objects.annotate(in_play=Subquery(stakes)).get(id=player_id)
    return wallet.balance, int(wallet.in_play or 0)
