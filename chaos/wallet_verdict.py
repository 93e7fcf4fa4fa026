"""What must hold of the hostile wallet's books and ours when a campaign is over.

The checks go by what the wallet applied, and not by our record of the calls. The two sides may differ only in the
cheat's rounds that a restore lost or reopened, and only if the product has reported that difference to staff.
"""

import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from tempfile import NamedTemporaryFile
from uuid import UUID

from benchmarks.harness.report import say
from benchmarks.harness.system import CASINO
from benchmarks.stand_ins.wallet import Applied
from chaos.cheat import STAKE, Cheat
from chaos.clients import Books
from chaos.cluster import Cluster
from chaos.hostile_wallet import BRAND, UNIT, HostileWallet
from chaos.verdict import Finding, findings

_ROUNDS = f"""
    SELECT rounds_round.id::text, external_id, payout
    FROM rounds_round JOIN players_player player ON player.id = player_id WHERE brand_id = '{BRAND}'
"""
_ACCOUNTS = f"""
    SELECT external_id, won - staked, balance
    FROM players_player player JOIN players_account ON player_id = player.id
    JOIN ledger_wallet wallet ON wallet.id = players_account.wallet_id WHERE brand_id = '{BRAND}'
"""
_LOST_PERIOD = re.compile(f"The wallet of {BRAND} may hold bets and wins, made from (.+) UTC to (.+) UTC,")


def findings_due(wallet: HostileWallet, cheat: Cheat) -> set[tuple[str, str]]:
    """Return the code and the round of the finding that staff must get for each round that a restore reopened."""
    refused = wallet.refused_rounds
    return {
        ("wallet_call_conflicts" if round_id in refused else "wallet_call_unconfirmed", round_id)
        for round_id in cheat.reopened_rounds
    }


def check_books(cluster: Cluster, wallet: HostileWallet, cheat: Cheat, all_books: Sequence[Books]) -> Iterator[str]:
    """Compare every round and every balance in the wallet's books with ours, and yield each problem."""
    with cluster.sql() as database:
        rounds = database.execute(_ROUNDS).fetchall()
        accounts = database.execute(_ACCOUNTS).fetchall()
    payouts = {round_id: payout or 0 for round_id, _, payout in rounds}
    yield from _check_calls(wallet, cheat, all_books)
    yield from _check_lost_periods(cheat, findings(cluster))

    excused = _differences_from_restores(wallet, cheat, payouts)
    say(f"Restores left {len(excused)} transactions different, and {len(wallet.refused_rounds)} wins refused.")
    yield from _check_reconciliation(cluster, wallet, set(excused))

    surplus, still_owed = Counter[str](), Counter[str]()
    for transaction, coins in excused.items():
        surplus[wallet.applied[transaction].user] += coins
    for round_id, user, payout in rounds:
        if round_id in cheat.reopened_rounds and round_id in wallet.refused_rounds:
            still_owed[user] += payout
    if len(accounts) != len(all_books):
        yield f"There are {len(accounts)} accounts for {len(all_books)} players."
    for user, net, owed in accounts:
        theirs, ours = wallet.balances[user] // UNIT, wallet.coins + net + surplus[user]
        if (theirs, owed) != (ours, still_owed[user]):
            yield f"The wallet gives {user} {theirs:,}. Our books say {ours:,}, and owe {owed:,}."


def _check_calls(wallet: HostileWallet, cheat: Cheat, all_books: Sequence[Books]) -> Iterator[str]:
    """Check what the wallet applied in each round against the stakes that the clients know they have made."""
    played = {round_id: stakes for books in all_books for round_id, stakes in books.stakes.items()}
    played |= {round_id: [STAKE] for round_id in cheat.lost_rounds}
    by_round = defaultdict[str, dict[str, Applied]](dict)
    for transaction, each in wallet.applied.items():
        by_round[each.round][transaction] = each
    for round_id in played.keys() | by_round.keys():
        yield from check_round(round_id, by_round[round_id], played.get(round_id, []))
    for round_id in wallet.refused_rounds - cheat.reopened_rounds:
        yield f"The win of round {round_id} was sent with two amounts, although no restore reopened that round."


def check_round(round_id: str, applied: Mapping[str, Applied], stakes: Sequence[int]) -> Iterator[str]:
    """Check one round's transactions, which are given by their ids. `stakes` is empty if the round was never played.

    The wallet must keep exactly these stakes, and have given every other bet back once. A round that was played has
    one win, which names a bet that was kept, and nothing else may close that round.
    """
    rollbacks = Counter(each.reference for each in applied.values() if each.kind == "rollback")
    kept = {key: -each.change // UNIT for key, each in applied.items() if each.kind == "bet" and key not in rollbacks}
    wins = [each for each in applied.values() if each.kind == "win"]
    if (found := (list(kept.values()), len(wins))) != (expected := (list(stakes), 1 if stakes else 0)):
        yield f"For round {round_id} the wallet has the stakes and the number of wins {found}, not {expected}."
    if any(times > 1 for times in rollbacks.values()):
        yield f"A bet of round {round_id} was rolled back more than once."
    if any(win.reference not in kept for win in wins):
        yield f"The win of round {round_id} names a bet that the wallet has not kept."
    if stakes and any(each.closes_round != (each.kind == "win") for each in applied.values()):
        yield f"Round {round_id} was played, but the wallet was not told that its win alone closes it."


def _differences_from_restores(wallet: HostileWallet, cheat: Cheat, payouts: Mapping[str, int]) -> dict[str, int]:
    """Return the transactions that restores left different, each with how many coins more the wallet gave for it."""
    differences = {}
    for transaction, each in wallet.applied.items():
        coins, payout = each.change // UNIT, payouts.get(each.round, 0)
        if each.round in cheat.lost_rounds:
            differences[transaction] = coins
        elif each.round in cheat.reopened_rounds and each.kind == "win" and coins != payout:
            differences[transaction] = coins - payout
    return differences


def _check_lost_periods(cheat: Cheat, found: list[Finding]) -> Iterator[str]:
    """Check that each round that a restore lost falls in a period that staff were told to reconcile."""
    periods = [match.groups() for each in found if (match := _LOST_PERIOD.match(each.detail))]
    for round_id in cheat.lost_rounds:
        placed = f"{datetime.fromtimestamp((UUID(round_id).int >> 80) // 1000, UTC):%Y-%m-%d %H:%M:%S}"
        if not any(start <= placed <= end for start, end in periods):
            yield f"A restore lost round {round_id}, placed at {placed}, and staff were told only of {periods}."


def _check_reconciliation(cluster: Cluster, wallet: HostileWallet, expected: set[str]) -> Iterator[str]:
    """Reconcile the wallet's statement, as the findings tell staff to, and check that it lists these transactions."""
    with NamedTemporaryFile("w", suffix=".csv") as statement:
        print(wallet.statement(), end="", file=statement, flush=True)
        command = [*CASINO, "wallet", "reconcile", BRAND, statement.name]
        done = subprocess.run(command, env=cluster.command_environment, capture_output=True, text=True)
    listed = set(re.findall(r": transaction ([-0-9a-f]{36})", done.stdout))
    if listed != expected or "Transactions read" not in done.stdout:
        yield (
            f"`casino wallet reconcile` exited with {done.returncode}. It listed {sorted(listed - expected)[:3]}, "
            f"which no restore explains, and left out {sorted(expected - listed)[:3]}. {done.stderr}"
        )
