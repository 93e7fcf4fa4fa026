"""Importing a batch of players, with their self-exclusions and their balances.

A new player and their balances are one transaction. A player who is already here gets a balance only in a wallet that
has never had a transfer, so no file can pay anyone twice. Their self-exclusion is lengthened if the file's is later.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db import IntegrityError

from casino.core.database import advisory_lock, bounded_transaction, insert_rows
from casino.core.ids import new_id
from casino.integrations.uploads.outcomes import Outcome, Remark
from casino.integrations.uploads.player_files import PlayerRow, named_in
from casino.players import accounts
from casino.players.accounts import NewPlayer
from casino.players.models import SELF_EXCLUDED, Brand, Player, PlayerChange, Status
from casino.players.wallets import open_missing_accounts, open_new_accounts
from games.seeds.operations import start_first_pairs
from ledger import history as ledger_history
from ledger import operations as ledger
from ledger.currencies import wallet_id_of
from ledger.models import Kind, Transfer, Wallet
from ledger.totals import Totals

REASON = "Imported balance"
MOST_TRIES = 5


class Balance(NamedTuple):
    """What the file gives as one balance of a player who is already here."""

    external_id: str
    currency: str
    amount: int


def apply(brand: Brand, rows: Sequence[PlayerRow], *, dry_run: bool = False, staff: str, now: datetime) -> Outcome:
    """Import these rows in one transaction, and return what that did. A dry run only returns what it would do."""
    for _ in range(MOST_TRIES - 1):
        with suppress(IntegrityError):  # The operator's site has just enrolled one of these players.
            return _apply(brand, rows, dry_run, staff, now)
    return _apply(brand, rows, dry_run, staff, now)


@bounded_transaction()
def _apply(brand: Brand, rows: Sequence[PlayerRow], dry_run: bool, staff: str, now: datetime) -> Outcome:
    if not dry_run:
        advisory_lock(f"import into {brand.slug}")
    known = named_in(rows, brand, lock=not dry_run)
    new = [row for row in rows if row.external_id not in known]
    lengthened = {
        player.id: row.excluded_until
        for row in rows
        if (player := known.get(row.external_id))
        and row.excluded_until
        and row.excluded_until > (player.excluded_until or now)
    }
    if not dry_run:
        for player_id, until in sorted(lengthened.items()):
            accounts.exclude(player_id=player_id, until=until, staff=staff, now=now)
        _create(brand, new, now)
    balances = _balances_of_known(rows, known)
    due = _for_unused_wallets(balances, known) if dry_run else _fill_unused_wallets(brand, balances, known, now)
    counts = {
        "New players": len(new),
        "New players who are self-excluded": sum(row.excluded_until is not None for row in new),
        "Players who were already here": len(known),
        "Self-exclusions lengthened for those": len(lengthened),
        "Unused wallets filled for those": len(due),
    }
    amounts = {each.code: sum(row.balances.get(each.code, 0) for row in new) for each in brand.all_currencies}
    for balance in due.values():
        amounts[balance.currency] += balance.amount
    refused = {wallet_id: balance for wallet_id, balance in balances.items() if wallet_id not in due}
    return Outcome(counts, amounts, list(_left_as_they_are(brand, rows, known, refused)))


def _create(brand: Brand, rows: Sequence[PlayerRow], now: datetime) -> None:
    by_id = dict(zip(sorted(new_id(now) for _ in rows), rows, strict=True))
    players = [
        NewPlayer(
            id=player_id,
            external_id=row.external_id,
            date_of_birth=row.date_of_birth,
            excluded_until=row.excluded_until,
        )
        for player_id, row in by_id.items()
        if row.date_of_birth
    ]
    accounts.open_players(brand, players, now)
    start_first_pairs(by_id, now)
    for currency in brand.all_currencies[1:]:
        open_new_accounts(brand, [each for each, row in by_id.items() if currency.code in row.balances], currency.code)
    credits = [
        ledger.Move(wallet_id_of(player_id, code), Kind.CREDIT, amount, reason=REASON)
        for player_id, row in by_id.items()
        for code, amount in row.balances.items()
    ]
    if credits:  # No other transaction can see the wallets yet, so they need no lock.
        ledger.post({move.wallet: Totals(move.wallet) for move in credits}, credits, now=now)
    common = {"at": now, "status": SELF_EXCLUDED, "limits": []}
    changes = [
        {"id": new_id(now), "player_id": player.id, "excluded_until": player.excluded_until, **common}
        for player in players
        if player.excluded_until
    ]
    insert_rows(PlayerChange, changes)  # which the feed reports


def _balances_of_known(rows: Sequence[PlayerRow], known: dict[str, Player]) -> dict[UUID, Balance]:
    """Return the file's balances for players who are already here, by the id of the wallet."""
    return {
        wallet_id_of(known[row.external_id].id, code): Balance(row.external_id, code, amount)
        for row in rows
        if row.external_id in known
        for code, amount in row.balances.items()
    }


def _for_unused_wallets(balances: dict[UUID, Balance], known: dict[str, Player]) -> dict[UUID, Balance]:
    """Return those of the balances whose wallet has never had a transfer, and whose account is not closed."""
    used = set(Wallet.objects.filter(id__in=list(balances), seq__gt=0).values_list("id", flat=True))
    return {
        wallet_id: balance
        for wallet_id, balance in balances.items()
        if wallet_id not in used and known[balance.external_id].status != Status.CLOSED
    }


def _fill_unused_wallets(
    brand: Brand, balances: dict[UUID, Balance], known: dict[str, Player], now: datetime
) -> dict[UUID, Balance]:
    """Credit each balance whose wallet is unused, and return those. The caller holds the players' locks."""
    if not (due := _for_unused_wallets(balances, known)):
        return {}
    for code in {balance.currency for balance in due.values()}:
        open_missing_accounts(
            brand, [known[each.external_id].id for each in due.values() if each.currency == code], code
        )
    wallets = ledger.lock(due)
    due = {wallet_id: balance for wallet_id, balance in due.items() if not wallets[wallet_id].seq}
    if credits := [ledger.Move(wallet, Kind.CREDIT, each.amount, reason=REASON) for wallet, each in due.items()]:
        ledger.post(wallets, credits, now=now)
    return due


def _left_as_they_are(
    brand: Brand, rows: Sequence[PlayerRow], known: dict[str, Player], refused: dict[UUID, Balance]
) -> Iterator[Remark]:
    """Yield what the file says of players who are already here that is not so, and that an import does not change."""
    first_transfers = Transfer.objects.filter(wallet__in=list(refused), seq=1, reason=REASON)
    imported, left = dict(first_transfers.values_list("wallet", "amount")), defaultdict[str, list[str]](list)
    # An import does not wait for the archive, where the first transfer of these wallets is.
    begun_long_ago = ledger_history.with_archived_transfers(refused.keys() - imported.keys())
    for wallet_id, (external_id, code, amount) in refused.items():
        if imported.get(wallet_id) != amount:
            clause = f"the balance of {brand.currency(code).in_words(amount)} was not added"
            if wallet_id in begun_long_ago:
                clause += " now (their ledger shows whether an earlier import added it)"
            left[external_id].append(clause)
    for row in (row for row in rows if row.external_id in known):
        if row.date_of_birth != known[row.external_id].date_of_birth:
            left[row.external_id].append("the date of birth was not changed")
        if clauses := left[row.external_id]:
            text = f"The player is already here, so {', and '.join(clauses)}."
            yield Remark(row.number, text + " The exclusion holds." * bool(row.excluded_until), row.external_id)
