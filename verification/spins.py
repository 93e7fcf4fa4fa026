"""Checking live tables' spins: their client seeds against their bettors, and what was shown against what is drawn."""

from collections.abc import Collection, Iterator

from django.db.models import Exists, OuterRef

from casino.core.documents import canonical
from games.rounds.live_bets import first_bettors_seeds, open_bets_on
from games.rounds.state import Round
from games.rounds.table_scheduler import client_seed_of
from games.rules.faults import EngineMissing
from games.rules.queries import by_hash
from games.sdk.sharing import shared_draw
from games.sdk.stream import Seeds
from games.seeds.vault import read_server_seed
from games.tables.models import Phase, Spin
from verification.findings import Finding, out_of_order, unreadable


def check_spins(commitments: Collection[str]) -> Iterator[Finding]:
    before = Spin.objects.filter(table=OuterRef("table"), number=OuterRef("number") - 1)
    for spin in Spin.objects.filter(pk__in=commitments).annotate(follows_one=Exists(before)):
        faults = ["the spin before it is missing"] * (spin.number > 1 and not spin.follows_one)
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
    opened = round_.opened
    return (
        (opened.game, opened.rules_version, opened.rules_hash) == (spin.table_id, spin.rules_version, spin.rules_hash)
        and opened.table_spin == opened.nonce == spin.number
        and round_.client_seed in (None, spin.client_seed)
    )


def _faults(spin: Spin) -> Iterator[str]:
    server_seed, client_seed = read_server_seed(spin.pk), client_seed_of(first_bettors_seeds(spin.pk))
    if spin.client_seed != client_seed:
        yield "its client seed is not that of its first bettors"
    if spin.server_seed not in (None, server_seed):
        yield "the seed revealed is not the one committed"
    if spin.server_seed and open_bets_on(spin.pk).exists():
        yield "its seed was revealed while a bet is open"
    draw = shared_draw(by_hash(spin.rules_hash), Seeds(server_seed, spin.client_seed or "", spin.number))
    if spin.outcome != canonical(draw.outcome if spin.phase == Phase.SETTLED else draw.first_outcome).decode():
        yield "the outcome shown does not follow from its seeds"
