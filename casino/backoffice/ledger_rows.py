"""Transfers as the admin's tables show them."""

from django.db.models import prefetch_related_objects

from games.rounds.models import DebitStatus, WalletDebit
from ledger.models import Kind, Transfer

UNCONFIRMED = "Sent to the wallet, unconfirmed"


def for_staff(transfers: list[Transfer]) -> list[Transfer]:
    """Load each transfer's account, and add `kind_in_words`, which does not call an unconfirmed win paid."""
    prefetch_related_objects(transfers, "wallet__account__player__brand")
    wins = [each.round for each in transfers if each.kind == Kind.TO_OPERATOR and each.round]
    debits = WalletDebit.objects.filter(id__in=wins, status=DebitStatus.UNCONFIRMED)
    unconfirmed = set(debits.values_list("id", flat=True))
    for each in transfers:
        is_unconfirmed = each.kind == Kind.TO_OPERATOR and each.round in unconfirmed
        vars(each)["kind_in_words"] = UNCONFIRMED if is_unconfirmed else each.get_kind_display()
    return transfers
