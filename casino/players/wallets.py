"""A player's accounts: one wallet for each currency."""

from collections.abc import Collection, Iterable
from datetime import datetime
from uuid import UUID

from casino.core.database import id_array
from casino.core.sql import Statement, nothing, recordset
from casino.players.models import Account, Brand, Player
from ledger import operations as ledger
from ledger.currencies import wallet_id_of
from ledger.models import Wallet

_BALANCES = """
    SELECT id, coalesce((SELECT reported_balance FROM players_account WHERE wallet_id = id), balance)
    FROM ledger_wallet WHERE id = ANY($1)
"""
_REPORT = """
    UPDATE players_account account SET reported_balance = said.reported_balance, reported_at = said.reported_at
    FROM json_populate_recordset(NULL::players_account, $2) AS said
    WHERE account.wallet_id = ANY($1) AND account.wallet_id = said.wallet_id
        AND coalesce(account.reported_at <= said.reported_at, true)
"""


def open_account(player_id: UUID, currency: str) -> UUID:
    """Its wallet's id. The caller holds the player's lock. It is harmless if the account is open already."""
    wallet_id = wallet_id_of(player_id, currency)
    if not Account.objects.filter(wallet=wallet_id).exists():
        if wallet_id != player_id:
            ledger.open_wallet(wallet_id)
        reported = 0 if Brand.objects.get(players=player_id).has_wallet else None
        Account.objects.create(wallet_id=wallet_id, player_id=player_id, currency=currency, reported_balance=reported)
    return wallet_id


def wallet_ids_of(player: Player) -> dict[str, UUID]:
    """For each of their brand's currencies, the default first."""
    return {each.code: wallet_id_of(player.id, each.code) for each in player.brand.all_currencies}


def wallets_of(player: Player) -> dict[str, Wallet]:
    """One that is not open yet is empty."""
    ids = wallet_ids_of(player)
    opened = Wallet.objects.in_bulk(ids.values())
    return {code: opened.get(wallet_id) or Wallet(wallet_id) for code, wallet_id in ids.items()}


def balances_sql(wallet_ids: Collection[UUID]) -> Statement[dict[UUID, int]]:
    """As players are shown them. Where the operator's own wallet keeps one, it is what that last said."""
    return Statement(_BALANCES, id_array(wallet_ids), then=dict)


def report_balances_sql(said: Iterable[tuple[UUID, int | None, datetime]]) -> Statement[None]:
    """Each is a wallet's id, its balance, and when that was asked. The answer to the latest question stands."""
    latest = {
        wallet_id: {"wallet_id": wallet_id, "reported_balance": balance, "reported_at": at}
        for wallet_id, balance, at in sorted(said, key=lambda each: each[2])
        if balance is not None
    }
    return Statement(_REPORT, id_array(latest), recordset(list(latest.values())), then=nothing)
