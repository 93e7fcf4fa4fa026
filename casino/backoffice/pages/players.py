"""Players."""

import secrets
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from casino.backoffice import access, desk, player_actions
from casino.backoffice.base import Section
from casino.backoffice.bet_blockers import bet_blockers
from casino.core.ids import parse_id
from casino.core.models import StaffLogEntry
from casino.players.credentials import live_sessions
from casino.players.limits import limits_of
from casino.players.models import Player
from casino.players.queries import fold
from games.rounds.models import RoundRow
from games.rounds.queries import balance_and_coins_in_play, open_rounds, rounds_of
from games.seeds.queries import current_pair

RECENT = 15


@admin.register(Player)
class Players(Section):
    readers = access.EVERYONE
    page_template = "backoffice/player.html"
    page_actions = player_actions.ACTIONS
    when_empty = "Players appear here when they register, or when your own systems enrol them."

    list_display = ("name", "account_status", "balance", "staked", "won", "created_at")
    list_filter = ("status",)
    lookups = ("status__exact",)
    list_select_related = ("wallet",)
    ordering = ("-id",)
    search_fields = ("username",)
    search_help_text = "Username, external id, id, or round id"

    def get_search_results(self, request: HttpRequest, rows: QuerySet[Player], term: str) -> tuple[Any, bool]:
        if term := term.strip():
            begins = Q(folded_username__startswith=fold(term)) | Q(external_id__startswith=term)
            of_round = list(RoundRow.objects.filter(id__in=[parse_id(term)]).values_list("player", flat=True))
            rows = rows.filter(begins | Q(id=parse_id(term)) | Q(id__in=of_round))
        return rows, False

    def page_context(self, request: HttpRequest, player: Player) -> dict[str, Any]:
        balance, in_play = balance_and_coins_in_play(player.id)
        still_open, now = list(open_rounds(player.id).order_by("id")), timezone.now()
        limits = limits_of(player.id, now)
        return {
            "standstills": desk.standstills(still_open, now),
            "bet_blockers": bet_blockers(
                player, balance, [row.game for row in still_open if not row.table_spin], limits, now
            ),
            "limits": limits,
            "excluded_until": player.exclusion(now),
            "sessions": live_sessions(player.id, now),
            "adjustment_key": secrets.token_hex(16),
            "threshold": settings.ADJUSTMENT_THRESHOLD if settings.SECOND_APPROVAL else None,
            "notes": player.notes.order_by("-id"),
            "player": player,
            "may_export": access.role(request) in access.OVERSEERS,
            "balance": balance,
            "in_play": in_play,
            "seeds": current_pair(player.id),
            "transfers": player.wallet.transfers.order_by("-seq")[:RECENT],
            "rounds": rounds_of(player.id).order_by("-id")[:RECENT],
            "log": StaffLogEntry.objects.filter(subject=str(player.id)).order_by("-id")[:RECENT],
        }

    @admin.display(description="Player")
    def name(self, player: Player) -> str:
        return str(player)

    @admin.display(description="Status")
    def account_status(self, player: Player) -> str:
        return player.account_status(timezone.now()).replace("_", "-").capitalize()

    def balance(self, player: Player) -> str:
        return f"{player.wallet.balance:,}"

    def staked(self, player: Player) -> str:
        return f"{player.wallet.staked:,}"

    def won(self, player: Player) -> str:
        return f"{player.wallet.won:,}"
