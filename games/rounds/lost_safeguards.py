"""Applying again, from the journal, the protective changes that a restore has undone."""

import logging
from collections.abc import Callable
from datetime import date, datetime
from typing import TypeVar

from django.contrib.auth.models import User
from django.db import transaction
from msgspec import structs

from casino.core import incidents, journal, logs
from casino.core.failures import transient_error
from casino.core.refusals import WrongState
from casino.core.staff import StaffChanged
from casino.players.credentials import end_sessions
from casino.players.journal_entries import AccountChanged, KeyRevoked
from casino.players.limits import record_change
from casino.players.models import LimitRow, OperatorKey, Player
from casino.players.wallets import open_account, wallet_ids_of
from games.closing import erase_account
from games.seeds.models import KnownDatabase
from games.seeds.restores import AUTOMATIC

E = TypeVar("E", bound=journal.Entry)

log = logging.getLogger(__name__)


def apply_if_due(now: datetime) -> None:
    """Look through the journal once for each new server, since a failover can lose a safeguard and no play."""
    due = KnownDatabase.objects.filter(id=1, journal_due_from__isnull=False)
    if not due.exists():
        return
    with transaction.atomic():
        if not (known := due.select_for_update().first()) or not (first_day := known.journal_due_from):
            return
        applied = _apply_each(AccountChanged, _apply_to_account, first_day, now)
        applied += _apply_each(KeyRevoked, _apply_to_key, first_day, now)
        applied += _apply_each(StaffChanged, _apply_to_staff, first_day, now)
        due.update(journal_due_from=None)
        if applied:
            detail = f"At {now:%Y-%m-%d %H:%M:%S} UTC, safeguards that the database had lost were applied again"
            incidents.report("commits_lost", f"{detail}. Accounts, operator keys and staff affected: {applied:,}.", now)


def _apply_each(kind: type[E], apply: Callable[[list[E], datetime], bool], first_day: date, now: datetime) -> int:
    """Apply one kind of entry, and return how many subjects that changed. One that fails holds up no other."""
    applied = 0
    for entries in journal.lost_entries(kind, first_day):
        try:
            with transaction.atomic():
                applied += apply(entries, now)
        except Exception as error:
            if transient_error(error):
                raise
            log.error("A journalled change could not be applied again", extra=logs.fault(error))
            detail = f"The database has lost a change to {entries[-1].subject}, and it could not be applied again."
            incidents.report("commits_lost", detail, now)
    return applied


def _apply_to_key(entries: list[KeyRevoked], now: datetime) -> bool:
    in_use = OperatorKey.objects.filter(key_hash=entries[-1].key_hash, revoked_at=None)
    return bool(in_use.update(revoked_at=now))


def _apply_to_staff(entries: list[StaffChanged], _now: datetime) -> bool:
    latest = entries[-1]
    member = User.objects.filter(username=latest.username)
    if not (member.select_for_update(no_key=True).exists() and journal.claim(latest)):
        return False
    return bool(member.update(is_active=latest.is_active, password=latest.password_hash))


def _apply_to_account(entries: list[AccountChanged], now: datetime) -> bool:
    latest = entries[-1]
    account = Player.objects.filter(id=latest.player_id).exclude(date_of_birth=None)
    if not (player := account.select_for_update(no_key=True).first()) or not journal.claim(latest):
        return False  # the account was opened after the backup, has been erased, or has been changed again since
    ends = [each for each in (player.excluded_until, latest.excluded_until) if each]
    account.update(status=latest.status, excluded_until=max(ends, default=None), password_hash=latest.password_hash)
    _replace_limits(player, latest)
    if any(entry.ended_sessions for entry in entries):
        end_sessions(player.id)
    record_change(player.id, now)
    if latest.is_erased:
        try:
            erase_account(player_id=player.id, staff=AUTOMATIC, reason="A restore had undone the erasure.", now=now)
        except WrongState as refusal:
            detail = f"A restore has undone the erasure of player {player.id}. The account is closed, but not erased."
            incidents.report("commits_lost", f"{detail} {refusal.detail}", now)
    return True


def _replace_limits(player: Player, entry: AccountChanged) -> None:
    limited = {limit.wallet_id for limit in entry.limits}
    wallet_ids = {player.id}
    for currency, wallet_id in wallet_ids_of(player).items():
        wallet_ids.add(open_account(player.id, currency) if wallet_id in limited else wallet_id)
    LimitRow.objects.filter(wallet__in=wallet_ids).delete()
    LimitRow.objects.bulk_create(
        LimitRow(**structs.asdict(limit)) for limit in entry.limits if limit.wallet_id in wallet_ids
    )
