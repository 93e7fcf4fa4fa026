"""Rounds: finding one, seeing what happened in it, replaying it, and helping it on."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import msgspec
from django import forms
from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from casino.backoffice import access, archived_lists, desk, ledger_rows
from casino.backoffice.actions import Act, Action
from casino.backoffice.archived_lists import HotThenArchived, with_players
from casino.backoffice.base import Section
from casino.backoffice.books import BrandFilter
from casino.backoffice.links import link
from casino.backoffice.search import Search
from casino.backoffice.timeline import timeline
from casino.core import clock, staff_log
from casino.core.ids import parse_id
from games.rounds import history
from games.rounds.models import OPEN, RoundRow, WalletDebit
from games.rounds.queries import revealed_seeds
from games.rounds.responses import encoded
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import Game, RulesVersion
from games.tables.models import Spin
from verification.audit import audit_round
from verification.findings import Finding
from verification.rounds import try_fold


def replay(row: RoundRow, act: Act) -> None:
    findings = audit_round(row.id)
    subject, after = row.id, dict[str, object](findings=len(findings))
    if not RoundRow.objects.filter(id=row.id).exists():  # The log could not tell whose an archived round is.
        subject, after["round"] = row.player_id, str(row.id)
    staff_log.record(staff=act.staff, action="Replayed a round", subject=subject, after=after, now=act.now)
    for finding in findings:
        messages.error(act.request, f"The replay does not match. {finding.in_full}")
    if not findings:
        act.say("The replay matches: every event follows from the seeds, and the ledger agrees.")


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"
    STATES = {"open": OPEN, "set-aside": OPEN & Q(failures__gt=0), "won": Q(payout__gt=0), "lost": Q(payout=0)}

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, state.replace("-", " ").capitalize()) for state in self.STATES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(self.STATES.get(self.value() or "", Q()))


class GameFilter(admin.SimpleListFilter):
    title = parameter_name = "game"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(Game.objects.order_by("slug").values_list("slug", "slug"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(game=self.value()) if self.value() else queryset


@admin.register(RoundRow)
class Rounds(Section):
    readers = access.EVERYONE
    brand_path = "player__brand"
    page_template = "backoffice/round.html"
    page_actions = {
        "replay": Action(access.OVERSEERS, replay, forms.Form, is_idempotent=True),
        "resume": Action(access.DESK, desk.resume),
        "finish": Action(access.DESK, lambda row, act: desk.finish([row], act), desk.FinishForm, is_idempotent=True),
    }
    when_empty = "Every bet becomes a round, and appears here as soon as it is accepted."

    list_display = ("id", "created_at", "who", "of_brand", "game", "staked", "paid", "state")
    list_filter = (StateFilter, GameFilter, BrandFilter)
    lookups = ("player", "state", "game", "seed__hash", "brand")
    ordering = ("-id",)
    search_fields = ("id",)
    search_help_text = "Round id, player, or time (2026-01-31 14:05)"

    def matching(self, search: Search) -> Q:
        return Q(id__in=search.rounds) | Q(player__in=search.players) | search.made_then

    def rows_to_page(self, request: HttpRequest, hot: QuerySet[RoundRow]) -> HotThenArchived[RoundRow]:
        return HotThenArchived(request, hot, partial(self._archived, request), with_players)

    def _archived(self, request: HttpRequest) -> Iterable[RoundRow]:
        """Return the archived rounds that match the list's filters and search."""
        if (state := request.GET.get("state", "")) in ("open", "set-aside"):
            return ()
        wanted = archived_lists.chosen(request, {name: name for name in self.lookups if name != "state"})
        if (search := Search(request.GET.get("q", ""), access.confinement(request))).text:
            wanted &= self.matching(search)
        return history.archived(wanted & StateFilter.STATES.get(state, Q()), newest_first=True)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> RoundRow | None:
        row = history.rows([round_id]).get(round_id) if (round_id := parse_id(object_id)) else None
        brands = access.confinement(request)
        return row if row and (brands is None or row.player.brand_id in brands) else None

    def page_context(self, request: HttpRequest, row: RoundRow) -> dict[str, Any]:
        records = history.histories([row.id])[row.id]
        round_, commitment = try_fold(row.id, records), row.server_seed_hash
        context = {
            "spin": Spin.objects.filter(pk=commitment).first(),
            "row": row,
            "timeline": timeline(
                row.id, records, None if isinstance(round_, Finding) else round_.ruleset.engine, row.unit
            ),
            "standstill": None if row.settled_at else desk.standstills([row], clock.now())[0],
            "transfers": ledger_rows.for_staff(history.transfers_of(row.id)),
            "debit": WalletDebit.objects.filter(id=row.id).first() if row.external else None,
            "server_seed": revealed_seeds([commitment]).get(commitment),
            "version": RulesVersion.objects.filter(game=row.game, number=row.rules_version).first(),
            "sees_rules": access.role(request) in access.OVERSEERS and not access.is_confined(request),
        }
        if isinstance(round_, Finding):
            return context | {"unreadable": round_.detail}
        try:
            with calling_engine(row.game):
                engine, outcome = round_.ruleset.engine, msgspec.json.decode(encoded(round_.outcome))
                shares = [
                    (engine.bet_in_words(round_.ruleset.rules, bet), share)
                    for bet, share in engine.split(round_.state).items()
                    if bet != "stake"
                ]
        except OutOfOrder as fault:
            return context | {
                "client_seed": round_.client_seed,
                "unreadable": f"Its game is out of order. {fault.cause}",
            }
        return context | {
            "client_seed": round_.client_seed,
            "first_stake": round_.opened.stake,
            "drawing": {
                "rules": round_.ruleset.document,
                "outcome": outcome,
                "bet": round_.opened.bet,
                "currency": msgspec.to_builtins(row.unit),
            },
            "shares": shares,
        }

    @admin.display(description="Player")
    def who(self, row: RoundRow) -> str:
        return link(row.player)

    @admin.display(description="Stake")
    def staked(self, row: RoundRow) -> str:
        return "Free, at " * bool(row.free_rounds) + row.unit.figure(row.stake)

    @admin.display(description="Payout")
    def paid(self, row: RoundRow) -> str:
        return "" if row.payout is None else row.unit.figure(row.payout)
