"""Players."""

from datetime import datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from casino.backoffice import access, desk, ledger_rows, log_entries, player_actions
from casino.backoffice.archived_lists import or_only_hot, with_players
from casino.backoffice.base import Section
from casino.backoffice.bet_blockers import can_they_bet
from casino.backoffice.books import BrandFilter, sees_several_brands
from casino.backoffice.grants import grantable_bets
from casino.backoffice.links import player_name
from casino.backoffice.search import Search
from casino.core import clock
from casino.core.models import StaffLogEntry
from casino.integrations.wallets import debts
from casino.players.credentials import live_sessions
from casino.players.limits import limits_of
from casino.players.models import SELF_EXCLUDED, Account, AdjustmentStatus, Player, Status
from casino.players.wallets import wallets_of
from games.rounds import free_rounds, history
from games.rounds.models import OPEN, DebitStatus, RoundRow
from games.rounds.queries import balance_and_coins_in_play, rounds_of
from games.seeds.queries import current_pair
from ledger.currencies import COINS
from ledger.history import page_of_wallet
from ledger.models import Kind, Transfer, Wallet
from verification.debts import still_unconfirmed

RECENT = 15
UNPLAYED = (DebitStatus.REFUSED, DebitStatus.DEAD, DebitStatus.ROLLED_BACK)
NOT_ASKED = "Not known yet"


class StatusFilter(admin.SimpleListFilter):
    """By the status that the list shows."""

    title, parameter_name = "status", "status__exact"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [*Status.choices, (SELF_EXCLUDED, "Self-excluded")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Player]) -> QuerySet[Player]:
        excluded = Q(excluded_until__gt=clock.now()) & ~Q(status=Status.CLOSED)
        if not (status := self.value()):
            return queryset
        return queryset.filter(excluded) if status == SELF_EXCLUDED else queryset.filter(~excluded, status=status)


@admin.register(Player)
class Players(Section):
    readers = access.EVERYONE
    brand_path = "brand"
    page_template = "backoffice/player.html"
    page_actions = player_actions.ACTIONS
    when_empty = "Players appear here when they register, or when your own systems enrol them."

    list_display = ("name", "of_brand", "account_status", "balance", "staked", "won", "created_at")
    list_filter = (StatusFilter, BrandFilter)
    lookups = ("status__exact", "brand")
    list_select_related = ("brand",)
    ordering = ("-id",)
    search_fields = ("username",)
    search_help_text = "Username, external id, id, or round id"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Player]:
        return super().get_queryset(request).prefetch_related("accounts__wallet")

    def matching(self, search: Search) -> Q:
        of_round = [] if search.players else [row.player_id for row in history.rows(search.rounds).values()]
        return search.name_begins | Q(id__in=[*search.players, *of_round])

    def page_context(self, request: HttpRequest, player: Player) -> dict[str, Any]:
        still_open, now, brand = list(rounds_of(player.id).filter(OPEN).order_by("id")), clock.now(), player.brand
        limits = [
            (each, brand.currency(each.currency) if each.currency else COINS) for each in limits_of(player.id, now)
        ]
        return {
            **_free_rounds(player, now),
            "standstills": desk.standstills(still_open, now),
            "accounts": [_account(request, player, code, wallet, now) for code, wallet in wallets_of(player).items()],
            "unplayed": player.wallet_debits.filter(status__in=UNPLAYED).order_by("-id")[:RECENT],
            "unconfirmed": still_unconfirmed(Q(player=player))[:RECENT],
            "grantable_bets": partial(grantable_bets, brand),  # called only if the page shows the form
            "shows_brand": sees_several_brands(request),
            "waiting_adjustments": player.adjustments.filter(status=AdjustmentStatus.WAITING).order_by("id"),
            "limits": limits,
            "excluded_until": player.exclusion(now),
            "sessions": live_sessions(player.id, now),
            "threshold": settings.ADJUSTMENT_THRESHOLD if settings.SECOND_APPROVAL else None,
            "notes": player.notes.order_by("-id"),
            "player": player,
            "is_overseer": access.role(request) in access.OVERSEERS,
            "seeds": current_pair(player.id),
            "rounds": _recent_rounds(request, player),
            "log": StaffLogEntry.objects.filter(log_entries.about([player.id])).order_by("-id")[:RECENT],
        }

    @admin.display(description="Player")
    def name(self, player: Player) -> str:
        return player_name(player)

    @admin.display(description="Status")
    def account_status(self, player: Player) -> str:
        return player.account_status(clock.now()).replace("_", "-").capitalize()

    def balance(self, player: Player) -> str:
        return _of_each_account(player, "balance")

    def staked(self, player: Player) -> str:
        return _of_each_account(player, "staked")

    def won(self, player: Player) -> str:
        return _of_each_account(player, "won")


def _recent_rounds(request: HttpRequest, player: Player) -> list[RoundRow]:
    hot, everywhere = rounds_of(player.id).order_by("-id"), partial(history.newest, Q(player=player.id), RECENT)
    return with_players(or_only_hot(request, everywhere, hot[:RECENT]))


def _recent_transfers(request: HttpRequest, wallet: Wallet) -> list[Transfer]:
    hot = wallet.transfers.exclude(kind=Kind.MINUTE).order_by("-seq")
    everywhere = partial(page_of_wallet, wallet.id, RECENT, newest_first=True, without=[Kind.MINUTE])
    return ledger_rows.for_staff(or_only_hot(request, everywhere, hot[:RECENT]))


def _account(request: HttpRequest, player: Player, currency: str, wallet: Wallet, now: datetime) -> dict[str, Any]:
    balance, in_play = balance_and_coins_in_play(player.id, currency)
    return {
        "unit": player.brand.currency(currency),
        "wallet": wallet,
        "balance": balance,
        "in_play": in_play,
        "verdict": can_they_bet(player, currency, now),
        "transfers": _recent_transfers(request, wallet),
        **(_own_wallet(player, currency, wallet) if player.brand.has_wallet else {}),
    }


def _own_wallet(player: Player, currency: str, mirror: Wallet) -> dict[str, Any]:
    """Return when the operator's wallet last gave the balance, and what it is owed. The mirror holds the wins."""
    rollbacks = debts.stakes_to_roll_back(Q(player=player)).get((player.brand_id, currency), 0)
    return {
        "reported_at": Account.objects.filter(wallet=mirror.id).values_list("reported_at", flat=True).first(),
        "owed": mirror.balance + rollbacks,
        "rollbacks": rollbacks,
    }


def _free_rounds(player: Player, now: datetime) -> dict[str, Any]:
    won = free_rounds.winnings(grants := list(player.grants.order_by("-id")[:RECENT]))
    return {
        "grants": [(each, player.brand.currency(each.currency), each.left(now), won[each.id]) for each in grants],
        "withdrawable": [each for each in grants if each.left(now)],
    }


def _of_each_account(player: Player, total: str) -> str:
    accounts = sorted(player.accounts.all(), key=lambda account: account.currency)
    return "; ".join(_total(account, total) for account in accounts)


def _total(account: Account, name: str) -> str:
    if name == "balance" and account.reported_balance is not None:
        return account.unit.figure(account.reported_balance) if account.reported_at else NOT_ASKED
    return account.unit.figure(getattr(account.wallet, name))
