"""What must hold when a campaign is over, beyond each wallet."""

import subprocess
from collections.abc import Iterator, Sequence
from uuid import UUID

from benchmarks.report import say
from benchmarks.system import CASINO
from chaos.clients import Books
from chaos.cluster import Cluster

_ROUNDS = """
    SELECT id::text, player_id,
        (SELECT count(*) FROM rounds_roundevent WHERE round = rounds_round.id AND type = 'RoundSettled'),
        ARRAY(SELECT amount FROM ledger_transfer WHERE round = rounds_round.id AND kind = 'stake'),
        ARRAY(SELECT amount FROM ledger_transfer WHERE round = rounds_round.id AND kind = 'payout')
    FROM rounds_round
"""
_NONE_OF = {
    "Rounds left open": "SELECT id FROM rounds_round WHERE settled_at IS NULL",
    "Rounds that were set aside": "SELECT round FROM rounds_roundevent WHERE type = 'RoundSetAside'",
    "Findings of the continuous audit": "SELECT code || ': ' || detail FROM verification_findingrow",
}


def check_rounds(cluster: Cluster, all_books: Sequence[Books]) -> Iterator[str]:
    """Every bet that was acknowledged is there, settled once, and there is no other."""
    told: dict[str, tuple[UUID, int, list[int], list[int]]] = {
        round_id: (books.player_id, 1, [stake], [payout] if (payout := books.payouts.get(round_id)) else [])
        for books in all_books
        for round_id, stake in books.stakes.items()
    }
    with cluster.sql() as database:
        for round_id, *stored in database.execute(_ROUNDS):
            if tuple(stored) != (expected := told.pop(round_id, None)):
                yield f"Round {round_id} has the player, settlements, stakes and payouts {stored}, not {expected}."
        yield from (f"Round {round_id} was acknowledged, and is lost." for round_id in told)
        for name, query in _NONE_OF.items():
            if rows := database.execute(query).fetchall():
                yield f"{name}: {len(rows):,}, such as {rows[0][0]}"


def check_history(cluster: Cluster) -> Iterator[str]:
    environment = cluster.folder.environment | cluster.postgres.environment()
    commands = {
        name: subprocess.Popen([*CASINO, *name.split()], env=environment, stdout=subprocess.PIPE, text=True)
        for name in ("audit", "rebuild --check")
    }
    for name, command in commands.items():
        first, *_ = lines = command.communicate()[0].splitlines() or [""]
        say(f"casino {name}: {lines[-1]}")
        if command.returncode:
            yield f"`casino {name}` exited with {command.returncode}: {first}"
