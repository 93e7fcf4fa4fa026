"""Counts audited rounds and transfers by each brand's own days, for its reports and its leaderboard.

Checkpoints sign totals by UTC day, and the reports begin from those. A *shift* moves the part of a UTC day that fell on
another date in the brand's time zone. A shift only moves figures between two days, so the reports add up to the signed
totals at all times, and a brand in UTC has no shifts.

Everything is counted under a *calendar*. When a brand changes its time zone, it gets a new calendar, and the bundles
that were audited before are counted again in the background, newest first.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import msgspec
from django.db.models import Exists, Max, Model, OuterRef, QuerySet

from casino.archive import catalogue
from casino.archive.models import Kind as FileKind
from casino.core.database import bounded_transaction, id_array, query
from casino.core.days import day_of
from casino.players.brands import Book
from casino.players.models import EVERY_GAME, Brand
from games.rounds.models import SettledRound
from ledger.models import Kind, Transfer
from verification import totals
from verification.checkpoints import bundles
from verification.models import Bundle, Calendar, CoinDay, CoinShift, GameDay, GameShift, PlayerDay, Score, Visit
from verification.totals import ADD_FIGURES, FIGURES

BUNDLES_AT_A_TIME = 200
ROWS_AT_A_TIME = 5000
ROWS_IN_AN_ARCHIVED_BUNDLE = 500  # a guess, since its size is known only once its file has been read

# Every time zone's midnight falls on a quarter of an hour, so SQL adds up by quarters and needs to know no zones.
_QUARTER = "date_bin('15 minutes', {time}, timestamptz '2000-01-01 00:00Z')"
_HOT_AND_ARCHIVED = """
    SELECT * FROM {0} WHERE id = ANY(%s) UNION ALL SELECT * FROM json_populate_recordset(NULL::{0}, %s)
"""
_OF_ROUNDS = f"""
    SELECT (SELECT brand_id FROM players_player WHERE id = player_id), * FROM (
        SELECT {_QUARTER.format(time="settled_at")}, player_id, currency, game,
            CASE WHEN free_rounds IS NOT NULL THEN {_QUARTER.format(time="created_at")} END AS placed_free,
            count(*), sum(stake), sum(paid), max(paid::float8 / nullif(stake, 0))
        FROM ({_HOT_AND_ARCHIVED.format("rounds_settledround")}) AS either,
            LATERAL (SELECT {totals.PAID_BY_GAME.format(round="either.id")} AS paid OFFSET 0) AS by_game
        GROUP BY 1, 2, 3, 4, 5
    ) AS played
"""
# A player's minutes are all counted in the wallet that has the player's id, which may belong to no account.
_OF_TRANSFERS = f"""
    SELECT brand_id, quarter, wallet_id = owner.id, wallet_id, owner.currency, kind, coins FROM (
        SELECT {_QUARTER.format(time="created_at")} AS quarter, wallet_id, kind,
            sum(CASE WHEN into_wallet THEN amount ELSE -amount END) AS coins
        FROM ({_HOT_AND_ARCHIVED.format("ledger_transfer")}) AS either GROUP BY 1, 2, 3
    ) AS moved
    LEFT JOIN LATERAL (
        SELECT player_id, currency FROM players_account WHERE wallet_id = moved.wallet_id LIMIT 1
    ) AS account ON true,
    LATERAL (
        SELECT id, brand_id, account.currency FROM players_player
            WHERE id = coalesce(account.player_id, moved.wallet_id)
        UNION ALL SELECT NULL, brand_id, currency FROM jackpots_jackpot WHERE wallet_id = moved.wallet_id LIMIT 1
    ) AS owner
"""
_ADD = "INSERT INTO verification_{0} AS old SELECT * FROM json_populate_recordset(NULL::verification_{0}, %s)"
_GAME_SHIFTS = f"""
    {_ADD.format("gameshift")} ON CONFLICT (calendar, currency, day, game, brands_day) DO UPDATE SET {ADD_FIGURES}
"""
_COIN_SHIFTS = f"""
    {_ADD.format("coinshift")} ON CONFLICT (calendar, currency, day, kind, brands_day)
    DO UPDATE SET coins = old.coins + excluded.coins
"""
_SCORES = f"""
    {_ADD.format("score")} ON CONFLICT (calendar, currency, game, day, player)
    DO UPDATE SET staked = old.staked + excluded.staked, paid = old.paid + excluded.paid,
        multiplier = greatest(old.multiplier, excluded.multiplier)
"""
_VISITS = f"""
    WITH first_today AS ({_ADD.format("visit")} ON CONFLICT DO NOTHING RETURNING calendar, day)
    INSERT INTO verification_playerday AS old (calendar, day, players)
    SELECT calendar, day, count(*) FROM first_today GROUP BY calendar, day
    ON CONFLICT (calendar, day) DO UPDATE SET players = old.players + excluded.players
