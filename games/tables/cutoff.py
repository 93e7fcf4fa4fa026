"""Where the database decides whether a bet, a choice or a timed action is still in time.

A bet holds its spin's advisory lock, shared, until it commits. Closing needs that lock alone, so every bet is either
committed before the draw or refused. No bet takes the lock after the deadline, so a stream of them cannot starve it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from casino.core.database import id_array
from casino.core.sql import Rows, Statement, first_value, run
from games.tables.drand import BeaconChosen
from games.tables.hash_chains import ChainStart

_TAKING_BETS = "FROM tables_spin WHERE table_id = $1 AND number = $2 AND phase = 'betting'"
_HOLD = f"""
    SELECT pg_advisory_xact_lock_shared(hashtextextended(commitment_id, 0))
    {_TAKING_BETS} AND ends_at > clock_timestamp()
"""
_ENTER = f"""
    SELECT commitment_id, rules_version, rules_hash, nextval('tables_bet_number'),
        (SELECT first_spin FROM tables_hashchain WHERE commitment = hash_chain_id), hash_chain_id,
        chain_id, beacon_round, betting_ends_at
    {_TAKING_BETS}
"""
_TRY_CLOSE = "SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))"
_CHOOSING = """
    SELECT choosing AND (phase = 'spinning' OR ends_at > clock_timestamp()) FROM tables_spin WHERE commitment_id = $1
"""
_OPEN_TICKS = """
    SELECT id, (
        SELECT tick FROM tables_spinclock
        WHERE spin_id = (SELECT hash FROM seeds_commitment WHERE number = seed_id) AND NOT is_over
    )
    FROM rounds_openround WHERE id = ANY($1) AND CASE WHEN table_spin IS NOT NULL THEN true END
"""


@dataclass(frozen=True, slots=True)
class SpinEntry:
    """A bet's place in a spin."""

    server_seed_hash: str
    rules_version: int
    rules_hash: str
    number: int
    hash_chain: ChainStart | None
    beacon: BeaconChosen | None


def hold_open_sql(game: str, spin: int) -> Statement[bool]:
    """Keep a spin's betting open until this transaction ends. This is the first lock that a live bet takes."""
    return Statement(_HOLD, game, spin, then=bool)


def enter_spin_sql(game: str, spin: int, held: Statement[bool]) -> Statement[SpinEntry | None]:
    """Give a bet its place in a spin, or None if the spin is not taking bets.

    This reads the spin again, because betting may have closed while the statement `held` waited for its lock.
    """

    def entry(rows: Rows) -> SpinEntry | None:
        if not (held.result and rows):
            return None
        committed, version, rules_hash, number, first_spin, chain, *beacon = rows[0]
        start = ChainStart(first_spin, chain) if chain else None
        return SpinEntry(committed, version, rules_hash, number, start, BeaconChosen(*beacon) if beacon[0] else None)

    return Statement(_ENTER, game, spin, then=entry)


def try_close(server_seed_hash: str) -> bool:
    """Keep new bets out of a spin until this transaction ends. Return False if some bets have yet to commit."""
    return bool(first_value(run(_TRY_CLOSE, server_seed_hash)))


def is_choosing(server_seed_hash: str) -> bool:
    """Return whether a spin still takes choices, and so has shown no prize. The caller must hold the round's lock."""
    return bool(first_value(run(_CHOOSING, server_seed_hash)))


def open_ticks_sql(round_ids: Collection[UUID]) -> Statement[dict[UUID, int | None]]:
    """Read the stored tick of each live bet's spin, or None if it is not running. The caller must hold the rounds.

    An action is taken on this tick, and never on the one at which its request arrived. A player could otherwise send
    a request, wait to see whether the spin ends, and make the request fail if it does not.
    """
    return Statement(_OPEN_TICKS, id_array(round_ids), then=dict)
