"""What must hold when a campaign is over, beyond each wallet."""

import json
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
}
_FINDINGS = "SELECT code, detail FROM verification_findingrow UNION SELECT code, detail FROM core_incident"
_RIGHT_AFTER_A_RESTORE = {"commits_lost", "checkpoint_missing"}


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


def check_findings(cluster: Cluster, restores: int) -> Iterator[str]:
    """Each restore, and no other fault, has retired the seeds and been reported. Nothing else has been found."""
    with cluster.sql() as database:
        causes = [cause for (cause,) in database.execute("SELECT cause FROM seeds_retirement ORDER BY id")]
        findings = database.execute(_FINDINGS).fetchall()
    if len(causes) != restores:
        yield f"The seeds were retired {len(causes)} times for {restores} restores. {' '.join(causes)}"
    if (reports := sum(code == "commits_lost" for code, _ in findings)) < restores:
        yield f"Staff were told of {reports} restores out of {restores}."
    if others := [f"{code}: {detail}" for code, detail in findings if not _is_expected(code, restores)]:
        yield f"Findings of the continuous audit: {len(others):,}, such as {others[0]}"


def check_history(cluster: Cluster, restores: int) -> Iterator[str]:
    environment = cluster.folder.environment | cluster.postgres.environment()
    audit, rebuild = (
        subprocess.Popen([*CASINO, *arguments], env=environment, stdout=subprocess.PIPE, text=True)
        for arguments in (["audit", "--json"], ["rebuild", "--check"])
    )
    report = json.loads(audit.communicate()[0])
    say(f"casino audit: {report['rounds']:,} rounds, {len(report['findings']):,} findings")
    if found := [each for each in report["findings"] if not _is_expected(each["code"], restores)]:
        described = "{code}: round {round}: {detail}".format_map(found[0])
        yield f"`casino audit` exited with {audit.returncode}: {described}"
    first, *_ = lines = rebuild.communicate()[0].splitlines() or [""]
    say(f"casino rebuild --check: {lines[-1]}")
    if rebuild.returncode:
        yield f"`casino rebuild --check` exited with {rebuild.returncode}: {first}"


def _is_expected(code: str, restores: int) -> bool:
    """A restore loses any checkpoint that was signed after its copy, and the audit rightly says so."""
    return restores > 0 and code in _RIGHT_AFTER_A_RESTORE
