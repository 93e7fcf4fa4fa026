"""Applying again, from the journal, the protective changes that a restore has undone."""

from datetime import datetime

from django.contrib.auth.models import User
from msgspec import structs

from casino.core import incidents, journal
from casino.core.refusals import WrongState
from casino.core.staff import StaffChanged
from casino.players.journal_entries import AccountChanged, KeyRevoked, limit_states
from casino.players.limits import record_change
from casino.players.locking import lock_player
from casino.players.models import LimitRow, OperatorKey, Player, Session
from casino.players.wallets import open_account, wallet_ids_of
from games.closing import erase_account
from games.seeds.restores import AUTOMATIC


def apply_again(since: datetime, now: datetime) -> int:
    """Bring accounts, operator keys and staff to their last journalled state. Return how many of them had differed.

    The caller holds a transaction.
    """
    accounts = journal.read(AccountChanged, since)
    for entry in accounts:
        if entry.ended_sessions:
            Session.objects.filter(player=entry.player_id, created_at__lt=entry.at).delete()
    latest_accounts = {entry.player_id: entry for entry in accounts}
    changed = sum(_apply_to_account(latest_accounts[player_id], now) for player_id in sorted(latest_accounts))
    for revoked in journal.read(KeyRevoked, since):
        changed += OperatorKey.objects.filter(key_hash=revoked.key_hash, revoked_at=None).update(revoked_at=revoked.at)
    for name, member in {entry.username: entry for entry in journal.read(StaffChanged, since)}.items():
        state = {"is_active": member.is_active, "password": member.password_hash}
        changed += User.objects.filter(username=name).exclude(**state).update(**state)
    return changed


def _apply_to_account(entry: AccountChanged, now: datetime) -> bool:
    if not (player := Player.objects.filter(id=entry.player_id).exclude(date_of_birth=None).first()):
        return False  # the account was opened after the backup, or has been erased
    lock_player(player.id)
    state = {"status": entry.status, "excluded_until": entry.excluded_until, "password_hash": entry.password_hash}
    is_changed = bool(Player.objects.filter(id=player.id).exclude(**state).update(**state))
    if entry.limits != limit_states(player.id):
        _replace_limits(player, entry)
        is_changed = True
    if entry.is_erased:
        try:
            erase_account(player_id=player.id, staff=AUTOMATIC, reason="A restore had undone the erasure.", now=now)
        except WrongState as refusal:
            detail = f"A restore has undone the erasure of player {player.id}, and it cannot be made again yet."
            incidents.report("commits_lost", f"{detail} {refusal.detail}", now)
        return True
    if is_changed:
        record_change(player.id, now)
    return is_changed


def _replace_limits(player: Player, entry: AccountChanged) -> None:
    limited = {limit.wallet_id for limit in entry.limits}
    wallet_ids = {player.id}
    for currency, wallet_id in wallet_ids_of(player).items():
        wallet_ids.add(open_account(player.id, currency) if wallet_id in limited else wallet_id)
    LimitRow.objects.filter(wallet__in=wallet_ids).delete()
    LimitRow.objects.bulk_create(
        LimitRow(**structs.asdict(limit)) for limit in entry.limits if limit.wallet_id in wallet_ids
    )
