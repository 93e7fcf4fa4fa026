"""Applying again, from the journal, the protective changes that a restore has undone."""

import logging
from collections import defaultdict
from collections.abc import Callable
from datetime import date, datetime
from typing import NamedTuple, TypeVar

from django.contrib.auth.models import User
from django.db import transaction
from msgspec import structs

from casino.core import incidents, journal
from casino.core.failures import transient_error
from casino.core.refusals import WrongState
from casino.core.staff import StaffChanged
from casino.players.credentials import end_sessions
from casino.players.journal_entries import AccountChanged, KeyRevoked, limit_states
from casino.players.limits import record_change
from casino.players.models import LimitRow, OperatorKey, Player, Status
from casino.players.wallets import open_account, wallet_ids_of
from games.closing import erase_account
from games.seeds.models import KnownDatabase
from games.seeds.restores import AUTOMATIC

E = TypeVar("E", bound=journal.Entry)

log = logging.getLogger(__name__)

SUBJECTS_IN_A_FINDING = 50

_CHANGES_OF_STATUS: dict[str, str] = {
    Status.ACTIVE: "the end of a block or a closure",
    Status.BLOCKED: "a block",
    Status.CLOSED: "a closure",
}


class Applied(NamedTuple):
    safeguard: str  # such as "a self-exclusion"
    subject: str  # the journal's name for a player, an operator key or a member of staff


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
        _report(applied, now)


def _report(applied: list[Applied], now: datetime) -> None:
    """Report each kind of safeguard that was applied again, and to whom. A finding is kept, so a player is an id."""
    subjects_of = defaultdict[str, list[str]](list)
    for safeguard, subject in applied:
        subjects_of[safeguard].append(subject)
    for safeguard, subjects in subjects_of.items():
        detail = f"The database had lost {safeguard}. At {now:%Y-%m-%d %H:%M:%S} UTC, that was applied again for"
        for start in range(0, len(subjects), SUBJECTS_IN_A_FINDING):
            named = ", ".join(subjects[start : start + SUBJECTS_IN_A_FINDING])
            incidents.report("commits_lost", f"{detail} {named}.", now)


def _apply_each(
    kind: type[E], apply: Callable[[list[E], datetime], list[str]], first_day: date, now: datetime
) -> list[Applied]:
    """Apply one kind of entry, and return what that changed. A subject that fails holds up no other.

    `apply` is given one subject's lost entries, and returns the safeguards that it has put back, in words for staff.
    """
    applied: list[Applied] = []
    for entries in journal.lost_entries(kind, first_day):
        try:
            with transaction.atomic():
                safeguards = apply(entries, now)
            applied += [Applied(safeguard, entries[-1].subject) for safeguard in safeguards]
        except Exception as error:
            if transient_error(error):
                raise
            log.error("A journalled change could not be applied again", exc_info=error)
            detail = f"The database has lost a change to {entries[-1].subject}, and it could not be applied again."
            incidents.report("commits_lost", detail, now)
    return applied


def _apply_to_key(entries: list[KeyRevoked], now: datetime) -> list[str]:
    in_use = OperatorKey.objects.filter(key_hash=entries[-1].key_hash, revoked_at=None)
    return ["a revocation"] if in_use.update(revoked_at=now) else []


def _apply_to_staff(entries: list[StaffChanged], _now: datetime) -> list[str]:
    latest = entries[-1]
    member = User.objects.filter(username=latest.username)
    if not (before := member.select_for_update(no_key=True).first()) or not journal.claim(latest):
        return []
    member.update(is_active=latest.is_active, password=latest.password_hash)
    was_lost = {
        "a return of access" if latest.is_active else "an end of access": before.is_active != latest.is_active,
        "a change of password": before.password != latest.password_hash,
    }
    return [safeguard for safeguard, lost in was_lost.items() if lost]


def _apply_to_account(entries: list[AccountChanged], now: datetime) -> list[str]:
    latest = entries[-1]
    account = Player.objects.filter(id=latest.player_id).exclude(date_of_birth=None)
    if not (player := account.select_for_update(no_key=True).first()) or not journal.claim(latest):
        return []  # the account was opened after the backup, has been erased, or has been changed again since
    excluded_until = max(filter(None, (player.excluded_until, latest.excluded_until)), default=None)
    ended_sessions = any(entry.ended_sessions for entry in entries)
    was_lost = {
        "a self-exclusion": excluded_until != player.excluded_until,
        "a change of limits": latest.limits != limit_states(player.id),
        _CHANGES_OF_STATUS[latest.status]: latest.status != player.status,
        "a change of password": latest.password_hash != player.password_hash and not latest.is_erased,
        "a sign-out": ended_sessions,
    }
    account.update(status=latest.status, excluded_until=excluded_until, password_hash=latest.password_hash)
    _replace_limits(player, latest)
    if ended_sessions:
        end_sessions(player.id)
    record_change(player.id, now)
    was_lost["an erasure"] = latest.is_erased and _erase_again(player, now)
    return [safeguard for safeguard, lost in was_lost.items() if lost]


def _erase_again(player: Player, now: datetime) -> bool:
    """Erase the account, and return whether that could be done. Tell staff if it could not."""
    try:
        erase_account(player_id=player.id, staff=AUTOMATIC, reason="A restore had undone the erasure.", now=now)
    except WrongState as refusal:
        detail = f"A restore has undone the erasure of player {player.id}. The account is closed, but not erased."
        incidents.report("commits_lost", f"{detail} {refusal.detail}", now)
        return False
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
