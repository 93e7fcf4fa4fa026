"""Advancing the live tables.

Every worker for play runs `keep_time` in a loop. Each step is one transaction under the spin's lock, so any worker may
take it, and two workers that try at once do no harm. The ticks of a running spin are counted apart from this loop, in
`games.rounds.spin_clocks`, so that paying a large spin never delays them.
"""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TypeVar

from django.db import transaction
from django.db.models import Max, Model, QuerySet

from casino.core import clock
from casino.core.documents import canonical
from casino.core.failures import transient_error
from casino.core.notifications import notify, table_channel
from casino.core.refusals import Unavailable
from casino.core.scrubbing import hidden_draw
from games.rounds import runner, spin_clocks, store
from games.rounds.events import SpinJoined
from games.rounds.live_bets import client_seed_of, first_bettors, open_bets_on, pots_of_bets
from games.rounds.play import ClosedSpin, OpenSpin
from games.rounds.spin_clocks import drawn
from games.rules.queries import by_hash, published
from games.sdk.registry import installed
from games.sdk.tables import END
from games.seeds import restores
from games.seeds.vault import read_server_seed
from games.tables import cutoff, drand, pots, queries, relays
from games.tables.models import Phase, Spin, SpinClock, Table
from games.tables.spin_seeds import commit_seed_for_spin

M = TypeVar("M", bound=Model)

log = logging.getLogger(__name__)

PAUSE_SECONDS = 0.2  # how late a phase can begin
RETRY = timedelta(seconds=5)
RECHECK = timedelta(seconds=1)
UNEXPLAINED_GAP = timedelta(minutes=5)
BETWEEN_DEALS = timedelta(seconds=0.5)  # so that a rush of bets does not flood the table's streams with new totals

_dealt_at: dict[str, datetime] = {}  # when this process last dealt to the bets at each table


def keep_time() -> float:
    """Make one pass of the loop that keeps the live tables' time, and return the seconds until the next pass."""
    return 0 if advance_tables(now=clock.now()) else PAUSE_SECONDS


def advance_tables(*, now: datetime) -> bool:
    """Take one step for each due spin, such as playing a batch of its bets, and open one. Return whether any moved."""
    spins, deals, tables = queries.due(now)
    moved = [_attempt(_step, Spin.objects.filter(pk=each), now) for each in spins]
    moved += [_deal(each, now) for each in deals]
    # Opening a spin can take a second, after which `now` is out of date. So the other tables wait for the next pass.
    has_opened = any(_attempt(_open_spin, Table.objects.filter(pk=each), now) for each in tables)
    return has_opened or any(moved)


def _attempt(step: Callable[[QuerySet[M], datetime], bool], row: QuerySet[M], now: datetime) -> bool:
    """Take a step if the row is still due. If the step fails, put the row off, so that it holds up no other table."""
    due = row.filter(due_at__lte=now)
    try:
        return step(due, now)
    except Exception as error:
        transient = transient_error(error)
        if isinstance(transient or error, Unavailable):  # All play is held up, as after a restore, and not this table.
            raise
        if not transient:
            log.error("The table %s cannot advance, and is tried again", row.get(), exc_info=error)
            due.update(due_at=now + RETRY)
        return False


def _deal(commitment: str, now: datetime) -> bool:
    """Deal to a batch of the bets that a spin has just taken into its pots, and show how the pots have grown."""
    betting = Spin.objects.filter(pk=commitment, phase=Phase.BETTING)
    table = betting.values_list("table", flat=True).first()
    if not table or (table in _dealt_at and _dealt_at[table] <= now < _dealt_at[table] + BETWEEN_DEALS):
        return False
    if not (dealt := runner.play_batch(now=now, spin=OpenSpin(commitment))):
        return False
    if dealt < runner.SPIN_BATCH_SIZE:
        _dealt_at[table] = now
    with transaction.atomic():  # The lock comes first, so that of two workers the later has the later totals.
        if betting.select_for_update(no_key=True).values_list("pk"):
            betting.update(shown_pots=pots.shown(pots_of_bets(commitment)))
            notify(table_channel(table))
    return True


