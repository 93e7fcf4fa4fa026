"""Opening a player's account, and staff's control over accounts."""

from datetime import UTC, date, datetime, timedelta
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Q

from casino.core import staff_log
from casino.core.ids import new_id
from casino.core.refusals import Invalid, RegistrationClosed, Underage, UsernameTaken, WrongState
from casino.players.credentials import end_sessions
from casino.players.house import house_settings
from casino.players.limits import record_change
from casino.players.locking import CLOSED, lock_player
from casino.players.models import DEFAULT_BRAND, SELF_EXCLUDED, LimitRow, Note, OperatorKey, Player, Status
from casino.players.usernames import fold, skeleton
from casino.players.wallets import open_account
from ledger import operations as ledger
from ledger.models import Kind

ADULT_AGE = 18
EARLIEST_BIRTH = date(1900, 1, 1)

_STATUS_ACTIONS = {
    Status.ACTIVE: "Unblocked a player",
    Status.BLOCKED: "Blocked a player",
    Status.CLOSED: "Closed an account",
}


def register(*, username: str, password_hash: str, date_of_birth: date, now: datetime) -> Player:
    """A player signs up, and gets the welcome coins."""
    house = house_settings()
    if not house.registration_open:
        raise RegistrationClosed("Registration is closed.")
    names = {"username": username, "folded_username": fold(username), "skeleton": skeleton(username)}
    player = Player(brand_id=DEFAULT_BRAND, password_hash=password_hash, **names)
    if not _open(player, date_of_birth, house.welcome_coins, now):
        raise UsernameTaken("That username is taken. Names that differ only in case, or look alike, count as the same.")
    return player


def enrol(*, external_id: str, date_of_birth: date, by: OperatorKey | None, now: datetime) -> tuple[Player, bool]:
    """The operator's systems name one of their own users. Returns the player, and whether they are new."""
    player = Player(brand_id=by.brand_id if by else DEFAULT_BRAND, external_id=external_id)
    known = Player.objects.filter(brand=player.brand_id, external_id=external_id)
    if known.exists() or not _open(player, date_of_birth, 0, now):
        return known.get(), False
    if by:
        staff_log.record(staff=str(by), action="Enrolled a player", subject=player.id, now=now)
    return player, True


def set_status(*, player_id: UUID, status: Status, staff: str, reason: str, now: datetime) -> None:
    """Closing is for good, and ends their sessions."""
    with transaction.atomic():
        lock_player(player_id)
        player = Player.objects.get(id=player_id)
        if player.status == status:
            return
        if player.status == Status.CLOSED:
            raise WrongState(CLOSED)
        if status == Status.CLOSED:
            end_sessions(player_id)
        staff_log.record(
            staff=staff,
            action=_STATUS_ACTIONS[status],
            subject=player_id,
            reason=reason,
            before={"status": player.status},
            after={"status": status},
            now=now,
        )
        Player.objects.filter(id=player_id).update(status=status)
        record_change(player_id, now)


def exclude(*, player_id: UUID, days: int, now: datetime) -> datetime:
    """Returns when it ends, which is never sooner than before."""
    with transaction.atomic():
        lock_player(player_id)
        until = max(now + timedelta(days=days), Player.objects.get(id=player_id).excluded_until or now)
        if Player.objects.filter(id=player_id).exclude(excluded_until=until).update(excluded_until=until):
            record_change(player_id, now)
    return until


def erase(*, player_id: UUID, staff: str, reason: str, now: datetime) -> None:
    """Remove a closed account's personal details. History knows only its id, so its rounds still audit."""
    with transaction.atomic():
        lock_player(player_id)
        player = Player.objects.get(id=player_id)
        if until := player.exclusion(now):
            raise WrongState(f"Their details must be kept until their self-exclusion ends, on {until:%Y-%m-%d}.")
        if player.status != Status.CLOSED:
            raise WrongState("Close the account first.")
        names = ("username", "folded_username", "skeleton", "external_id")
        details = dict.fromkeys((*names, "date_of_birth", "excluded_until"))
        Player.objects.filter(id=player_id).update(**details, password_hash="")
        player.notes.all().delete()
        LimitRow.objects.filter(Q(wallet=player_id) | Q(wallet__account__player=player_id)).delete()
        player.changes.update(excluded_until=None, limits=[])
        player.changes.filter(status=SELF_EXCLUDED).update(status=Status.CLOSED)
        staff_log.record(staff=staff, action="Erased a player's details", subject=player_id, reason=reason, now=now)


def add_note(*, player_id: UUID, text: str, staff: str, now: datetime) -> None:
    """Add a note to a player's page. An erased player takes none, since a note is for personal details."""
    with transaction.atomic():
        lock_player(player_id)
        if Player.objects.filter(id=player_id, date_of_birth=None).exists():
            raise WrongState("This player's personal details have been erased, so no note can be kept about them.")
        Note.objects.create(player_id=player_id, at=now, staff=staff, text=text)
        staff_log.record(staff=staff, action="Added a note", subject=player_id, now=now)


def _open(player: Player, date_of_birth: date, coins: int, now: datetime) -> bool:
    """False if another account has the same name."""
    _require_adult(date_of_birth, now.astimezone(UTC).date())
    player.id = player.wallet_id = new_id(now)
    player.date_of_birth, player.created_at = date_of_birth, now
    try:
        with transaction.atomic():
            wallets = ledger.open_wallet(player.id)
            player.save(force_insert=True)
            open_account(player.id, player.brand.currency().code)
            if coins:
                ledger.post(wallets, [ledger.Move(player.id, Kind.WELCOME, coins)], now=now)
    except IntegrityError:
        return False
    return True


def _require_adult(born: date, today: date) -> None:
    if not EARLIEST_BIRTH <= born <= today:
        raise Invalid({"date_of_birth": [f"Must be from {EARLIEST_BIRTH} to today."]})
    if (born.year + ADULT_AGE, born.month, born.day) > (today.year, today.month, today.day):
        raise Underage(f"Players must be {ADULT_AGE} or over.")
