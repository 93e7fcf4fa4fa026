"""Campaigns of free rounds: starting one, granting it to players, stopping it, and adding up how it was played."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from msgspec import Struct, structs

from casino.core import staff_log
from casino.core.database import advisory_lock, bounded_transaction, insert_rows
from casino.core.days import last_second_of
from casino.core.documents import is_text, quote
from casino.core.ids import new_id
from casino.core.notifications import notify, player_channel
from casino.core.refusals import Invalid, Refusal
from casino.players.locking import lock_players_sql
from casino.players.models import Brand
from casino.players.wallets import open_missing_accounts
from games.rounds.free_rounds import stake_to_grant
from games.rounds.models import Campaign, Grant
from games.rounds.state import Summary

LONGEST_NAME = 100
WITHDRAWN_AT_ONCE = 500  # grants in one transaction, which locks their players


class Terms(Struct, frozen=True, kw_only=True):
    """What a campaign is called, and what it gives to each player."""

    name: str
    game: str
    bet: dict[str, Any]
    stake: int
    count: int
    currency: str
    expires_at: datetime

    def describe(self, brand: Brand) -> str:
        rounds, until = f"{self.count:,} free round{'s' * (self.count != 1)}", self.expires_at.astimezone(brand.zone)
        each = brand.currency(self.currency).in_words(self.stake)
        return f"{rounds} of {self.game} at {each}, until {until:%Y-%m-%d %H:%M} ({brand.time_zone})"


def make_terms(
    brand: Brand, *, name: str, game: str, bet: dict[str, Any], count: int, currency: str, last_day: date
) -> Terms:
    """Return the terms of rounds that last to the end of one of the brand's days. Refuse a bet that it cannot grant."""
    if not (is_text(name) and name.isprintable() and 0 < len(name) <= LONGEST_NAME):
        raise Invalid({"campaign": [f"Its name must be 1 to {LONGEST_NAME} printable characters."]})
    stake, expires_at = stake_to_grant(brand, game, bet, currency), last_second_of(last_day, brand.zone)
    return Terms(name=name, game=game, bet=bet, stake=stake, count=count, currency=currency, expires_at=expires_at)


def terms_of(campaign: Campaign) -> Terms:
    return Terms(**{name: getattr(campaign, name) for name in Terms.__struct_fields__})


def find_or_draft(brand: Brand, terms: Terms, now: datetime) -> Campaign:
    """Return the brand's campaign of this name, or an unsaved one. Refuse terms that cannot be granted now."""
    if terms.expires_at <= now:
        raise Invalid({"expires": ["That day has passed."]})
    stake_to_grant(brand, terms.game, terms.bet, terms.currency)  # The brand or the rules may have changed since.
    if not (found := Campaign.objects.filter(brand=brand, name=terms.name).first()):
        return Campaign(brand=brand, created_at=now, **structs.asdict(terms))
    if found.stopped_at:
        raise _stopped(found)
    if terms_of(found) != terms:
        given = terms_of(found).describe(brand)
        raise Invalid({"campaign": [f"{quote(terms.name)} already gives {given}. Use those terms, or another name."]})
    return found


def start(brand: Brand, terms: Terms, now: datetime) -> Campaign:
    """Return the campaign as `find_or_draft` does, but saved. Call it in a transaction."""
    advisory_lock(f"campaigns of {brand.slug}")
    if (campaign := find_or_draft(brand, terms, now)).pk is None:
        campaign.save()
    return campaign


def grant(campaign: Campaign, player_ids: Collection[UUID], *, staff: str, now: datetime) -> None:
    """Give the campaign's rounds to these players, none of whom has had them. The caller holds the players' locks."""
    open_missing_accounts(campaign.brand, player_ids, campaign.currency)
    common = {name: getattr(campaign, name) for name in ("currency", "game", "bet", "stake", "count", "expires_at")}
    common |= {"campaign_id": campaign.id, "used": 0, "created_at": now, "granted_by": staff, "from_admin": False}
    insert_rows(Grant, [{"id": new_id(now), "player_id": player_id, **common} for player_id in player_ids])
    if not Campaign.objects.filter(id=campaign.id, stopped_at=None).update(players=F("players") + len(player_ids)):
        raise _stopped(campaign)
    notify(*map(player_channel, player_ids))


def stop(campaign: Campaign, *, staff: str, reason: str, now: datetime) -> None:
    """Grant no more of the campaign, and withdraw its unplayed rounds. If it is cut short, call it again."""
    with transaction.atomic():
        if Campaign.objects.filter(id=campaign.id, stopped_at=None).update(stopped_at=now):
            subject, before = campaign.brand.subject, {"campaign": campaign.name}
            staff_log.record(
                staff=staff, action="Stopped a campaign", subject=subject, reason=reason, before=before, now=now
            )
    holders, last = unspent(campaign).order_by("player").values_list("player", flat=True), UUID(int=0)
    while player_ids := list(holders.filter(player__gt=last)[:WITHDRAWN_AT_ONCE]):
        with bounded_transaction():
            lock_players_sql(player_ids).run()
            unspent(campaign).filter(player__in=player_ids).update(withdrawn_at=now)
            notify(*map(player_channel, player_ids))
        last = player_ids[-1]


def unspent(campaign: Campaign) -> QuerySet[Grant]:
    """Return the campaign's grants that have neither been played in full nor withdrawn."""
    return campaign.grants.filter(withdrawn_at=None, used__lt=F("count"))


def stranded_by(changed: Brand, old: Brand, now: datetime) -> Iterator[str]:
    """Yield a sentence for each running campaign whose unplayed rounds a change to its brand would make unplayable."""
    for campaign in old.campaigns.filter(stopped_at=None, expires_at__gt=now).order_by("id"):
        if (
            (why := why_unplayable(campaign, changed))
            and not why_unplayable(campaign, old)
            and unspent(campaign).exists()
        ):
            yield (
                f"Players still have free rounds of {campaign.game} from the campaign {quote(campaign.name)}, "
                f"and could not play them. {why} Stop the campaign in the admin first, or wait until it ends."
            )


def why_unplayable(campaign: Campaign, brand: Brand) -> str | None:
    """Return the reason why the brand would refuse the campaign's bet under the current rules, if it would."""
    try:
        stake_to_grant(brand, campaign.game, campaign.bet, campaign.currency)
    except Refusal as refusal:
        return refusal.detail
    return None


def _stopped(campaign: Campaign) -> Invalid:
    return Invalid({"campaign": [f"{quote(campaign.name)} has been stopped. Start one with another name."]})


def count_rounds(summaries: Iterable[Summary]) -> None:
    """Add newly audited rounds to the campaigns that they were played from."""
    if not (free := [each for each in summaries if each.free_rounds and each.payout is not None]):
        return
    grants = Grant.objects.filter(id__any={each.free_rounds for each in free}, campaign__isnull=False)
    campaign_of, played, won = dict(grants.values_list("id", "campaign")), Counter[int](), Counter[int]()
    for each in free:
        if each.free_rounds and (campaign_id := campaign_of.get(each.free_rounds)):
            played[campaign_id] += 1
            won[campaign_id] += each.payout or 0
    for campaign_id, count in sorted(played.items()):
        Campaign.objects.filter(id=campaign_id).update(played=F("played") + count, won=F("won") + won[campaign_id])
