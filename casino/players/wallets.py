"""A player's accounts: one wallet for each currency."""

from uuid import UUID

from casino.players.models import Account, Player
from ledger import operations as ledger
from ledger.currencies import wallet_id_of
from ledger.models import Wallet


def open_account(player_id: UUID, currency: str) -> UUID:
    """Its wallet's id. The caller holds the player's lock. It is harmless if the account is open already."""
    wallet_id = wallet_id_of(player_id, currency)
    if not Account.objects.filter(wallet=wallet_id).exists():
        if wallet_id != player_id:
            ledger.open_wallet(wallet_id)
        Account.objects.create(wallet_id=wallet_id, player_id=player_id, currency=currency)
    return wallet_id


def wallets_of(player: Player) -> dict[str, Wallet]:
    """For each of their brand's currencies, the default first. One that is not open yet is empty."""
    ids = {each.code: wallet_id_of(player.id, each.code) for each in player.brand.all_currencies}
    opened = Wallet.objects.in_bulk(ids.values())
    return {code: opened.get(wallet_id) or Wallet(wallet_id) for code, wallet_id in ids.items()}
