"""Closing and erasing an account. Nothing that it has staked is lost: its open rounds are played out and paid."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from casino.core.refusals import WrongState
from casino.players import accounts
from casino.players.accounts import set_status
from casino.players.journal_entries import journal_account
from casino.players.models import Status
from games.rounds import support
from games.rounds.models import SOLO, DebitStatus, WalletDebit
from games.rounds.queries import open_rounds


def close_account(*, player_id: UUID, staff: str, reason: str, now: datetime) -> None:
    """Close an account, and then order its open solo rounds to be finished.

    These are separate transactions, because one that holds a wallet must never lock a round. If the second step is cut
    short, the remaining rounds are finished when they expire.
    """
    set_status(player_id=player_id, status=Status.CLOSED, staff=staff, reason=reason, now=now)
    for round_id in open_rounds(player_id).filter(SOLO).values_list("id", flat=True):
        support.finish(round_id=round_id, staff=staff, reason=reason, now=now)


def erase_account(*, player_id: UUID, staff: str, reason: str, now: datetime) -> None:
    with transaction.atomic():
        accounts.erase(player_id=player_id, staff=staff, reason=reason, now=now)
        unfinished = (DebitStatus.STANDING, DebitStatus.OPENED, DebitStatus.DEAD)
        if WalletDebit.objects.filter(player=player_id, status__in=unfinished).exists():
            raise WrongState("Their external id is needed until their wallet has taken every win and rollback.")
        journal_account(player_id)
