"""Live tables and their spins."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from django import forms
from django.contrib import admin
from django.db.models import Count, Sum
from django.http import HttpRequest
from django.utils import timezone

from casino.backoffice import access
from casino.backoffice.actions import Act, Action, ReasonForm, fingerprint
from casino.backoffice.base import Section
from casino.core import http
from casino.players.brands import books_of
from games.rounds.live_bets import stakes_by_bet
from games.rounds.models import RoundRow
from games.rounds.queries import STALLED
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import by_hash
from games.tables.drand import MARGIN, QUICKNET
from games.tables.models import LONGEST_PHASE_SECONDS, Spin, Table
from games.tables.operations import set_open, set_timings, stop_beacon, use_beacon
from games.tables.queries import awaiting_beacons, spins_of, stalled

RECENT = 15


class TimingsForm(ReasonForm):
    betting_seconds = forms.IntegerField(min_value=1, max_value=LONGEST_PHASE_SECONDS)
    spinning_seconds = forms.IntegerField(min_value=1, max_value=LONGEST_PHASE_SECONDS)
    picking_seconds = forms.IntegerField(min_value=1, max_value=LONGEST_PHASE_SECONDS)
    settled_seconds = forms.IntegerField(min_value=1, max_value=LONGEST_PHASE_SECONDS)


class BeaconForm(ReasonForm):
    relay_url = forms.CharField(label="Relay's URL", max_length=500)
    chain = forms.RegexField("(?i)^[0-9a-f]{64}$", strip=True, error_messages={"invalid": "Must be 64 hex characters."})

    def clean_relay_url(self) -> str:
        url: str = self.cleaned_data["relay_url"].rstrip("/")
        if problem := http.url_problem(url, is_a_base=True):
            raise forms.ValidationError(problem)
        return url


def set_beacon(table: Table, act: Act) -> None:
    url, chain = act.values["relay_url"], act.values["chain"].lower()
    url = url.removesuffix(f"/{chain}")  # as drand's own pages give it
    use_beacon(slug=table.pk, relay_url=url, chain_hash=chain, staff=act.staff, reason=act.reason, now=act.now)
    act.say("The relay answers. From the next spin, the beacon gives the client seed.")


def turn_beacon_off(table: Table, act: Act) -> None:
    stop_beacon(slug=table.pk, staff=act.staff, reason=act.reason, now=act.now)
    act.say("From the next spin, its first bettors give the client seed.")


def switch(table: Table, act: Act, *, is_open: bool) -> None:
    set_open(slug=table.pk, is_open=is_open, staff=act.staff, reason=act.reason, now=act.now)
    act.say("The table is open." if is_open else "The table closes after its current spin.")


def save_timings(table: Table, act: Act) -> None:
    set_timings(slug=table.pk, seconds=act.changes_to(table), staff=act.staff, reason=act.reason, now=act.now)
    act.say("The timings are saved. They apply from the next phase.")


@admin.register(Table)
class Tables(Section):
    page_template = "backoffice/table.html"
    page_actions = {
        "open": Action(access.OPERATORS, partial(switch, is_open=True)),
        "close": Action(access.OPERATORS, partial(switch, is_open=False)),
        "timings": Action(access.OPERATORS, save_timings, TimingsForm),
        "beacon": Action(access.OPERATORS, set_beacon, BeaconForm, is_idempotent=True),
        "no-beacon": Action(access.OPERATORS, turn_beacon_off),
    }
    when_empty = "A game that can be played at a live table gets one when it is published."

    list_display = ("game", "is_open", "current_spin")
    list_before_template = "backoffice/new_table.html"
    ordering = ("game",)

    def page_context(self, request: HttpRequest, table: Table) -> dict[str, Any]:
        spins = list(spins_of(table.pk).order_by("-number")[:RECENT])
        return {
            "table": table,
            "is_stalled": table.pk in stalled(timezone.now() - STALLED),
            "awaits_beacon": any(spin.table_id == table.pk for spin in awaiting_beacons(timezone.now() - MARGIN)),
            "quicknet": QUICKNET.hash,
            "timings": [(name, name.removesuffix("_seconds"), getattr(table, name)) for name in _TIMINGS],
            "seen": fingerprint(table, *_TIMINGS),
            "longest": LONGEST_PHASE_SECONDS,
            "spins": _with_totals(spins),
            **(_spin_context(spins[0]) if spins else {}),
        }

    def current_spin(self, table: Table) -> str:
        spin = table.spins.order_by("number").last()
        return f"{spin.number:,}: {spin.phase}" if spin else "None yet"


@admin.register(Spin)
class Spins(Section):
    page_template = "backoffice/spin.html"
    when_empty = "An open table makes a spin as soon as a worker runs."

    list_display = ("__str__", "opened_at", "phase", "landed_on")
    lookups = ("table",)

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        return ("table_id", "-number") if "table" in request.GET else ("-opened_at",)

    def page_context(self, request: HttpRequest, spin: Spin) -> dict[str, Any]:
        return _spin_context(spin)

    def landed_on(self, spin: Spin) -> str:
        return _landed_on(spin)


_TIMINGS = [name for name in TimingsForm.base_fields if name != "reason"]


def _spin_context(spin: Spin) -> dict[str, Any]:
    try:
        with calling_engine(spin.table_id):
            ruleset = by_hash(spin.rules_hash)
            stakes = stakes_by_bet(spin.pk, ruleset)
    except OutOfOrder as fault:
        return {"spin": spin, "out_of_order": fault.cause}
    return {
        "spin": spin,
        "stakes": [(book, bets, max(each.coins for each in bets.values())) for book, bets in stakes.items()],
        "drawing": {"rules": ruleset.document, "outcome": json.loads(spin.outcome or "null")},
    }


def _with_totals(spins: list[Spin]) -> list[dict[str, Any]]:
    bets = RoundRow.objects.filter(server_seed_hash__in=[spin.pk for spin in spins])
    groups = bets.values_list("server_seed_hash", "player__brand", "currency")
    sums = {
        row[:3]: row[3:] for row in groups.annotate(n=Count("*"), staked=Sum("stake"), paid=Sum("payout", default=0))
    }
    books = books_of(None)

    def totals(spin: Spin) -> list[tuple[Any, ...]]:
        found = [(book, *sums[key]) for book in books if (key := (spin.pk, book.brand, book.currency.code)) in sums]
        return found or [(books[0], 0, 0, 0)]

    return [{"spin": spin, "landed_on": _landed_on(spin), "totals": totals(spin)} for spin in spins]


def _landed_on(spin: Spin) -> str:
    with suppress(OutOfOrder), calling_engine(spin.table_id):
        if spin.outcome and (table := by_hash(spin.rules_hash).engine.table):
            return table.describe(msgspec.json.decode(spin.outcome, type=table.outcome_type))
    return ""
