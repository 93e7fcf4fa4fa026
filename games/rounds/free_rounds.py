"""Granting free rounds, withdrawing them, and counting them off as they are played."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import Count, F, QuerySet, Sum

from casino.archive.models import GrantTotal
from casino.core import idempotency, staff_log
from casino.core.database import id_array
from casino.core.ids import new_id
from casino.core.notifications import notify, player_channel
from casino.core.refusals import Invalid, NoFreeRounds, NotFound, WrongState
from casino.core.sql import Rows, Statement, nothing
from casino.players.adjustments import COUNTED_FOR
from casino.players.locking import lock_player
from casino.players.models import Brand
from casino.players.wallets import open_account
from games.rounds.models import Grant, RoundRow
from games.rules import offerings
from games.rules.faults import calling_engine
from games.rules.queries import published
from games.sdk import playing
from ledger.currencies import Currency

MOST_IN_A_GRANT = 10_000

_COLUMNS = [field.attname for field in Grant._meta.fields]
_GRANTS = f"SELECT {', '.join(_COLUMNS)} FROM rounds_grant WHERE id = ANY($1)"
_USE_ONE = "UPDATE rounds_grant SET used = used + 1 WHERE id = ANY($1)"


def grant(
    *,
    player_id: UUID,
    game: str,
    bet: dict[str, Any],
    count: int,
    expires_at: datetime,
    currency: str | None = None,
    key: str | None,
    staff: str,
    reason: str = "",
    now: datetime,
) -> Grant:
    """Give a player free rounds of one game, at one bet.

    `key` is the idempotency key of an operator's request. A grant without one comes from the admin, and must be small.
    """
    with transaction.atomic():
        status, brand = lock_player(player_id), Brand.objects.get(players=player_id)
        unit, grant_id = brand.currency(currency), new_id(now)
        request = ["free rounds", player_id, game, bet, count, expires_at, unit.code]
        if key and (earlier := idempotency.claim(idempotency.Keyed(brand.idempotency_scope, key, request), grant_id)):
            return Grant.objects.get(id=earlier)
        status.require_active(now)
        stake = stake_to_grant(brand, game, bet, unit.code)
        if expires_at <= now:
            raise Invalid({"expires_at": ["Must be in the future."]})
        if not key:
            _require_small(player_id, unit, count * stake, now)
        open_account(player_id, unit.code)
        after = {"game": game, "stake": unit.for_the_log(stake), "count": count}
        staff_log.record(
            staff=staff, action="Granted free rounds", subject=player_id, reason=reason, after=after, now=now
        )
        notify(player_channel(player_id))
        return Grant.objects.create(
            id=grant_id,
            player_id=player_id,
            currency=unit.code,
            game=game,
            bet=bet,
            stake=stake,
            count=count,
            created_at=now,
            granted_by=staff,
            from_admin=not key,
            expires_at=expires_at,
        )


def stake_to_grant(brand: Brand, game: str, bet: dict[str, Any], currency: str) -> int:
    """Return the stake of a free round at this bet, or refuse a bet that the brand cannot grant."""
    offerings.require_offered(brand, version := published(game))
    with calling_engine(game):
        ruleset = version.ruleset
        if ruleset.can_stake_more:
            raise Invalid({"game": [f"Free rounds cannot be granted on {game}, because its rounds can stake more."]})
        if ruleset.engine.pot:
            raise Invalid(
                {"game": [f"Free rounds cannot be granted on {game}, because its prizes are made of stakes."]}
            )
        state = playing.start(ruleset, bet, offerings.stakes_for(brand, currency, game, ruleset.stakes))
        offerings.require_may_buy(brand, ruleset, state)
        return state.stake


def withdraw(*, player_id: UUID, grant_id: UUID, staff: str, reason: str = "", now: datetime) -> Grant:
    """Withdraw the rounds that a grant has left, if it has any. Rounds that have begun are played out and paid."""
    with transaction.atomic():
        lock_player(player_id)
        if not (found := Grant.objects.filter(id=grant_id, player=player_id).first()):
            raise NotFound("This player has no free rounds with that id.")
        if left := found.left(now):
            found.withdrawn_at = now
            found.save(update_fields=["withdrawn_at"])
            notify(player_channel(player_id))
            before = {"game": found.game, "left": left}
            action = "Withdrew free rounds"
            staff_log.record(staff=staff, action=action, subject=player_id, reason=reason, before=before, now=now)
    return found


def playable(player_id: UUID, currency: str, now: datetime) -> QuerySet[Grant]:
    """Return a player's grants in one currency that have rounds left. The soonest to expire come first."""
    return playable_by_any([player_id], now).filter(currency=currency)