"""
_DELETE_SOME = "DELETE FROM {0} WHERE ctid = ANY(ARRAY(SELECT ctid FROM {0} WHERE calendar = %s LIMIT %s))"


@dataclass(frozen=True, slots=True)
class Activity:
    """Some rounds and transfers, added up by player and by quarter of an hour. Each row begins with its brand."""

    rounds: list[tuple[Any, ...]]
    transfers: list[tuple[Any, ...]]

    @classmethod
    def of(cls, round_ids: Collection[UUID], transfer_ids: Collection[UUID]) -> "Activity":
        """Add up rounds and transfers that are in PostgreSQL, as newly audited ones are."""
        rounds, transfers = [id_array(round_ids), "[]"], [id_array(transfer_ids), "[]"]
        return cls(query(_OF_ROUNDS, rounds), query(_OF_TRANSFERS, transfers))

    @classmethod
    def of_bundles(cls, found: Sequence[Bundle]) -> "Activity":
        """Add up these bundles' rounds and transfers, wherever they are kept."""
        bundles.fill(found)
        rounds = _hot_and_archived(SettledRound, FileKind.ROUNDS, {key for each in found for key in each.rounds})
        transfers = _hot_and_archived(Transfer, FileKind.TRANSFERS, {key for each in found for key in each.transfers})
        return cls(query(_OF_ROUNDS, rounds), query(_OF_TRANSFERS, transfers))

    @property
    def brands(self) -> set[str]:
        return {row[0] for row in (*self.rounds, *self.transfers) if row[0]}


def _hot_and_archived(model: type[Model], kind: FileKind, ids: set[UUID]) -> list[str]:
    """Return the two parameters of `_HOT_AND_ARCHIVED`: the ids that PostgreSQL has, and the other rows as JSON."""
    hot = set(model._default_manager.filter(id__any=ids).values_list("id", flat=True))
    archived = [row | {"events": None} for row in catalogue.by_id(kind, ids - hot).values()]
    return [id_array(hot), msgspec.json.encode(archived).decode()]


def count_new(activity: Activity) -> None:
    """Count a newly audited batch. The caller holds the lock on the totals, and has not yet bundled or reported it."""
    _count(activity, _bring_up_to_date(Brand.objects.filter(slug__in=activity.brands)))


def catch_up() -> bool:
    """Do one slice of what a new time zone leaves to do, and return whether there may be more."""
    with bounded_transaction():
        has_calendar = Calendar.objects.filter(is_current=True, brand=OuterRef("slug"), time_zone=OuterRef("time_zone"))
        if (changed := Brand.objects.filter(~Exists(has_calendar))).exists():
            totals.lock()
            _bring_up_to_date(changed)
        if not (uncounted := list(_current().filter(uncounted_through__gt=0))):
            return _delete_some_old_figures()
    _count_older_bundles(uncounted)
    return True


def calendar_of(book: Book) -> Calendar | None:
    """Return the calendar for the book's time zone, or None in the moment before an audit worker has made it."""
    return _current().filter(brand=book.brand, time_zone=book.zone.key).first()


def share_shifted(book: Book) -> float:
    """Return how far the reports are from UTC days to the brand's own, from 0 to 1."""
    has_left_utc = book.zone.key != "UTC" or Calendar.objects.filter(brand=book.brand).exclude(time_zone="UTC").exists()
    return share_counted(book) if has_left_utc else 1


def share_counted(book: Book) -> float:
    """Return about how much of the brand's history has been counted in its time zone, from 0 to 1."""
    if not (calendar := calendar_of(book)):
        return 0 if _has_history(book.brand) else 1
    return 1 - calendar.uncounted_through / (calendar.bundles_before or 1)


def _current() -> QuerySet[Calendar]:
    return Calendar.objects.filter(is_current=True)


def _has_history(brand: str) -> bool:
    return any(model.objects.filter(brand=brand).exists() for model in (CoinDay, GameDay))


def _bring_up_to_date(brands: QuerySet[Brand]) -> list[Calendar]:
    """Return these brands' calendars, first making one for each brand that is new or has a new time zone.

    The caller holds the lock on the totals. Bundles are stored under that lock too, so each is counted exactly once.
    """
    zones = dict(brands.values_list("slug", "time_zone"))
    found = {each.brand: each for each in _current().filter(brand__in=zones) if each.time_zone == zones[each.brand]}
    for brand in zones.keys() - found.keys():
        last = Bundle.objects.aggregate(last=Max("id", default=0))["last"] if _has_history(brand) else 0
        _current().filter(brand=brand).update(is_current=False)
        found[brand] = Calendar.objects.create(
            brand=brand, time_zone=zones[brand], bundles_before=last, uncounted_through=last
        )
    return list(found.values())


def _count_older_bundles(calendars: list[Calendar]) -> None:
    """Count the newest uncounted bundles. Calendars that have come equally far go on together, as after an upgrade.

    The bundles are read before the lock on the totals is taken, so that a slow archive does not hold up the audit.
    """
    newest, next_newest, *_ = sorted({0, *(each.uncounted_through for each in calendars)}, reverse=True)
    behind = [each for each in calendars if each.uncounted_through == newest]
    with bounded_transaction():
        activity, left = _read_bundles({each.brand for each in behind}, after=next_newest, through=newest)
    with bounded_transaction():
        totals.lock()
        still_behind = _current().filter(id__in=[each.id for each in behind], uncounted_through=newest)
        _count(activity, list(still_behind))
        still_behind.update(uncounted_through=left)


