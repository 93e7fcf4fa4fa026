"""A player's limits on stakes, net loss and minutes played, over rolling windows.

Each transfer carries its wallet's running totals, so what was used in a window is the wallet's present totals less
those of the last transfer before the window. Stakes and losses count in one currency. Minutes cover the player, and
count in the wallet that has the player's id.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

import msgspec
from django.db import transaction
from msgspec import Struct

from casino.core import staff_log
from casino.core.database import id_array
from casino.core.documents import MAX_INTEGER
from casino.core.ids import last_id, new_id
from casino.core.refusals import LimitReached
from casino.core.sql import Rows, Statement, run
from casino.players.journal_entries import journal_account
from casino.players.locking import lock_player
from casino.players.models import LimitKind, LimitRow, Period, Player, PlayerChange
from casino.players.wallets import open_account, wallets_of
from ledger.currencies import COIN, Currency, wallet_id_of
from ledger.models import Kind, Transfer, Wallet
from ledger.operations import Locked
from ledger.totals import Totals

WINDOWS: dict[str, timedelta] = {
    Period.DAY: timedelta(hours=24),
    Period.WEEK: timedelta(days=7),
    Period.MONTH: timedelta(days=30),
}
COOLING_OFF = timedelta(hours=24)
MOST_LOOKED_THROUGH = 200

_NEVER = datetime.max.replace(tzinfo=UTC)
_WINDOWS_IN_SQL = " ".join(f"WHEN '{name}' THEN interval '{24 * span.days} hours'" for name, span in WINDOWS.items())
# A wallet's totals as they stood at {moment}. A transfer that was dated by a fast clock can be the latest by time
# although others have followed it, so the one that is wanted has no successor that is also dated by then.
# OFFSET keeps that test outside the partitions. Inside each, it would reject every row of every earlier month in turn.
# No transfer's id is later than its date, so the bound on ids in $3 leaves out only the partitions of months to come.
_HOT_TOTALS_AT = """
    SELECT staked, won, minutes FROM (
        SELECT wallet_id, seq, staked, won, minutes FROM ledger_transfer
        WHERE wallet_id = {wallet} AND created_at <= {moment} AND id <= $3
        ORDER BY created_at DESC, seq DESC OFFSET 0
    ) AS candidate
    WHERE coalesce((
        SELECT created_at > {moment} FROM ledger_transfer
        WHERE wallet_id = candidate.wallet_id AND seq = candidate.seq + 1 LIMIT 1
    ), true)
    LIMIT 1
"""
# The archive's closing totals are read only if the wallet has no earlier transfer left in PostgreSQL.
_TOTALS_AT = f"""
    ({_HOT_TOTALS_AT}) UNION ALL (
        SELECT staked, won, minutes FROM archive_closingtransfer
        WHERE wallet_id = {{wallet}} AND created_at <= {{moment}} ORDER BY seq DESC LIMIT 1
    ) LIMIT 1
"""
_WINDOW_START = f"$2::timestamptz - CASE asked.period {_WINDOWS_IN_SQL} END"
_WITH_STARTING_TOTALS = f"""
    SELECT asked.wallet_id, asked.kind, asked.period, amount, pending_amount, pending_at, before.*
    FROM players_limitrow AS asked
    LEFT JOIN LATERAL ({_TOTALS_AT.format(wallet="asked.wallet_id", moment=_WINDOW_START)}) AS before ON true
    WHERE asked.wallet_id = ANY($1)
