"""Transfers as the admin's tables show them."""

from django.db.models import Case, Exists, OuterRef, QuerySet, TextField, Value, When

from games.rounds.models import DebitStatus, WalletDebit
from ledger.models import Kind, Transfer

UNCONFIRMED = "Sent to the wallet, unconfirmed"


def for_staff(transfers: QuerySet[Transfer]) -> QuerySet[Transfer]:
    """Add each transfer's account, and `kind_in_words`, which does not call an unconfirmed win paid."""
    is_unconfirmed = Exists(WalletDebit.objects.filter(id=OuterRef("round"), status=DebitStatus.UNCONFIRMED))
    kind_in_words = Case(
        When(is_unconfirmed, kind=Kind.TO_OPERATOR, then=Value(UNCONFIRMED)),
        *(When(kind=kind, then=Value(label)) for kind, label in Kind.choices),
        default="kind",
        output_field=TextField(),
    )
    return transfers.select_related("wallet__account__player__brand").annotate(kind_in_words=kind_in_words)
