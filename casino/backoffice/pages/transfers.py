"""The ledger."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from casino.backoffice import access, ledger_rows
from casino.backoffice.base import Section
from casino.backoffice.books import BrandFilter
from casino.backoffice.links import link, round_link
from casino.backoffice.search import Search
from casino.players.models import Account
from ledger.models import Kind, Transfer
from ledger.queries import movements


class KindFilter(admin.SimpleListFilter):
    title, parameter_name = "kind", "kind__exact"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(kind, str(label)) for kind, label in Kind.choices if kind != Kind.MINUTE]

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
        return ledger_rows.for_staff(super().get_queryset(request) & movements())

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        return ("wallet_id", "-seq") if "wallet" in request.GET else ("-id",)

    def matching(self, search: Search) -> Q:
        wallets = list(Account.objects.filter(player__in=search.players).values_list("wallet", flat=True))
        return Q(wallet__in=wallets) | Q(round__in=search.rounds) | search.made_then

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