def _open_spin(due: QuerySet[Table], now: datetime) -> bool:
    with restores.play_transaction():
        if not (table := due.filter(is_open=True).select_for_update(no_key=True, skip_locked=True).first()):
            return False
        if table.chain and not _is_time_confirmed(table, table.chain.chain, now):
            return False
        number = table.spins.aggregate(last=Max("number", default=0))["last"] + 1
        started_at = clock.now()
        hash_chain, committed = commit_seed_for_spin(table, number, now)
        if hash_chain.first_spin == number:  # Making a chain takes a while, which must not shorten the betting.
            now += clock.now() - started_at
        version, ends_at = published(table.pk), now + table.length_of(Phase.BETTING)
        engine = installed().engines.get(table.game.kind)
        table.spins.create(
            commitment_id=committed,
            hash_chain=hash_chain,
            number=number,
            rules_version=version.number,
            rules_hash=version.rules_hash,
            opened_at=now,
            ends_at=ends_at,
            due_at=ends_at,
            chain=table.chain,
            beacon_round=table.chain.chain.round_after(ends_at) if table.chain else None,
            betting_ends_at=ends_at if table.chain else None,
            shown_pots={} if engine and engine.pot else None,
        )
        due.update(due_at=None)
        notify(table_channel(table.pk))
    return True


def _is_time_confirmed(table: Table, chain: drand.Chain, now: datetime) -> bool:
    """Return whether a spin may commit to a beacon by this clock.

    Under a fast clock it would commit to a beacon that is hours away, and the table could only wait for it. So after an
    unexplained gap since the last spin, the relay must first show a beacon that this clock says is recent.
    """
    last_opened_at = table.spins.order_by("number").values_list("opened_at", flat=True).last()
    one_spin = sum(map(table.length_of, Phase.values), timedelta())
    if last_opened_at is None or now - last_opened_at < one_spin + UNEXPLAINED_GAP:
        return True
    a_minute_ago = now.replace(second=0, microsecond=0) - timedelta(minutes=1)  # so that each poll asks for one round
    try:
        return bool(relays.signature_of(table.relay_urls, chain, chain.round_after(a_minute_ago), 0))
    except relays.RelayFault as fault:
        table.relay_error, table.due_at = f"The time could not be confirmed. {fault}", now + RECHECK
        table.save(update_fields=["relay_error", "due_at"])
        return False


def _step(due: QuerySet[Spin], now: datetime) -> bool:
    # Bets are played outside the spin's lock, so that all workers can share them. A spin only moves forward, so
    # what this read allows stays allowed.
    spin = due.select_related("table", "clock").first()
    if spin and (closed := _with_bets_to_play(spin, now)) and runner.play_batch(now=now, spin=closed):
        return True
    with restores.play_transaction():
        spin = due.select_related("table").select_for_update(no_key=True, skip_locked=True, of=["self"]).first()
        if spin is None:
            return False
        shown_before = spin.phase, spin.server_seed
        if not _move_on(spin, now):
            return False
        spin.save()
        restores.commit()
        if (spin.phase, spin.server_seed) != shown_before:
            notify(table_channel(spin.table_id))
    return True


def _with_bets_to_play(spin: Spin, now: datetime) -> ClosedSpin | None:
    if spin.client_seed is None or (spin.choosing and spin.phase == Phase.PICKING):
        return None
    joined = SpinJoined(spin.client_seed, spin.beacon_signature)
    if spin.choosing:
        return ClosedSpin(spin.pk, joined, 0, choose_by=max(spin.ends_at, now) + spin.table.length_of(Phase.PICKING))
    its_pots = pots.of_spin(spin).values()
    if ticks := getattr(spin, "clock", None):
        tick = END if ticks.is_over else ticks.tick
        return ClosedSpin(spin.pk, joined, tick, interrupted_tick=ticks.interrupted_tick, pots=its_pots)
    return ClosedSpin(spin.pk, joined, END, pots=its_pots)


def _move_on(spin: Spin, now: datetime) -> bool:
    if spin.phase == Phase.BETTING:
        if not cutoff.try_close(spin.pk):
            return False
        if spin.chain:
            return _await_beacon(spin, spin.chain.chain, now)
        # A spin that was taking bets during the upgrade to hash chains keeps the client seed that it promised.
        _close_betting(spin, spin.hash_chain_id or client_seed_of(first_bettors(spin.pk)), now)
    elif (running := spin.running_clock) and not running.is_over:
        return _attend_running(spin, running, now)
    elif spin.choosing and spin.phase == Phase.PICKING:
        spin.choosing = False
    elif store.any_bet_due(spin.pk, now, tick=0 if spin.choosing else END):  # Another worker is playing it.
        return False
    elif spin.choosing:
        _start_picking(spin, now)
    else:
        _settle(spin, now)
    return True


