"""Live tables and their spins."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from django import forms
from django.contrib import admin, messages
from django.db.models import Count, Model, Sum
from django.http import HttpRequest

from casino.archive.errors import ArchiveUnavailable
from casino.backoffice import access
from casino.backoffice.actions import Act, Action, ReasonForm
from casino.backoffice.archived_lists import LEFT_OUT, with_players
from casino.backoffice.base import Section
from casino.backoffice.pages.games import why_no_bets
from casino.backoffice.premises import fields_of_row, lock_row, same_restriction
from casino.core import clock, http
from casino.core.refusals import Invalid
from casino.players.brands import books_of
from games.rounds.live_bets import archived_bets_on, stakes_by_bet
from games.rounds.models import RoundRow
from games.rounds.phase_cuts import cut_overlong_phases
from games.rounds.queries import STALLED
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import by_hash
from games.sdk.registry import installed
from games.sdk.tables import LONGEST_TICK_MILLISECONDS, SHORTEST_TICK_MILLISECONDS
from games.seeds.models import Commitment
from games.tables.drand import MARGIN, QUICKNET
from games.tables.models import LONGEST_PHASE_SECONDS, Spin, Table
from games.tables.operations import set_open, set_timings, stop_beacon, use_beacon
from games.tables.queries import awaiting_beacons, spins_of, stalled
from games.tables.relays import MOST_RELAYS

RECENT = 15
LONG_BETTING_SECONDS = 300

_TIMINGS = ("betting_seconds", "spinning_seconds", "picking_seconds", "settled_seconds")
_BEACON_AS_SHOWN = fields_of_row("relay_urls", "chain_id")


class TimingsForm(ReasonForm):
    betting_seconds = forms.IntegerField(min_value=1, max_value=LONGEST_PHASE_SECONDS)
    spinning_seconds = forms.IntegerField(min_value=1, max_value=LONGEST_PHASE_SECONDS, required=False)
    picking_seconds = forms.IntegerField(min_value=1, max_value=LONGEST_PHASE_SECONDS, required=False)
    settled_seconds = forms.IntegerField(min_value=1, max_value=LONGEST_PHASE_SECONDS)
    tick_milliseconds = forms.IntegerField(
        min_value=SHORTEST_TICK_MILLISECONDS, max_value=LONGEST_TICK_MILLISECONDS, required=False
    )
    long_betting_is_meant = forms.BooleanField(required=False)


class BeaconForm(ReasonForm):
    relay_urls = forms.CharField(label="Relays' URLs", max_length=500 * MOST_RELAYS)
    chain = forms.RegexField("(?i)^[0-9a-f]{64}$", strip=True, error_messages={"invalid": "Must be 64 hex characters."})

    def clean_relay_urls(self) -> list[str]:
        urls: list[str] = [url.rstrip("/") for url in self.cleaned_data["relay_urls"].split()]
        if len(urls) > MOST_RELAYS:
            raise forms.ValidationError(f"A table may have at most {MOST_RELAYS} relays.")
        for url in urls:
            if problem := http.url_problem(url, is_a_base=True):
                raise forms.ValidationError(problem)
        return urls


def set_beacon(table: Table, act: Act) -> None:
    chain = act.values["chain"].lower()
    # drand's own pages give a relay's URL with the chain's hash at its end.
    urls = list(dict.fromkeys(url.removesuffix(f"/{chain}") for url in act.values["relay_urls"]))
    use_beacon(slug=table.pk, relay_urls=urls, chain_hash=chain, staff=act.staff, reason=act.reason, now=act.now)
    act.say("Every relay answers. From the next spin, the beacon gives the client seed.")


def turn_beacon_off(table: Table, act: Act) -> None:
    stop_beacon(slug=table.pk, staff=act.staff, reason=act.reason, now=act.now)
    act.say("From the next spin, the table uses a fresh hash chain and no beacon.")


def switch(table: Table, act: Act, *, is_open: bool) -> None:
    set_open(slug=table.pk, is_open=is_open, staff=act.staff, reason=act.reason, now=act.now)
    if not is_open:
        act.say("The table closes after its current spin.")
    elif obstacle := why_no_bets(table.pk):
        act.say(f"The table is open, but it begins no spin while {obstacle}.")
    else:
        act.say("The table is open.")


def save_timings(table: Table, act: Act) -> None:
    seconds = {name: act.values[name] for name in _timings_of(table)}
    if missing := [name for name, value in seconds.items() if value is None]:
        raise Invalid({name.removesuffix("_seconds").capitalize(): ["This field is required."] for name in missing})
    betting = seconds["betting_seconds"]
    is_long = betting > max(LONG_BETTING_SECONDS, table.betting_seconds)
    if table.chain_id and is_long and not act.values["long_betting_is_meant"]:
        warning = "A spin commits to the time of its beacon, so its betting cannot be cut short."
        raise Invalid({"Betting": [f"{warning} Tick the box if you do mean {betting:,} seconds."]})
    if _adjustable_tick(table):
        seconds["tick_milliseconds"] = act.values["tick_milliseconds"]
    _lock_spins_and_table(table)
    set_timings(slug=table.pk, seconds=seconds, staff=act.staff, reason=act.reason, now=act.now)
    if table.pk in cut_overlong_phases(act.now):
        act.say("The timings are saved, and the current phase has been cut short to fit them.")
    else:
        act.say("The timings are saved. They apply from the next phase.")


def _timings_of(table: Table) -> tuple[str, ...]:
    """Return the timings that apply to a table. A game that counts ticks has no spinning or picking."""
    engine = installed().engines.get(table.game.kind)
    return ("betting_seconds", "settled_seconds") if engine and engine.timed_table else _TIMINGS


def _adjustable_tick(table: Table) -> int | None:
    """Return the length of a table's ticks, if an operator may change it. Where players act on ticks, it is a rule."""
    engine = installed().engines.get(table.game.kind)
    if not (engine and engine.timed_table) or engine.action_types:
        return None
    return table.tick_milliseconds or engine.timed_table.tick_milliseconds


