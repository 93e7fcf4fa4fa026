"""Checks live tables' spins: where each seed came from, and that the outcome shown follows from the seeds."""

from collections.abc import Collection, Iterator
from datetime import datetime

from django.conf import settings
from django.db.models import Exists, OuterRef, Subquery

from casino.archive import catalogue
from casino.core import clock
from casino.core.documents import canonical
from casino.core.ids import first_id
from casino.core.scrubbing import hidden_draw
from games.rounds.live_bets import bets_on, client_seed_of, first_bettors, pots_of_bets
from games.rounds.queries import STALLED
from games.rounds.spin_clocks import drawn
from games.rounds.state import Round
from games.rules.faults import EngineMissing
from games.sdk.tables import END
from games.seeds.vault import read_server_seed
from games.tables import drand, pots
from games.tables.models import Phase, Spin
from games.tables.queries import awaiting_beacons
from verification import finding_store
from verification.findings import Finding, out_of_order, unreadable


def check_spins(commitments: Collection[str]) -> Iterator[Finding]:
    """Draw each of these spins again, and check its link in its hash chain, and its beacon's chain."""
    before = Spin.objects.filter(table=OuterRef("table"), number=OuterRef("number") - 1)
    spins = Spin.objects.filter(pk__in=commitments).annotate(
        follows_one=Exists(before),
        seed_before=Subquery(before.values("server_seed")),
        chain_before=Subquery(before.values("hash_chain")),
    )
    for spin in spins.select_related("chain", "hash_chain", "clock"):
        if spin.chain_id and spin.chain_id not in (drand.QUICKNET.hash, *settings.TRUSTED_CHAINS):
            detail = f"The table {spin.table_id} has used the chain {spin.chain_id}, which is not quicknet."
            yield Finding("beacon_untrusted", None, detail)
        faults = []
        if spin.number > 1 and not spin.follows_one:
            faults.append("the spin before it is missing")
        else:
            faults += _link_faults(spin, spin.seed_before, spin.chain_before)
        try:
            faults += _faults(spin) if spin.phase != Phase.BETTING else ()
        except EngineMissing as missing:
            yield out_of_order(missing)
        except Exception as error:
            faults.append(f"it cannot be drawn again: {unreadable(error)}")
        yield from (
            Finding("spin_mismatch", None, f"Spin {spin.number} of {spin.table_id}: {each}.") for each in faults
        )


def is_bet_on(round_: Round, spin: Spin) -> bool:
    """Return whether the round's rules, nonce, hash chain, beacon, client seed and pot are those of this spin."""
    opened = round_.opened
    return (
        (opened.game, opened.rules_version, opened.rules_hash) == (spin.table_id, spin.rules_version, spin.rules_hash)
        and opened.table_spin == opened.nonce == spin.number
        and (round_.beacon, round_.hash_chain) == (spin.beacon, spin.chain_start)
        and (not round_.pot_hash or any(round_.pot_hash == pot.hash for pot in spin.pots.all()))
        and (
            not round_.joined
            or (round_.client_seed, round_.beacon_signature) == (spin.client_seed, spin.beacon_signature)
        )
    )


def report_late_beacons(now: datetime) -> None:
    """Record a finding for each spin that has waited too long for its beacon."""
    late = (
        Finding(
            "beacon_late",
            None,
            f"{spin} is waiting for its beacon.",
            f"round {spin.beacon_round}",
            spin.table.relay_error,
        )
        for spin in awaiting_beacons(now - STALLED)
    )
    finding_store.record(late, now)


def _link_faults(spin: Spin, seed_before: str | None, chain_before: str | None) -> Iterator[str]:
    """Describe how a spin's commitment fails to follow from its hash chain, given the spin before it."""
    if not (chain := spin.hash_chain):
        if chain_before or spin.hash_chain_id:
            yield "its hash chain is missing"
    elif spin.number == chain.first_spin:
        if spin.pk != chain.commitment:
            yield "its commitment is not that of the hash chain which it begins"
    elif (spin.pk, chain.pk) != (seed_before, chain_before):
        yield "its commitment is not the seed of the spin before it in its hash chain"


def _beacon_faults(spin: Spin, chain: drand.Chain) -> Iterator[str]:
    """Describe what is wrong with a spin's beacon, or with the timing of its bets against the beacon."""
    if not spin.beacon or chain.hash != spin.chain_id:
        yield "its beacon's chain or round has been altered"
        return
    yield from spin.beacon.faults(chain, spin.beacon_signature, spin.client_seed)
    due_at = chain.due_at(spin.beacon.round)
    if spin.opened_at >= spin.beacon.betting_ends_at or bets_on(spin.pk).filter(created_at__gte=due_at).exists():
        yield "it was opened, or took a bet, too late for its beacon"


def _faults(spin: Spin) -> Iterator[str]:
    """Describe what is wrong with the seeds or the outcome of a spin that has been drawn."""
    server_seed = read_server_seed(spin.pk)
    if spin.chain:
        yield from _beacon_faults(spin, spin.chain.chain)
    elif spin.hash_chain_id:
        if spin.client_seed != spin.hash_chain_id:
            yield "its client seed is not its hash chain's commitment"
    elif spin.client_seed != client_seed_of(first_bettors(spin.pk)):
        yield "its client seed is not that of its first bettors"
    if spin.server_seed not in (None, server_seed):
        yield "the seed revealed is not the one committed"
    if spin.server_seed and spin.phase != Phase.SETTLED:
        yield "its seed was revealed before it had settled"
    with hidden_draw:
        tick = END if spin.phase == Phase.SETTLED else running.tick if (running := spin.running_clock) else 0
        draw, its_pots = drawn(spin), pots.of_spin(spin)
        outcome, of_pots = canonical(draw.outcome(tick)).decode(), pots.shown(its_pots, draw, tick)
    if spin.shown_outcome != outcome or (spin.shown_pots or {}) != of_pots:
        yield "the outcome shown does not follow from its seeds"
    if draw.game.pot and not _may_have_archived_bets(spin) and its_pots != pots_of_bets(spin.pk):
        yield "its pots do not hold just the bets that were placed on it"


def _may_have_archived_bets(spin: Spin) -> bool:
    """Return whether a spin is that old. Its pots were checked before then, and its bets name their hashes."""
    return bool((below := catalogue.boundary()) and first_id(spin.opened_at - clock.JUMP) < below)
