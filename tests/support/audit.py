"""Running the audit, and tampering as someone with every right on the database could."""

import json
from dataclasses import replace
from uuid import UUID

from casino.core import clock
from games.rounds import events, store
from games.rounds.state import fold
from games.rules.queries import by_hash
from games.tables import pots
from ledger import operations as ledger
from tests.support.play import command
from tests.support.tampering import replace_history
from verification import continuous_audit, wallets
from verification.checkpoints import merkle, signed_totals
from verification.models import Bundle, FindingRow


def findings():
    """Those of `casino audit`."""
    by_hash.cache_clear(), pots.by_hash.cache_clear()
    status, printed = command("audit", "--json")
    found = json.loads(printed)["findings"]
    assert status == (1 if found else 0)
    return {(finding["code"], finding["round"]) for finding in found}


def audit_what_is_new():
    """All the findings that are then kept."""
    by_hash.cache_clear(), pots.by_hash.cache_clear()
    while continuous_audit.audit_batch(clock.now()):
        pass
    return {(code, round_id and str(round_id)) for code, round_id in FindingRow.objects.values_list("code", "round")}


def rewrite_events(superuser, round_id, change):
    """With every hash mended."""
    round_id, previous, forgeries = UUID(round_id), "", []
    records = store.histories([round_id])[round_id]
    engine = fold(records[:1]).ruleset.engine
    for record in records:
        position = {"round_id": round_id, "seq": record.seq, "previous": previous}
        forged = events.record(change(record.event(engine)), **position, actor=record.actor, at=record.at)
        forgeries.append(forged)
        previous = forged.hash
    replace_history(superuser, round_id, forgeries)
    for table in ("rounds_openround", "rounds_settledround"):
        superuser(f"UPDATE {table} SET head = %s WHERE id = %s", bytes.fromhex(previous), round_id)


def halve_a_bingo_win(superuser, round_id, wallet_id):
    """As if 50 had been staked, not 100: the outcome still follows from the seeds, and the books still balance."""

    def halved(event):
        if isinstance(event, events.RoundOpened):
            return replace(event, stake=50, bet={"stake": 50})
        return replace(event, payout=event.payout // 2) if hasattr(event, "payout") else event

    rewrite_events(superuser, round_id, halved)
    superuser("UPDATE rounds_settledround SET stake = 50, payout = payout / 2 WHERE id = %s", round_id)
    superuser("UPDATE ledger_transfer SET amount = amount / 2 WHERE round = %s", round_id)
    superuser("""
        UPDATE ledger_transfer SET (balance, staked, won) = (sums.balance, sums.staked, sums.won) FROM (
            SELECT id, sum(CASE WHEN into_wallet THEN amount ELSE -amount END) OVER so_far AS balance,
                coalesce(sum(amount) FILTER (WHERE kind = 'stake') OVER so_far, 0) AS staked,
                coalesce(sum(amount) FILTER (WHERE kind = 'payout') OVER so_far, 0) AS won
            FROM ledger_transfer WINDOW so_far AS (PARTITION BY wallet_id ORDER BY seq)
        ) AS sums WHERE sums.id = ledger_transfer.id
    """)
    ledger.correct(wallets.add_up(UUID(wallet_id)).totals)


def mend_bundles():
    """Returns the root that the first checkpoint would then have."""
    for bundle in Bundle.objects.all():
        rows, entries = store.summaries(bundle.rounds), {each.id: each for each in wallets.entries(bundle.transfers)}
        leaves = [merkle.round_leaf(each, rows[each].head) for each in bundle.rounds]
        leaves += [merkle.leaf(entries[each]) for each in bundle.transfers]
        bundle.leaves, bundle.root = b"".join(leaves), merkle.Tree(leaves).root
        bundle.save()
    return signed_totals.tree_of(1)[0].root.hex()
