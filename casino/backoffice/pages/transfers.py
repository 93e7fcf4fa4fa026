"""The ledger."""

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest

from casino.backoffice import access
from casino.backoffice.base import Section
from casino.backoffice.links import link, round_link
from casino.backoffice.search import Search
from casino.backoffice.templatetags.backoffice import signed
from ledger.models import Transfer


@admin.register(Transfer)
class Transfers(Section):
    readers = access.EVERYONE
    when_empty = "Every coin that enters or leaves a wallet is listed here."

    list_display = ("created_at", "player", "kind", "coins", "balance_after", "of_round", "reason")
    list_display_links = None
    list_filter = ("kind",)
    lookups = ("kind__exact", "wallet")
    list_select_related = ("wallet__player",)
    search_fields = ("id",)
    search_help_text = "Player, round id, or time (2026-01-31 14:05)"

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        return ("wallet_id", "-seq") if "wallet" in request.GET else ("-id",)

    def matching(self, search: Search) -> Q:
        return Q(wallet__in=search.players) | Q(round__in=search.rounds) | search.made_then

    def player(self, transfer: Transfer) -> str:
        return link(transfer.wallet.player)

    def coins(self, transfer: Transfer) -> str:
        return signed(transfer.change)

    def balance_after(self, transfer: Transfer) -> str:
        return f"{transfer.balance:,}"

    @admin.display(description="Round")
    def of_round(self, transfer: Transfer) -> str:
        return round_link(transfer.round)
