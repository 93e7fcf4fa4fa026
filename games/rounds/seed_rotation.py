"""Rotates a player's seeds: reveals the server seed and starts the next pair, on request or once the pair is old."""

from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef

from casino.archive.models import ClosingNonce
from casino.core import staff_log
from casino.core.refusals import Invalid, RoundOpen
from casino.players.locking import lock_player
from games.rounds.models import SOLO, OpenRound, RoundRow
from games.rounds.queries import open_rounds, seed_number
from games.seeds import restores
from games.seeds.models import CurrentPair, SeedPair
from games.seeds.operations import replace_pair
from games.seeds.queries import current_pair, revealed_pairs
from games.seeds.vault import SeedUnreadable

LONGEST_HIDDEN = timedelta(days=30)
AT_A_TIME = 100


def rotate_seeds(
    *, player_id: UUID, client_seed: str | None = None, server_seed_hash: str | None = None, now: datetime
) -> SeedPair:
    """Reveal the player's server seed, start the next pair, and return the pair that was revealed.

    If `server_seed_hash` names a pair that was revealed earlier, as when a request is repeated, nothing changes.
    """
    with restores.play_transaction():
        lock_player(player_id)
        current = current_pair(player_id)
        to_reveal = server_seed_hash or current.pair_id
        if to_reveal == current.pair_id:
            if still_open := open_rounds(player_id).filter(seed__hash=to_reveal).first():
                raise RoundOpen("A round on this seed pair is not finished yet.", round=still_open.id)
            replace_pair(current=current, client_seed=client_seed or current.pair.client_seed, now=now)
            restores.commit()
        if revealed := revealed_pairs(player_id).filter(commitment_id=to_reveal).first():
            return revealed
        raise Invalid({"server_seed_hash": ["This is neither your current server seed nor an earlier one."]})


def rotate_stale(now: datetime) -> bool:
    """Rotate some pairs that were first used long ago and have no open round. Return whether there may be more."""
    long_ago = now - LONGEST_HIDDEN
    first_bet = RoundRow.objects.filter(seed=seed_number(OuterRef(OuterRef("pair"))), nonce=0, created_at__lte=long_ago)
    still_open = OpenRound.objects.filter(SOLO, player=OuterRef("player"))
    archived_bet = ClosingNonce.objects.filter(seed_id=seed_number(OuterRef(OuterRef("pair"))))
    stale = CurrentPair.objects.filter(
        Exists(first_bet) | Exists(archived_bet), ~Exists(still_open), nonce__gt=0, pair__created_at__lte=long_ago
    )
    rotated = 0
    for player_id, pair in stale.values_list("player", "pair")[:AT_A_TIME]:
        # A player who has just bet is rotated next time, and the audit reports a seed that cannot be read.
        with suppress(RoundOpen, SeedUnreadable):
            rotate_seeds(player_id=player_id, server_seed_hash=pair, now=now)
            rotated += 1
    return rotated > AT_A_TIME // 2


def rotate_for(*, player_id: UUID, staff: str, reason: str, now: datetime) -> None:
    """Rotate a player's seeds for a member of staff, and record that in the staff log."""
    with restores.play_transaction():
        revealed = rotate_seeds(player_id=player_id, now=now)
        before = {"server_seed_hash": revealed.pk}
        action = "Rotated a player's seeds"
        staff_log.record(staff=staff, action=action, subject=player_id, reason=reason, before=before, now=now)
