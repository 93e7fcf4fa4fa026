"""The ledger."""

from collections.abc import Iterator
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from casino.backoffice import access, archived_lists, ledger_rows
from casino.backoffice.archived_lists import HotThenArchived
from casino.backoffice.base import Section
from casino.backoffice.books import BrandFilter
from casino.backoffice.links import link, round_link
from casino.backoffice.search import Search
from casino.players.models import Account
from games.rounds import history as rounds_history
from ledger import history
from ledger.models import OF_POTS, Kind, Transfer

_HIDDEN = (Kind.MINUTE, *OF_POTS)  # A jackpot's own page shows its pot.


class KindFilter(admin.SimpleListFilter):
    title, parameter_name = "kind", "kind__exact"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(kind, str(label)) for kind, label in Kind.choices if kind not in _HIDDEN]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Transfer]) -> QuerySet[Transfer]:
        return queryset.filter(kind=self.value()) if self.value() else queryset


@admin.register(Transfer)
class Transfers(Section):
    readers = access.EVERYONE
    brand_path = "wallet__account__player__brand"
    when_empty = "Every coin that enters or leaves a wallet is listed here."

    list_display = ("created_at", "player", "of_brand", "of_kind", "coins", "balance_after", "of_round", "reason")
    list_display_links = None
    list_filter = (KindFilter, BrandFilter)
    lookups = ("kind__exact", "wallet", "brand")
    search_fields = ("id",)
    search_help_text = "Player, round id, or time (2026-01-31 14:05)"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Transfer]:
        return super().get_queryset(request).exclude(kind__in=_HIDDEN)

    def rows_to_page(self, request: HttpRequest, hot: QuerySet[Transfer]) -> HotThenArchived[Transfer]:
        return HotThenArchived(request, hot, partial(self._archived, request), ledger_rows.for_staff)

    def _archived(self, request: HttpRequest) -> Iterator[Transfer]:
        """Yield the archived transfers that match the list's filters and search."""
        columns = {"kind__exact": "kind", "wallet": "wallet", "brand": "brand"}
        wanted = ~Q(kind__in=_HIDDEN) & archived_lists.chosen(request, columns)
        if (search := Search(request.GET.get("q", ""), access.confinement(request))).text:
            of_rounds = rounds_history.archived_transfers(rounds_history.summaries(search.rounds).values())
            wanted &= Q(wallet__in=_wallets_of(search)) | Q(id__in=[each.id for each in of_rounds]) | search.made_then
        return history.archived(wanted, newest_first=True)

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        return ("wallet_id", "-seq") if "wallet" in request.GET else ("-id",)

    def matching(self, search: Search) -> Q:
        return Q(wallet__in=_wallets_of(search)) | Q(round__in=search.rounds) | search.made_then

    def player(self, transfer: Transfer) -> str:
        return link(transfer.wallet.account.player)

    @admin.display(description="Kind", ordering="kind")
    def of_kind(self, transfer: Any) -> str:
        return str(transfer.kind_in_words)

    def coins(self, transfer: Transfer) -> str:
        return transfer.wallet.account.unit.figure(transfer.change, "+")

    def balance_after(self, transfer: Transfer) -> str:
        """Return the player's balance. For a wallet brand the ledger has only what is owed, which is no balance."""
        account = transfer.wallet.account
        return "-" if account.player.brand.has_wallet else account.unit.figure(transfer.balance)

    @admin.display(description="Round")
    def of_round(self, transfer: Transfer) -> str:
        return round_link(transfer.round)


def _wallets_of(search: Search) -> list[UUID]:
    return list(Account.objects.filter(player__in=search.players).values_list("wallet", flat=True))
