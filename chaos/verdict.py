"""What must hold of the database when a campaign is over. Each check yields a sentence for every problem."""

import json
import subprocess
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from benchmarks.harness.report import say
from benchmarks.harness.system import CASINO
from chaos.clients import Books, game_label
from chaos.cluster import Cluster
from games.rounds import packing
from games.sdk.registry import installed

_ROUNDS = """
    SELECT id::text, player_id, settled_at IS NOT NULL,
        ARRAY(SELECT amount FROM ledger_transfer WHERE round = rounds_round.id AND kind = 'stake' ORDER BY seq),
        ARRAY(
            SELECT amount FROM ledger_transfer WHERE round = rounds_round.id AND kind IN ('payout', 'jackpot')
            ORDER BY seq
        )
    FROM rounds_round
"""
_COMMITS = "SELECT round, seq, at, head, events, player_id, NULL, NULL FROM rounds_commit"
_GAMES = "SELECT slug, false, kind FROM rules_game WHERE enabled UNION ALL SELECT game_id, true, NULL FROM tables_table"
_FINDINGS = """
    SELECT code, round::text, detail FROM verification_findingrow UNION SELECT code, NULL, detail FROM core_incident
"""
FINDINGS_OF_A_CODE = 2
_RIGHT_AFTER_A_RESTORE = {"commits_lost", "checkpoint_missing"}


class Finding(NamedTuple):
    code: str
    round: str | None
    detail: str


def check_rounds(cluster: Cluster, all_books: Sequence[Books]) -> Iterator[str]:
    """Check that the database holds exactly the acknowledged bets, with each stake, settlement and payout once."""
    told: dict[str, tuple[UUID, int, list[int], list[int]]] = {
        round_id: (books.player_id, 1, stakes, books.transfers_paying(round_id))
        for books in all_books
        for round_id, stakes in books.stakes.items()
    }
    settlements, set_aside = _rounds_with_events(cluster, "RoundSettled", "RoundSetAside")
    left_open = []
    with cluster.sql() as database:
        for round_id, player_id, is_settled, stakes, payouts in database.execute(_ROUNDS):
            stored = player_id, settlements[round_id], stakes, payouts
            if stored != (expected := told.pop(round_id, None)):
                yield f"Round {round_id} has the player, settlements, stakes and payouts {stored}, not {expected}."
            if not is_settled:
                left_open.append(round_id)
    yield from (f"Round {round_id} was acknowledged, and is lost." for round_id in told)
    for name, round_ids in (("Rounds left open", left_open), ("Rounds that were set aside", list(set_aside))):
        if round_ids:
            yield f"{name}: {len(round_ids):,}, such as {round_ids[0]}"


def _rounds_with_events(cluster: Cluster, *types: str) -> list[Counter[str]]:
    """Return, for each type of event, how many of them each round has. This reads the events themselves."""
    counts = {name: Counter[str]() for name in types}
    with cluster.sql() as database:
        for row in database.cursor().stream(_COMMITS):
            [records] = packing.unpack([packing.PackedCommit(*row)]).values()
            for record in records:
                if record.type in counts:
                    counts[record.type][str(record.round)] += 1
    return list(counts.values())


def unplayed_games(cluster: Cluster, settled: Collection[str]) -> list[str]:
    """Return the enabled games and the live tables at which no client has seen a round settle."""
    with cluster.sql() as database:
        games = database.execute(_GAMES).fetchall()
    offered = [game_label(game, is_live=is_live) for game, is_live, kind in games if is_live or not _is_live_only(kind)]
    return sorted(set(offered) - set(settled))


def _is_live_only(kind: str) -> bool:
    return installed().engines[kind].timed_table is not None


def findings(cluster: Cluster) -> list[Finding]:
    """Return all that staff have been told, including the incidents that have yet to become findings."""
    with cluster.sql() as database:
        return [Finding(*row) for row in database.execute(_FINDINGS)]


def check_findings(cluster: Cluster, restores: int, due: set[tuple[str, str]]) -> Iterator[str]:
    """Check that each restore, and no other fault, has retired the seeds and has been reported.

    `due` has the code and the round of every other finding that there must be. Any finding besides is a problem.
    """
    with cluster.sql() as database:
        causes = [cause for (cause,) in database.execute("SELECT cause FROM seeds_retirement ORDER BY id")]
    if len(causes) != restores:
        yield f"The seeds were retired {len(causes)} times for {restores} restores. {' '.join(causes)}"
    found = findings(cluster)
    reports = sum(each.code == "commits_lost" and "Every seed has been replaced" in each.detail for each in found)
    if reports < restores:
        yield f"Staff were told of {reports} restores out of {restores}."
    for code, round_id in sorted(due - {(each.code, each.round) for each in found}):
        yield f"Staff never got the finding {code} for round {round_id}."
    others = [each for each in found if not _is_expected(each.code, restores) and (each.code, each.round) not in due]
    if others:
        yield f"Findings of the continuous audit: {len(others):,}, such as {others[0].code}: {others[0].detail}"


def check_history(cluster: Cluster, restores: int) -> Iterator[str]:
    """Run a full audit, and check that every balance and round can be rebuilt from history."""
    audit, rebuild = (
        subprocess.Popen([*CASINO, *arguments], env=cluster.command_environment, stdout=subprocess.PIPE, text=True)
        for arguments in (["audit", "--json"], ["rebuild", "--check"])
    )
    report = json.loads(audit.communicate()[0])
    say(f"casino audit: {report['rounds']:,} rounds, {len(report['findings']):,} findings")
    # A fault that spoils many rounds would otherwise fill the report, so only a few of each code are named.
    unexpected = {
        (each["code"], each["round"]): each for each in report["findings"] if not _is_expected(each["code"], restores)
    }
    named = Counter[str]()
    for (code, _), finding in unexpected.items():
        named[code] += 1
        if named[code] > FINDINGS_OF_A_CODE:
            continue
        described = "{code}: round {round}: {detail}".format_map(finding)
        yield f"`casino audit` exited with {audit.returncode}: {described}"
    first, *_ = lines = rebuild.communicate()[0].splitlines() or [""]
    say(f"casino rebuild --check: {lines[-1]}")
    if rebuild.returncode:
        yield f"`casino rebuild --check` exited with {rebuild.returncode}: {first}"


def _is_expected(code: str, restores: int) -> bool:
    """Return whether restores explain this finding. A restore loses every checkpoint signed after its copy."""
    return restores > 0 and code in _RIGHT_AFTER_A_RESTORE
