"""A player's accounts: one wallet for each currency."""

from collections.abc import Collection, Iterable
from datetime import datetime
from uuid import UUID

from casino.core.database import id_array, insert_rows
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
    """Open a player's account unless it is open already, and return its wallet's id. Hold the player's lock."""
    wallet_id = wallet_id_of(player_id, currency)
    if not Account.objects.filter(wallet=wallet_id).exists():
        open_new_accounts(Brand.objects.get(players=player_id), [player_id], currency)
    return wallet_id


def open_missing_accounts(brand: Brand, player_ids: Collection[UUID], currency: str) -> None:
    """Open an account in this currency for each of these players of the brand who has none. Hold their locks."""
    opened = Account.objects.filter(player__in=player_ids, currency=currency).values_list("player", flat=True)
    open_new_accounts(brand, set(player_ids).difference(opened), currency)


def open_new_accounts(brand: Brand, player_ids: Collection[UUID], currency: str) -> None:
    """Open an account for each of these players of the brand, who have none in this currency. Hold their locks."""
    owners = {wallet_id_of(player_id, currency): player_id for player_id in player_ids}
    ledger.open_wallets([wallet_id for wallet_id, player_id in owners.items() if wallet_id != player_id])
    common = {"currency": currency, "reported_balance": 0 if brand.has_wallet else None}
    insert_rows(Account, [{"wallet_id": wallet, "player_id": player, **common} for wallet, player in owners.items()])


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
