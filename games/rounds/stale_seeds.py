"""Rotating seeds for players who never do, so that their rounds can be checked too."""

from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef

from casino.core import staff_log
from casino.core.refusals import RoundOpen
from games.rounds.models import OPEN, SOLO, RoundRow
from games.rounds.operations import rotate_seeds
from games.seeds.models import CurrentPair
from games.seeds.vault import SeedUnreadable

LONGEST_HIDDEN = timedelta(days=30)
AT_A_TIME = 100


def rotate_stale(now: datetime) -> bool:
    """Pairs first used long enough ago, with no open round. True if there may be more."""
    long_ago = now - LONGEST_HIDDEN
    first_bet = RoundRow.objects.filter(server_seed_hash=OuterRef("pair"), nonce=0, created_at__lte=long_ago)
    still_open = RoundRow.objects.filter(OPEN, SOLO, player=OuterRef("player"))
    stale = CurrentPair.objects.filter(
        Exists(first_bet), ~Exists(still_open), nonce__gt=0, pair__created_at__lte=long_ago
    )
    rotated = 0
    for player_id, pair in stale.values_list("player", "pair")[:AT_A_TIME]:
        with suppress(RoundOpen, SeedUnreadable):  # they have just bet; the audit names a seed that cannot be read
            rotate_seeds(player_id=player_id, server_seed_hash=pair, now=now)
            rotated += 1
    return rotated > AT_A_TIME // 2


def rotate_for(*, player_id: UUID, staff: str, reason: str, now: datetime) -> None:
    with transaction.atomic():
        revealed = rotate_seeds(player_id=player_id, now=now)
        before = {"server_seed_hash": revealed.pk}
        action = "Rotated a player's seeds"
        staff_log.record(staff=staff, action=action, subject=player_id, reason=reason, before=before, now=now)
