"""Players and the ledger."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from casino.backoffice import access, desk, search
from casino.backoffice.base import Act, Action, Section
from casino.backoffice.links import link
from casino.backoffice.templatetags.backoffice import round_link, signed
from casino.core.ids import parse_id
from casino.core.models import StaffLogEntry
from casino.players.accounts import add_note, set_status
from casino.players.models import Player, Status
from casino.players.queries import fold
from games.rounds.models import RoundRow
from games.rounds.queries import balance_and_coins_in_play, open_rounds, rounds_of
from games.rounds.stale_seeds import rotate_for
from games.rules.models import Game
from games.rules.queries import published
from games.seeds.queries import current_pair
from ledger.models import Transfer

RECENT = 15


def block(player: Player, act: Act) -> None:
    set_status(player_id=player.id, status=Status.BLOCKED, staff=act.staff, reason=act.reason, now=act.now)
    messages.success(act.request, f"{player} is blocked. Their open rounds still finish.")


def unblock(player: Player, act: Act) -> None:
    set_status(player_id=player.id, status=Status.ACTIVE, staff=act.staff, reason=act.reason, now=act.now)
    messages.success(act.request, f"{player} can play again.")


def rotate(player: Player, act: Act) -> None:
    rotate_for(player_id=player.id, staff=act.staff, reason=act.reason, now=act.now)
    messages.success(act.request, "The server seed is revealed, so their rounds on it can be checked by anyone.")


class NoteForm(forms.Form):
    note = forms.CharField(max_length=2000)


def note(player: Player, act: Act) -> None:
    add_note(player_id=player.id, text=act.values["note"], staff=act.staff, now=act.now)
    messages.success(act.request, "The note is saved.")


def obstacles(player: Player, balance: int, open_games: list[str]) -> list[str]:
    """Why a bet of theirs would be refused right now."""
    found = []
    if player.status == Status.BLOCKED:
        found.append("They are blocked, so every bet is refused. An operator can unblock them.")
    found += [f"They have a round of {game} open, and must finish it before another there." for game in open_games]
    games = {slug: published(slug) for slug in Game.objects.order_by("slug").values_list("slug", flat=True)}
    if disabled := [slug for slug, version in games.items() if not version.enabled]:
        found.append(f"These games are disabled for everyone: {', '.join(disabled)}.")
    lowest = {slug: version.ruleset.stakes.allowed[0] for slug, version in games.items()}
    if too_dear := [f"{slug} ({stake:,})" for slug, stake in lowest.items() if stake > balance]:
        found.append(f"Their balance is below the lowest stake of {', '.join(too_dear)}.")
    return found


@admin.register(Player)
class Players(Section):
    readers = access.EVERYONE
    page_template = "backoffice/player.html"
    page_actions = {
        "block": Action(access.OPERATORS, block),
        "unblock": Action(access.OPERATORS, unblock),
        "rotate": Action(access.OPERATORS, rotate),
        "note": Action(access.DESK, note, NoteForm),
    }
    when_empty = "Players appear here when they register, or when your own systems enrol them."

    list_display = ("name", "status", "balance", "staked", "won", "created_at")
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
        still_open = list(open_rounds(player.id).order_by("id"))
        return {
            "standstills": desk.standstills(still_open, timezone.now()),
            "obstacles": obstacles(player, balance, [row.game for row in still_open if not row.table_spin]),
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

    def balance(self, player: Player) -> str:
        return f"{player.wallet.balance:,}"

    def staked(self, player: Player) -> str:
        return f"{player.wallet.staked:,}"

    def won(self, player: Player) -> str:
        return f"{player.wallet.won:,}"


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

    def get_search_results(self, request: HttpRequest, rows: QuerySet[Transfer], term: str) -> tuple[Any, bool]:
        if term := term.strip():
            of_round = Q(round=round_id) if (round_id := parse_id(term)) else Q()
            rows = rows.filter(Q(wallet__in=search.players_named(term)) | of_round | search.made_during(term))
        return rows, False

    def player(self, transfer: Transfer) -> str:
        return link(transfer.wallet.player)

    def coins(self, transfer: Transfer) -> str:
        return signed(transfer.change)

    def balance_after(self, transfer: Transfer) -> str:
        return f"{transfer.balance:,}"

    @admin.display(description="Round")
    def of_round(self, transfer: Transfer) -> str:
        return round_link(transfer.round)