"""


@dataclass(frozen=True, slots=True)
class PendingLimit:
    """A looser `amount`, or null for none."""

    amount: int | None
    effective_at: datetime


@dataclass(frozen=True, slots=True)
class Limit:
    """`used` is over the last 24 hours, 7 days or 30 days. A net loss is 0 while the player is ahead."""

    kind: str
    period: str
    amount: int | None
    used: int
    pending: PendingLimit | None
    currency: str | None  # null for minutes


class InForce(Struct, frozen=True):
    wallet: UUID
    kind: str
    period: str
    amount: int
    pending: PendingLimit | None
    at_start: int  # the running total when the limit's window began

    def used(self, wallet: Totals | Wallet) -> int:
        return _running_total(self.kind, wallet.staked, wallet.won, wallet.minutes) - self.at_start

    def shown(self, wallet: Totals | Wallet, currency: str) -> Limit:
        used = max(self.used(wallet), 0)
        return Limit(self.kind, self.period, self.amount, used, self.pending, _counted_in(self.kind, currency))


def in_force_sql(wallet_ids: Collection[UUID], now: datetime) -> Statement[defaultdict[UUID, list[InForce]]]:
    def by_wallet(rows: Rows) -> defaultdict[UUID, list[InForce]]:
        found = defaultdict(list)
        for wallet_id, kind, period, amount, pending_amount, pending_at, staked, won, minutes in rows:
            pending = PendingLimit(pending_amount, pending_at) if pending_at and pending_at > now else None
            if (amount := pending_amount if pending_at and not pending else amount) is not None:
                at_start = _running_total(kind, staked or 0, won or 0, minutes or 0)
                found[wallet_id].append(InForce(wallet_id, kind, period, amount, pending, at_start))
        return found

    return Statement(_WITH_STARTING_TOTALS, id_array(wallet_ids), now, last_id(now), then=by_wallet)


def binding(in_force: Mapping[UUID, list[InForce]], player_id: UUID, wallet_id: UUID | None) -> list[InForce]:
    """Return the limits that apply to a bet from this wallet. With no wallet, return those on a free round."""
    minutes = [each for each in in_force[player_id] if each.kind == LimitKind.MINUTES]
    return [each for each in in_force[wallet_id] if each.kind != LimitKind.MINUTES] + minutes if wallet_id else minutes


def require_room(limits: list[InForce], wallets: Locked, stake: int, currency: Currency, now: datetime) -> None:
    """Refuse a bet that, if lost, would pass a limit. The wallets must have been locked before they were read."""
    before = {each.wallet: wallets[each.wallet] for each in limits}
    after = {key: wallet.after(Kind.STAKE, -stake, wallet.time_of_next(now)) for key, wallet in before.items()}
    if passed := [each for each in limits if each.used(after[each.wallet]) > each.amount]:
        fitting = ((_fits_at(each, before[each.wallet], stake, now), each) for each in passed)
        resets_at, limit = max(fitting, key=lambda pair: pair[0] or _NEVER)
        room = max(min(_room(each, before[each.wallet], after[each.wallet]) for each in limits), 0)
        detail = f"This bet could pass your limit of {_in_words(limit, currency)} in a {limit.period}."
        if room:
            detail += f" You can still stake up to {currency.figure(room)}."
        shown = limit.shown(before[limit.wallet], currency.code)
        raise LimitReached(detail, limit=shown, room=room, **({"resets_at": resets_at} if resets_at else {}))


def limits_of(player_id: UUID, now: datetime, currency: str | None = None) -> list[Limit]:
    """Return the player's limits on minutes, with their limits in one currency or, by default, in every currency."""
    player = Player.objects.select_related("brand", "wallet").get(id=player_id)
    wallets = {COIN: player.wallet} | wallets_of(player)
    in_force = in_force_sql([wallet.id for wallet in wallets.values()], now).run()
    found = [each.shown(wallet, code) for code, wallet in wallets.items() for each in in_force[wallet.id]]
    wanted = [each for each in found if currency is None or each.currency in (None, currency)]
    return sorted(wanted, key=lambda each: (each.kind, each.period))


