"""Opening a player's account, and staff's control over accounts."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Q
from msgspec import Struct, structs

from casino.core import staff_log
from casino.core.database import insert_rows
from casino.core.ids import new_id
from casino.core.refusals import Invalid, RegistrationClosed, Underage, UsernameTaken, WrongState
from casino.players.credentials import end_sessions
from casino.players.house import house_settings
from casino.players.limits import record_change
from casino.players.locking import CLOSED, how_long, lock_player
from casino.players.models import DEFAULT_BRAND, SELF_EXCLUDED, Brand, LimitRow, Note, OperatorKey, Player, Status
from casino.players.usernames import fold, skeleton
from casino.players.wallets import open_new_accounts
from ledger import operations as ledger
from ledger.models import Kind

ADULT_AGE = 18
EARLIEST_BIRTH = date(1900, 1, 1)

_STATUS_ACTIONS = {
    Status.ACTIVE: "Unblocked a player",
    Status.BLOCKED: "Blocked a player",
    Status.CLOSED: "Closed an account",
}


class NewPlayer(Struct, frozen=True, kw_only=True):
    """The columns of a player's row that differ from one new player to another."""

    id: UUID
    date_of_birth: date
    external_id: str | None = None
    excluded_until: datetime | None = None
    username: str | None = None
    folded_username: str | None = None
    skeleton: str | None = None
    password_hash: str = ""


def open_players(brand: Brand, players: Sequence[NewPlayer], now: datetime) -> None:
    """Create players, each with an empty account in the brand's first currency. Call it in a transaction."""
    ids = [player.id for player in players]
    ledger.open_wallets(ids)
    common = {"brand_id": brand.slug, "status": Status.ACTIVE, "created_at": now}
    insert_rows(Player, [{**structs.asdict(player), "wallet_id": player.id, **common} for player in players])
    open_new_accounts(brand, ids, brand.currency().code)


def register(*, username: str, password_hash: str, date_of_birth: date, now: datetime) -> Player:
    """Create a player who has signed up, and give them the welcome coins. Call it in a transaction."""
    house = house_settings()
    if not house.registration_open:
        raise RegistrationClosed("Registration is closed.")
    new = NewPlayer(
        id=new_id(now),
        date_of_birth=date_of_birth,
        username=username,
        folded_username=fold(username),
        skeleton=skeleton(username),
        password_hash=password_hash,
    )
    if not _open(Brand.objects.get(slug=DEFAULT_BRAND), new, now):
        raise UsernameTaken("That username is taken. Names that differ only in case, or look alike, count as the same.")
    if house.welcome_coins:
        ledger.post(ledger.lock([new.id]), [ledger.Move(new.id, Kind.WELCOME, house.welcome_coins)], now=now)
    return Player.objects.get(id=new.id)


def enrol(*, external_id: str, date_of_birth: date, by: OperatorKey | None, now: datetime) -> tuple[Player, bool]:
    """Find or create the player for one of the operator's own users. Return the player, and whether they are new."""
    brand = by.brand if by else Brand.objects.get(slug=DEFAULT_BRAND)
    known = Player.objects.filter(brand=brand, external_id=external_id)
    new = NewPlayer(id=new_id(now), date_of_birth=date_of_birth, external_id=external_id)
    is_new = not known.exists() and _open(brand, new, now)
    if is_new and by:
        staff_log.record(staff=str(by), action="Enrolled a player", subject=new.id, now=now)
    return known.get(), is_new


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


def exclude(*, player_id: UUID, until: datetime, staff: str | None = None, now: datetime) -> datetime:
    """Exclude a player from play, and return when that ends, which is never sooner than it did before.

    `staff` names whoever passed the request on, if the player did not make it here.
    """
    with transaction.atomic():
        if (before := lock_player(player_id).excluded_until) and before >= until:
            return before
        if not Player.objects.filter(id=player_id).exclude(date_of_birth=None).update(excluded_until=until):
            raise WrongState("This player's account is closed, and their details have been erased.")
        record_change(player_id, now)
        if staff:  # The log is kept for good, so it leaves out the end, which erasure removes.
            staff_log.record(staff=staff, action="Passed on a player's self-exclusion", subject=player_id, now=now)
    return until


def erase(*, player_id: UUID, staff: str, reason: str, now: datetime) -> None:
    """Remove a closed account's personal details. History knows only its id, so its rounds still audit."""
    with transaction.atomic():
        lock_player(player_id)
        player = Player.objects.get(id=player_id)
        if until := player.exclusion(now):
            raise WrongState(f"Their details must be kept while they are self-excluded, which is {how_long(until)}.")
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


def _open(brand: Brand, player: NewPlayer, now: datetime) -> bool:
    """Create one player. Return False if another account has the same name."""
    require_adult(player.date_of_birth, now.astimezone(UTC).date())
    try:
        with transaction.atomic():
            open_players(brand, [player], now)
    except IntegrityError:
        return False
    return True


def require_adult(born: date, today: date) -> None:
    if not EARLIEST_BIRTH <= born <= today:
        raise Invalid({"date_of_birth": [f"Must be from {EARLIEST_BIRTH} to today."]})
    if (born.year + ADULT_AGE, born.month, born.day) > (today.year, today.month, today.day):
        raise Underage(f"Players must be {ADULT_AGE} or over.")
