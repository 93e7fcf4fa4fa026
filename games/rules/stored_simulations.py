"""The simulation of whole rounds that is kept with each set of rules whose sheet lacks some exact figure."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet

from casino.core.documents import canonical
from casino.core.refusals import Refusal
from games.rules import prices
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.models import Calculation, RulesVersion, Simulation
from games.rules.queries import by_hash
from games.sdk import ruleset
from games.sdk.ruleset import Ruleset
from games.sdk.simulation import Tally, add_up, simulate

ROUNDS_A_SLICE = 2000  # of each bet


_out_of_order: set[str] = set()  # This process cannot play these rules. Mending an engine takes a restart.


def is_needed(rules: Ruleset) -> bool:
    """Return whether the rules' sheet lacks an exact figure that a simulation can estimate."""
    if rules.engine.pot:  # How often a bet wins, and how much, depends on the other bets.
        return False
    return any(None in (bet.cap_cost, bet.hit_rate, bet.variance) for bet in rules.sheet.bets)


def ask_for(rules: Ruleset, now: datetime) -> None:
    """Ask for these rules to be simulated, ahead of any asked for earlier. The same rules are simulated only once."""
    if is_needed(rules):
        again = {"asked_at": now, "judged": False}
        new = {"document": canonical(rules.document).decode(), "rounds": settings.SIMULATED_ROUNDS, **again}
        Simulation.objects.update_or_create(rules_hash=rules.hash, defaults=again, create_defaults=new)


def ask_for_missing(now: datetime) -> None:
    """Ask for a simulation of each published version that needs one and has none."""
    for version in RulesVersion.objects.exclude(rules_hash__in=Simulation.objects.values("pk")):
        with suppress(OutOfOrder), calling_engine(version.game_id):
            ask_for(by_hash(version.rules_hash), now)


def next_unfinished() -> str | None:
    """Return the hash of the rules that were asked for last, among those that no worker is simulating just now."""
    with transaction.atomic():
        return _lock_unfinished().order_by("-asked_at").values_list("pk", flat=True).first()


def _lock_unfinished() -> QuerySet[Simulation]:
    """Select and lock the unfinished simulations whose rules have been priced, skipping those that are locked."""
    priced = Calculation.objects.filter(answer__isnull=False).values("pk")
    unfinished = Simulation.objects.filter(done__lt=F("rounds"), pk__in=priced).exclude(pk__in=list(_out_of_order))
    return unfinished.select_for_update(skip_locked=True)


def simulate_slice(rules_hash: str) -> bool:
    """Simulate the next rounds of these rules. Return False if they are finished, or another worker has them."""
    with transaction.atomic():
        if not (row := _lock_unfinished().filter(pk=rules_hash).first()):
            return False
        nonces = range(row.done, min(row.done + ROUNDS_A_SLICE, row.rounds))
        document = json.loads(row.document)
        try:
            with calling_engine(document["slug"]):
                tallies = simulate(ruleset.read(document, prices.stored), nonces)
        except Refusal:
            _out_of_order.add(row.pk)
            return True
        add_up(tallies, _read(row.tallies))
        row.done, row.tallies = nonces.stop, {bet: vars(tally) for bet, tally in tallies.items()}
        row.save(update_fields=["done", "tallies"])
    return True


def result(rules_hash: str) -> dict[str, Tally] | None:
    """Return each bet's tally, or None if the simulation has not finished."""
    finished = Simulation.objects.filter(rules_hash=rules_hash, done__gte=F("rounds"))
    return _read(finished.values_list("tallies", flat=True).first() or {}) or None


def _read(stored: Mapping[str, Any]) -> dict[str, Tally]:
    def counter(counts: Mapping[str, int]) -> Counter[int]:
        return Counter({int(coins): rounds for coins, rounds in counts.items()})

    # Earlier releases stored no results. Their rounds staked only once, so each result was the same as its payout.
    return {
        bet: Tally(
            stake=each["stake"],
            payouts=counter(each["payouts"]),
            results=counter(each.get("results", each["payouts"])),
            capped=counter(each["capped"]),
            squares_before_cap=each["squares_before_cap"],
        )
        for bet, each in stored.items()
    }