def _read_bundles(brands: set[str], *, after: int, through: int) -> tuple[Activity, int]:
    """Add up these brands' newest bundles in a range. Also return the newest bundle that is left for another slice."""
    uncounted = Bundle.objects.filter(id__gt=after, id__lte=through).order_by("-id")
    wanted, rows, left = [], 0, after
    sizes = uncounted.values_list("id", "totals", "rounds__len", "transfers__len", "part")[: BUNDLES_AT_A_TIME + 1]
    for number, (bundle_id, added, rounds, transfers, part) in enumerate(sizes):
        if number == BUNDLES_AT_A_TIME or rows >= ROWS_AT_A_TIME:
            left = bundle_id
            break
        if added is None or not brands.isdisjoint(added):  # A bundle's totals name its brands.
            wanted.append(bundle_id)
            rows += rounds + transfers if part is None else ROWS_IN_AN_ARCHIVED_BUNDLE
    return Activity.of_bundles(list(Bundle.objects.filter(id__in=wanted).only("rounds", "transfers", "part"))), left


def _delete_some_old_figures() -> bool:
    """Delete some rows of a calendar that has been replaced, and at last the calendar. Return whether there was one."""
    if not (old := Calendar.objects.filter(is_current=False).first()):
        return False
    for model in (GameShift, CoinShift, Score, Visit, PlayerDay):
        if query(f"{_DELETE_SOME.format(model._meta.db_table)} RETURNING true", [old.id, ROWS_AT_A_TIME]):
            return True
    old.delete()
    return True


@dataclass(slots=True)
class _Counts:
    """What is to be added to each table, by the row's key."""

    game_shifts: defaultdict[tuple[Any, ...], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    coin_shifts: Counter[tuple[Any, ...]] = field(default_factory=Counter)
    scores: dict[tuple[Any, ...], tuple[int, int, float]] = field(default_factory=dict)
    visits: set[tuple[Any, ...]] = field(default_factory=set)


def _count(activity: Activity, calendars: Iterable[Calendar]) -> None:
    """Add the activity of these calendars' brands to their figures."""
    by_brand, counts = {each.brand: each for each in calendars}, _Counts()
    for brand, quarter, player, currency, game, placed_free, rounds, staked, paid, multiplier in activity.rounds:
        if calendar := by_brand.get(brand):
            day, brands_day = _days(quarter, calendar)
            if is_free := placed_free is not None:  # Its transfer moved no coins, so a recount can pass that over.
                counts.visits.add((calendar.id, _days(placed_free, calendar)[1], player))
            if day != brands_day:
                figures = zip(FIGURES[3:] if is_free else FIGURES[:3], (rounds, int(staked), int(paid)), strict=True)
                counts.game_shifts[calendar.id, currency, day, game, brands_day].update(dict(figures))
            for scored in () if is_free else (game, EVERY_GAME):
                before = counts.scores.get(key := (calendar.id, currency, scored, brands_day, player), (0, 0, 0))
                counts.scores[key] = before[0] + int(staked), before[1] + int(paid), max(before[2], multiplier or 0)
    for brand, quarter, counts_minutes, wallet_id, currency, kind, coins in activity.transfers:
        if calendar := by_brand.get(brand):
            day, brands_day = _days(quarter, calendar)
            if day != brands_day and currency and coins:
                counts.coin_shifts[calendar.id, currency, day, kind, brands_day] += int(coins)
            if counts_minutes and kind in (Kind.STAKE, Kind.MINUTE):
                counts.visits.add((calendar.id, brands_day, wallet_id))
    _save(counts)


def _days(quarter: datetime, calendar: Calendar) -> tuple[date, date]:
    return day_of(quarter, UTC), day_of(quarter, ZoneInfo(calendar.time_zone))


def _save(counts: _Counts) -> None:
    def rows(model: Any, values: Mapping[tuple[Any, ...], Mapping[str, object]]) -> list[dict[str, object]]:
        names = [each.name for each in model._meta.pk_fields]
        return [{**dict(zip(names, key, strict=True)), **more} for key, more in values.items()]

    figures = {key: {name: sums[name] for name in FIGURES} for key, sums in counts.game_shifts.items()}
    scores = {
        key: dict(zip(("staked", "paid", "multiplier"), each, strict=True)) for key, each in counts.scores.items()
    }
    totals.upsert(_GAME_SHIFTS, rows(GameShift, figures))
    totals.upsert(_COIN_SHIFTS, rows(CoinShift, {key: {"coins": coins} for key, coins in counts.coin_shifts.items()}))
    totals.upsert(_SCORES, rows(Score, scores))
    totals.upsert(_VISITS, rows(Visit, {key: {} for key in counts.visits}))
