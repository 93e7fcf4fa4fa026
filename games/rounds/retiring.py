"""Retiring every seed in use, as after a restore, which brings back seeds that players have since been shown."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef

from casino.core import staff_log
from casino.core.notifications import notify, table_channel
from casino.players.locking import lock_player
from games.rounds.models import OPEN, RoundRow
from games.seeds.models import CurrentPair, RetiredPair
from games.seeds.operations import retire_pair, reveal
from games.seeds.queries import current_pair
from games.seeds.vault import SeedUnreadable
from games.tables.models import Phase, Spin

AT_A_TIME = 200


def retire_all(*, staff: str, now: datetime, progress: Callable[[int, int], None]) -> int:
    """Returns how many players got new seeds. It is harmless to run again."""
    betting = Spin.objects.filter(phase=Phase.BETTING)
    betting.filter(ends_at__gt=now).update(ends_at=now, due_at=now)
    for slug in betting.values_list("table", flat=True):
        notify(table_channel(slug))
    players = list(CurrentPair.objects.values_list("player", flat=True))
    for done, player_id in enumerate(players, 1):
        with transaction.atomic():
            lock_player(player_id)
            retire_pair(current=current_pair(player_id), now=now)
        progress(done, len(players))
    while reveal_finished(now):
        pass
    staff_log.record(staff=staff, action="Retired all seeds", after={"players": len(players)}, now=now)
    return len(players)


def reveal_finished(now: datetime) -> bool:
    """Retired pairs with no open round. True if there may be more."""
    still_open = RoundRow.objects.filter(OPEN, player=OuterRef("pair__player"), server_seed_hash=OuterRef("pair"))
    finished, revealed = RetiredPair.objects.filter(~Exists(still_open)), 0
    with transaction.atomic():
        for retired in finished.select_for_update(skip_locked=True, of=["self"])[:AT_A_TIME]:
            with suppress(SeedUnreadable):  # the audit names it
                reveal(retired.pk, retired.rounds, now)
                retired.delete()
                revealed += 1
    return revealed > AT_A_TIME // 2