def set_limit(
    *,
    player_id: UUID,
    kind: str,
    period: str,
    amount: int | None,
    currency: str = COIN,
    staff: str | None = None,
    now: datetime,
) -> Limit:
    """Set a limit. A tighter one applies at once and cancels any pending change. A looser one waits 24 hours.

    `staff` names whoever passed the request on, if the player did not make it here.
    """

    def find() -> Limit | None:
        found = limits_of(player_id, now, currency)
        return next((each for each in found if (each.kind, each.period) == (kind, period)), None)

    with transaction.atomic():
        lock_player(player_id).require_not_closed()
        open_account(player_id, currency)
        current = find()
        values: dict[str, object] = {"amount": amount, "pending_amount": None, "pending_at": None}
        if current and current.amount is not None and (amount is None or amount > current.amount):
            asked_before = current.pending if current.pending and current.pending.amount == amount else None
            effective_at = asked_before.effective_at if asked_before else now + COOLING_OFF
            values = {"amount": current.amount, "pending_amount": amount, "pending_at": effective_at}
        if values["amount"] is not None:
            wallet_id = player_id if kind == LimitKind.MINUTES else wallet_id_of(player_id, currency)
            LimitRow.objects.update_or_create(wallet_id=wallet_id, kind=kind, period=period, defaults=values)
        if (changed := find()) != current:
            record_change(player_id, now)
            if staff:  # The log is kept for good, so it leaves out the limit itself, which erasure removes.
                staff_log.record(staff=staff, action="Passed on a player's limit", subject=player_id, now=now)
        return changed or Limit(kind, period, None, 0, None, _counted_in(kind, currency))


def record_change(player_id: UUID, now: datetime) -> None:
    """Record a change to the player's status, exclusion or limits. Call this afterwards, holding the player's lock."""
    journal_account(player_id)
    player = Player.objects.get(id=player_id)
    PlayerChange.objects.create(
        id=new_id(now),
        player=player,
        at=now,
        status=player.account_status(now),
        excluded_until=player.exclusion(now),
        limits=msgspec.to_builtins(limits_of(player_id, now)),
    )


def _counted_in(kind: str, currency: str) -> str | None:
    return None if kind == LimitKind.MINUTES else currency


def _in_words(limit: InForce, currency: Currency) -> str:
    if limit.kind == LimitKind.MINUTES:
        return f"{limit.amount:,} minute{'s' * (limit.amount != 1)} of play"
    return f"{currency.in_words(limit.amount)} {'staked' if limit.kind == LimitKind.STAKE else 'lost'}"


def _running_total(kind: str, staked: int, won: int, minutes: int) -> int:
    return staked if kind == LimitKind.STAKE else staked - won if kind == LimitKind.LOSS else minutes


def _room(limit: InForce, wallet: Totals, after: Totals) -> int:
    """Return the largest stake that the limit allows now."""
    if limit.kind == LimitKind.MINUTES:
        return 0 if limit.used(after) > limit.amount else MAX_INTEGER
    return limit.amount - limit.used(wallet)


def _fits_at(limit: InForce, wallet: Totals, stake: int, now: datetime) -> datetime | None:
    """Return when this stake will fit, as old play leaves the window or a raise takes effect, or None if never."""
    fits_at, pending = _fits_under(limit.amount, limit, wallet, stake, now), limit.pending
    if not pending or (fits_at and fits_at <= pending.effective_at):
        return fits_at
    if pending.amount is None:
        return pending.effective_at
    return _fits_under(pending.amount, limit, wallet, stake, pending.effective_at)


def _fits_under(amount: int, limit: InForce, wallet: Totals, stake: int, earliest: datetime) -> datetime | None:
    """Return the first time from `earliest` on at which the stake fits under this amount, or None if it never will.

    If more than `MOST_LOOKED_THROUGH` transfers must leave the window first, return the time when it will be empty.
    """
    window, columns = WINDOWS[limit.period], ("staked", "won", "minutes")
    # The running total at the window's start must have reached this.
    needed = _running_total(limit.kind, wallet.staked + stake, wallet.won, wallet.minutes + 1) - amount
    transfers = Transfer.objects.filter(wallet=wallet.id).order_by("created_at", "seq")
    totals_at_start = _TOTALS_AT.format(wallet="$1", moment="$2")
    [before] = run(totals_at_start, wallet.id, earliest - window, last_id(earliest)) or [(0, 0, 0)]
    if _running_total(limit.kind, *before) >= needed:
        return earliest
    inside = transfers.filter(created_at__gt=earliest - window)
    for at, *totals in inside.values_list("created_at", *columns)[:MOST_LOOKED_THROUGH]:
        if _running_total(limit.kind, *totals) >= needed:
            fits_at: datetime = at + window
            return fits_at
    fits_alone = _running_total(limit.kind, stake, 0, 1) <= amount
    return wallet.last_moved_at + window if fits_alone and wallet.last_moved_at else None
