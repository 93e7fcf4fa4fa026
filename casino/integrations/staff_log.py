"""The part of the staff log that is about some brands: their players, rounds and keys, and themselves."""

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, UUIDField, When
from django.db.models.functions import Cast

from casino.archive.models import LoggedRound
from casino.core.models import StaffLogEntry
from casino.players.brands import Confinement, brands_in, within
from casino.players.models import OperatorKey, Player
from games.rounds.models import RoundRow, WalletDebit

_AN_ID = r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"


def entries_within(confinement: Confinement) -> QuerySet[StaffLogEntry]:
    if confinement is None:
        return StaffLogEntry.objects.all()
    keys = OperatorKey.objects.filter(within(confinement))
    named = [*(brand.subject for brand in brands_in(confinement)), *map(str, keys)]
    players = Player.objects.filter(within(confinement), id=OuterRef("subject_id"))
    rounds = RoundRow.objects.filter(within(confinement, "player__brand"), id=OuterRef("subject_id"))
    debits = WalletDebit.objects.filter(within(confinement, "player__brand"), id=OuterRef("subject_id"))
    archived = LoggedRound.objects.filter(
        Exists(Player.objects.filter(within(confinement), id=OuterRef("player_id"))), round=OuterRef("subject_id")
    )
    subject_id = Case(When(subject__regex=_AN_ID, then=Cast("subject", UUIDField())))
    return StaffLogEntry.objects.alias(subject_id=subject_id).filter(
        Q(subject__in=named) | Exists(players) | Exists(rounds) | Exists(archived) | Exists(debits)
    )
