"""Retiring every seed in use, as after a restore, which brings back seeds that players have since been shown.

A retirement is begun by `games.seeds.restores`, and nothing is played until it has finished. The work is done in
slices of one transaction each, so any worker or command can carry it on, and a kill loses nothing.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef

from casino.core import clock, incidents, staff_log
from casino.core.notifications import notify, table_channel
from casino.players.locking import lock_players_sql
from casino.players.models import Brand
from games.rounds import lost_safeguards, spin_clocks, store, updates, wallet_debits
from games.rounds.events import FinishOrdered
from games.rounds.models import Actor, OpenRound
from games.seeds.models import CurrentPair, RetiredPair, Retirement
from games.seeds.operations import retire_pairs, reveal
from games.seeds.vault import SeedUnreadable
from games.tables.models import ChainEnding, Phase, Spin, Table
from games.tables.spin_seeds import end_chains

AT_A_TIME = 200


def carry_on(now: datetime) -> bool:
    """Do the next slice of an unfinished retirement. Return whether there was one."""
    with transaction.atomic():
        unfinished = Retirement.objects.filter(finished_at=None).order_by("id").select_for_update()
        if not (retirement := unfinished.first()):
            return False
        remaining = CurrentPair.objects.order_by("player")
        if retirement.last_player:
            remaining = remaining.filter(player__gt=retirement.last_player)
        else:
            wallet_debits.mark_in_doubt()
            _retire_tables(now)
        if player_ids := list(remaining.values_list("player", flat=True)[:AT_A_TIME]):
            _retire_players(player_ids, now)
            retirement.last_player, retirement.players = player_ids[-1], retirement.players + len(player_ids)
        else:
            retirement.finished_at = now
            lost_safeguards.apply_if_due(now)
            _tell_staff(retirement, now)
        retirement.save()
    return True


def finish(progress: Callable[[int, int], None]) -> Retirement | None:
    """Carry any unfinished retirement to its end, and return it. Reveal the old seeds that no open round needs."""
    if not (retirement := Retirement.objects.filter(finished_at=None).last()):
        return None
    total = CurrentPair.objects.count()
    while carry_on(clock.now()):
        retirement.refresh_from_db()
        progress(min(retirement.players, total), total)
    while reveal_finished(clock.now()):
        pass
    retirement.refresh_from_db()
    return retirement


def reveal_finished(now: datetime) -> bool:
    """Reveal the retired pairs that have no open round. Return whether there may be more."""
    still_open = OpenRound.objects.filter(player=OuterRef("pair__player"), seed__hash=OuterRef("pair"))
    finished, revealed = RetiredPair.objects.filter(~Exists(still_open)), 0
    with transaction.atomic():
        for retired in finished.select_for_update(skip_locked=True, of=["self"])[:AT_A_TIME]:
            with suppress(SeedUnreadable):  # the audit reports a seed that cannot be read
                reveal(retired.pk, retired.rounds, now)
                retired.delete()
                revealed += 1
    return revealed > AT_A_TIME // 2


def _retire_tables(now: datetime) -> None:
    """End every table's hash chain, end betting on the spins that are taking bets, and interrupt the running ones."""
    spin_clocks.interrupt_all()
    end_chains(Table.objects.all(), ChainEnding.SEEDS_RETIRED)
    betting = Spin.objects.filter(phase=Phase.BETTING, due_at__isnull=False)
    betting.filter(ends_at__gt=now).update(ends_at=now, due_at=now)
    notify(*map(table_channel, betting.values_list("table", flat=True)))


def _retire_players(player_ids: Sequence[UUID], now: datetime) -> None:
    """Give these players new seeds, and take from them every choice that is left in a round on the old ones.

    Rounds are usually locked before players. Here the players come first, so that a bet which was already under way
    cannot open a round unseen. Play is paused, so nothing else holds a round while it waits for a player.
    """
    lock_players_sql(player_ids).run()
    retire_pairs(player_ids=player_ids, now=now)
    for round_id in OpenRound.objects.filter(player__in=player_ids, finisher=None).values_list("id", flat=True):
        # A round whose row disagrees with its events can take no event, and must not keep all play paused.
        with suppress(IntegrityError), transaction.atomic():
            if (summary := store.lock(round_id)) and not (summary.settled_at or summary.finisher):
                updates.announce([store.append(summary, FinishOrdered(), Actor.SUPPORT, now)])


def _tell_staff(retirement: Retirement, now: datetime) -> None:
    """Record the retirement in the staff log. After a restore, also report what was lost."""
    staff, cause, after = retirement.started_by, retirement.cause, {"players": retirement.players}
    staff_log.record(staff=staff, action="Retired all seeds", reason=cause, after=after, now=now)
    if not cause:
        return
    noticed, since = (f"{each:%Y-%m-%d %H:%M:%S} UTC" for each in (retirement.started_at, retirement.last_commit_at))
    incidents.report(
        "commits_lost",
        f"{cause} This was noticed at {noticed}, and the last play that the database holds is from {since}. "
        "Every seed has been replaced, and every round that was waiting is finished with its default actions.",
        now,
    )
    for brand in Brand.objects.filter(has_wallet=True).values_list("slug", flat=True):
        incidents.report(
            "commits_lost",
            f"The wallet of {brand} may hold bets and wins, made from {since} to {noticed}, that the database has "
            "lost. Reconciling the wallet's statement for that time lists them.",
            now,
        )