def _lock_spins_and_table(table: Table) -> Model:
    """Lock the table's unfinished spins before the table, which is the order in which the scheduler locks them."""
    list(table.spins.filter(due_at__isnull=False).order_by("number").select_for_update(no_key=True))
    return lock_row(table)


@admin.register(Table)
class Tables(Section):
    page_template = "backoffice/table.html"
    page_actions = {
        "open": Action(
            access.OPERATORS,
            partial(switch, is_open=True),
            premise=same_restriction("why it is closed", imposed_by="Closed a table"),
        ),
        "close": Action(access.OPERATORS, partial(switch, is_open=False)),
        "timings": Action(
            access.OPERATORS,
            save_timings,
            TimingsForm,
            premise=replace(fields_of_row(*_TIMINGS, "tick_milliseconds"), lock=_lock_spins_and_table),
        ),
        "beacon": Action(access.OPERATORS, set_beacon, BeaconForm, is_idempotent=True, premise=_BEACON_AS_SHOWN),
        "no-beacon": Action(access.OPERATORS, turn_beacon_off, premise=_BEACON_AS_SHOWN),
    }
    when_empty = "A game that can be played at a live table gets one when it is published."

    list_display = ("game", "is_open", "current_spin")
    list_before_template = "backoffice/new_table.html"
    ordering = ("game",)

    def page_context(self, request: HttpRequest, table: Table) -> dict[str, Any]:
        spins = list(spins_of(table.pk).order_by("-number")[:RECENT])
        try:
            of_spins = {"spins": _with_totals(spins), **(_spin_context(spins[0]) if spins else {})}
        except ArchiveUnavailable:  # The table has long been closed, and its controls must still work.
            messages.warning(request, LEFT_OUT)
            of_spins = {}
        return {
            "table": table,
            "is_stalled": table.pk in stalled(clock.now() - STALLED),
            "awaits_beacon": any(spin.table_id == table.pk for spin in awaiting_beacons(clock.now() - MARGIN)),
            "quicknet": QUICKNET.hash,
            "relay_lines": "\n".join(table.relay_urls),
            "most_relays": MOST_RELAYS,
            "timings": [(name, name.removesuffix("_seconds"), getattr(table, name)) for name in _timings_of(table)],
            "is_timed": _timings_of(table) != _TIMINGS,
            "tick_milliseconds": _adjustable_tick(table),
            "tick_range": (SHORTEST_TICK_MILLISECONDS, LONGEST_TICK_MILLISECONDS),
            "hash_chains": table.hash_chains.order_by("-first_spin")[:RECENT],
            "long_betting": LONG_BETTING_SECONDS,
            "longest": LONGEST_PHASE_SECONDS,
            **of_spins,
        }

    def current_spin(self, table: Table) -> str:
        spin = table.spins.order_by("number").last()
        return f"{spin.number:,}: {spin.phase}" if spin else "None yet"


@admin.register(Spin)
class Spins(Section):
    page_template = "backoffice/spin.html"
    when_empty = "An open table makes a spin as soon as a worker runs."

    list_display = ("__str__", "opened_at", "phase", "result")
    lookups = ("table",)

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        return ("table_id", "-number") if "table" in request.GET else ("-opened_at",)

    def page_context(self, request: HttpRequest, spin: Spin) -> dict[str, Any]:
        return _spin_context(spin)

    def result(self, spin: Spin) -> str:
        return _landed_on(spin)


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
        "drawing": {"rules": ruleset.document, "outcome": json.loads(spin.shown_outcome or "null")},
    }


def _with_totals(spins: list[Spin]) -> list[dict[str, Any]]:
    seeds = dict(Commitment.objects.filter(hash__in=[spin.pk for spin in spins]).values_list("hash", "number"))
    groups = RoundRow.objects.filter(seed__in=list(seeds.values())).values_list("seed", "player__brand", "currency")
    sums = {
        row[:3]: row[3:] for row in groups.annotate(n=Count("*"), staked=Sum("stake"), paid=Sum("payout", default=0))
    }
    for bet in with_players(archived_bets_on(list(seeds))):
        bets, staked, paid = sums.get(key := (bet.seed_id, bet.player.brand_id, bet.currency), (0, 0, 0))
        sums[key] = bets + 1, staked + bet.stake, paid + bet.payout
    books = books_of(None)

    def totals(spin: Spin) -> list[tuple[Any, ...]]:
        seed = seeds.get(spin.pk)
        found = [(book, *sums[key]) for book in books if (key := (seed, book.brand, book.currency.code)) in sums]
        return found or [(books[0], 0, 0, 0)]

    return [{"spin": spin, "landed_on": _landed_on(spin), "totals": totals(spin)} for spin in spins]


def _landed_on(spin: Spin) -> str:
    with suppress(OutOfOrder), calling_engine(spin.table_id):
        if (outcome := spin.shown_outcome) and (table := by_hash(spin.rules_hash).engine.table):
            return table.describe(msgspec.json.decode(outcome, type=table.outcome_type))
    return ""