def playable_by_any(player_ids: Collection[UUID], now: datetime) -> QuerySet[Grant]:
    """Return these players' grants, in every currency, that have rounds left. The soonest to expire come first."""
    grants = Grant.objects.filter(player__in=player_ids, withdrawn_at=None, expires_at__gt=now)
    return grants.filter(used__lt=F("count")).order_by("expires_at", "id")


def grants_sql(grant_ids: Collection[UUID]) -> Statement[dict[UUID, Grant]]:
    """Read these grants by id, for a batch of bets. Send this after the locks on the bets' players."""

    def by_id(rows: Rows) -> dict[UUID, Grant]:
        return {row[0]: Grant.from_db(DEFAULT_DB_ALIAS, _COLUMNS, row) for row in rows}

    return Statement(_GRANTS, id_array(grant_ids), then=by_id)


def require_left(found: Grant | None, *, player_id: UUID, game: str, currency: str, now: datetime) -> Grant:
    """Return the grant if this bet may be played from it. The grant must have been read under the player's lock."""
    if not (found and (found.player_id, found.game, found.currency) == (player_id, game, currency)):
        raise NoFreeRounds("You have no such free rounds in this game and currency.")
    if not found.left(now):
        fate = "have all been played" if found.used == found.count else "are no longer available"
        raise NoFreeRounds(f"These free rounds {fate}.")
    return found


def use_one_of_each_sql(grant_ids: Collection[UUID]) -> Statement[None]:
    """Count one round off each of these grants. The caller must hold their players' locks."""
    return Statement(_USE_ONE, id_array(grant_ids), then=nothing)


class Played(NamedTuple):
    rounds: int = 0
    won: int = 0


def winnings(grants: Sequence[Grant]) -> dict[UUID, int]:
    """Return what the rounds played from each grant have won so far, by the grant's id."""
    played = played_from([each.id for each in grants])
    return {each.id: played[each.id].won for each in grants}


def played_from(grant_ids: Collection[UUID]) -> defaultdict[UUID, Played]:
    """Add up the rounds of each of these grants, including archived ones, without opening the archive."""
    hot = RoundRow.objects.filter(free_rounds__in=grant_ids).values_list("free_rounds")
    archived = GrantTotal.objects.filter(grant__in=grant_ids, part__month__dropped_at__isnull=False)
    with transaction.atomic():  # The first query's lock keeps a month from being dropped before the second.
        sums: list[tuple[Any, ...]] = [
            *hot.annotate(Count("id"), Sum("payout")),
            *archived.values_list("grant", "rounds", "won"),
        ]
    played = defaultdict[UUID, Played](Played)
    for grant_id, rounds, won in sums:
        played[grant_id] = Played(played[grant_id].rounds + rounds, played[grant_id].won + int(won or 0))
    return played


def _require_small(player_id: UUID, currency: Currency, stakes: int, now: datetime) -> None:
    """Refuse a grant from the admin if an adjustment of the same value would need a second operator's approval."""
    lately = Grant.objects.filter(
        player=player_id, currency=currency.code, from_admin=True, created_at__gt=now - COUNTED_FOR
    )
    stakes += sum(each.stake * (each.used if each.withdrawn_at else each.count) for each in lately)
    if settings.SECOND_APPROVAL and stakes > settings.ADJUSTMENT_THRESHOLD:
        most = currency.in_words(settings.ADJUSTMENT_THRESHOLD)
        raise WrongState(f"Free rounds granted here may stake {most} for one player in a day. A key can grant more.")