def _attend_running(spin: Spin, running: SpinClock, now: datetime) -> bool:
    """Start the spin's clock once every bet has joined. Once no bet is in, leave the spin until its clock ends."""
    if running.tick_at is None:
        if store.any_bet_due(spin.pk, now + runner.POSTPONEMENT, tick=0):
            return False
        spin_clocks.start(spin, running, max(now, clock.now()))  # Other tables' steps may have taken a while.
    elif running.players_in:
        return False
    if not running.players_in:
        spin.due_at = None
    return True


def _await_beacon(spin: Spin, chain: drand.Chain, now: datetime) -> bool:
    """Close betting if the spin's beacon has come, and return whether the spin changed.

    The spin waits for as long as it takes, because a house that could do without a beacon could steer the result.
    """
    table, due_at = Table.objects.filter(pk=spin.table_id), chain.due_at(round_ := spin.beacon_round or 0)
    try:
        signature = relays.signature_of(spin.table.relay_urls, chain, round_, (due_at - now).total_seconds())
    except relays.RelayFault as fault:
        table.update(relay_error=str(fault))
        spin.due_at = now + RECHECK
        return True
    if signature:
        table.update(relay_error="", beacon_at=now, beacon_delay=max(now - due_at, timedelta()))
        spin.beacon_signature = signature
        _close_betting(spin, drand.randomness_of(signature), now)
    return bool(signature)


def _close_betting(spin: Spin, client_seed: str, now: datetime) -> None:
    spin.client_seed = client_seed
    if by_hash(spin.rules_hash).engine.pot:
        pots.save(spin, its_pots := pots_of_bets(spin.pk))
        spin.shown_pots = pots.shown(its_pots)
    with hidden_draw:
        draw = drawn(spin)
        spin.outcome = canonical(draw.outcome(0)).decode()
        if draw.game.pot:
            spin.shown_pots = pots.shown(pots.of_spin(spin), draw)
    if draw.game.tick_milliseconds:
        milliseconds = spin.table.tick_milliseconds or draw.game.tick_milliseconds
        SpinClock.objects.create(spin=spin, tick_length=timedelta(milliseconds=milliseconds), outcome=spin.outcome)
        spin.phase, spin.due_at = Phase.RUNNING, now
        return
    spin.choosing = draw.last_tick > 0
    _begin(spin, Phase.SPINNING, now + spin.table.length_of(Phase.SPINNING))
    if spin.choosing:  # The bets are shown the spin while the wheel turns, so that all are ready for picking.
        spin.due_at = now


def _start_picking(spin: Spin, now: datetime) -> None:
    if now < spin.ends_at:
        spin.due_at = spin.ends_at
        return
    # Players get the full time, even after an outage, and never less than any bet was promised.
    promised = open_bets_on(spin.pk).aggregate(last=Max("expires_at", default=now))["last"]
    _begin(spin, Phase.PICKING, max(now + spin.table.length_of(Phase.PICKING), promised))


def _settle(spin: Spin, now: datetime) -> None:
    """Settle the spin, and reveal its seed, which is the next spin's commitment.

    A bet that is set aside keeps the spin due, so that it is played later. It can take no further choice.
    """
    if spin.phase != Phase.SETTLED:
        with hidden_draw:
            spin.outcome = canonical(drawn(spin).outcome(END)).decode()
        _begin(spin, Phase.SETTLED, now + spin.table.length_of(Phase.SETTLED))
        Table.objects.filter(pk=spin.table_id).update(due_at=spin.ends_at)
    spin.server_seed = spin.server_seed or read_server_seed(spin.pk)
    spin.due_at = now + RECHECK if open_bets_on(spin.pk).exists() else None
    if not spin.due_at:  # Until now, a bet may have needed the tick on which it was interrupted.
        SpinClock.objects.filter(spin=spin).delete()


def _begin(spin: Spin, phase: Phase, ends_at: datetime) -> None:
    spin.phase, spin.ends_at, spin.due_at = phase, ends_at, ends_at
