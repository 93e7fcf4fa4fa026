"""The worker's side of a round: claim what is due, draw, append and pay, a batch to a transaction."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import IntegrityError, transaction
from msgspec.structs import replace

from casino.core import logs, timings
from casino.core.failures import transient_error
from casino.core.refusals import Unavailable
from casino.core.sql import run, send
from casino.players.wallets import balances_sql
from games.rounds import store, updates
from games.rounds.events import RoundResumed, RoundSetAside
from games.rounds.models import OPEN, Actor, RoundRow
from games.rounds.play import ClosedSpin, advance, advance_with_table
from games.rounds.queries import RoundView
from games.rounds.state import Round, Summary, fold
from games.seeds import restores
from games.seeds.vault import Vault, vault_sql
from ledger import operations as ledger
from ledger.models import Kind

log = logging.getLogger(__name__)

BATCH_SIZE = 200
SECONDS_PER_GAME = 0.5  # of CPU time in a batch. A slow engine's other rounds are postponed
POSTPONEMENT = timedelta(seconds=1)
FIRST_RETRY = timedelta(seconds=5)
SLOWEST_RETRY = timedelta(hours=1)


def play_batch(*, now: datetime, spin: ClosedSpin | None = None) -> int:
    """Play the solo rounds, or a spin's bets, that have been due longest. Returns how many were claimed."""
    claimed: list[Summary] = []
    try:
        with restores.play_transaction():
            claimed = _claim(spin, now)
            # One that has failed before would most likely take the batch down with it.
            left_over = [summary.id for summary in claimed if summary.failures]
            left_over += _play([summary for summary in claimed if not summary.failures], spin, now, skip_busy=True)
    except Exception as error:
        if not claimed or isinstance(transient_error(error), Unavailable):
            raise
        left_over = [summary.id for summary in claimed]
    for round_id in left_over:
        _play_alone(round_id, spin, now)
    return len(claimed)


def retry_set_aside(now: datetime) -> None:
    """For a worker that has just started, perhaps with the mended engine or the key that they were waiting for."""
    for round_id in RoundRow.objects.filter(OPEN, failures__gt=0, due_at__gt=now).values_list("id", flat=True):
        with suppress(IntegrityError), transaction.atomic():  # a row that disagrees with its events stays aside
            if (summary := store.lock(round_id)) and summary.failures:
                updates.announce([store.append(summary, RoundResumed(None), Actor.WORKER, now)])


def _claim(spin: ClosedSpin | None, now: datetime) -> list[Summary]:
    if spin:
        return store.claim_bets(spin.server_seed_hash, now, BATCH_SIZE, choosing=bool(spin.choose_by))
    return store.claim_due(now, BATCH_SIZE)


def _advance(round_: Round, vault: Vault, spin: ClosedSpin | None, now: datetime) -> Round:
    server_seed = vault.server_seed(round_.opened.server_seed_hash)
    return advance_with_table(round_, server_seed, spin, now) if spin else advance(round_, server_seed, now)


def _play(claimed: Sequence[Summary], spin: ClosedSpin | None, now: datetime, *, skip_busy: bool) -> list[UUID]:
    """Returns the rounds that were left untouched because someone else holds their wallet."""
    if not claimed:
        return []
    send(
        histories := store.histories_sql([summary.id for summary in claimed]),
        vault := vault_sql({summary.server_seed_hash for summary in claimed}),
    )
    rounds, spent = [], defaultdict[str, float](float)
    for summary in claimed:
        if spent[summary.game] > SECONDS_PER_GAME:
            _postpone(summary, now)
            continue
        started = time.thread_time()
        try:
            rounds.append(_advance(fold(histories.result[summary.id]), vault.result, spin, now))
        except DatabaseError:
            raise
        except Exception as error:  # its engine's, its seed's or its history's, so the batch goes on without it
            _set_aside(summary, error, now)
        spent[summary.game] += time.thread_time() - started
    wins = [
        ledger.Move(
            summary.wallet_id, Kind.FREE_PAYOUT if summary.free_rounds else Kind.PAYOUT, summary.payout, summary.id
        )
        for summary in (round_.summary for round_ in rounds)
        if summary.payout
    ]
    wallets = ledger.lock({win.wallet for win in wins}, skip_busy=skip_busy)
    unpaid = {win.round for win in wins if win.wallet not in wallets}
    played = [round_ for round_ in rounds if round_.summary.id not in unpaid]
    awaited = [] if spin else played  # no request waits for a live bet
    send(
        store.save_sql(played),
        ledger.post_sql(wallets, [win for win in wins if win.round not in unpaid], now=now),
        balances := balances_sql({round_.summary.wallet_id for round_ in awaited}),
        counted := restores.count_commit_sql(),
    )
    restores.mark(counted.result)
    if spin:
        updates.announce(round_.summary for round_ in played)
    else:
        updates.announce_results(RoundView(each, balances.result[each.summary.wallet_id], None) for each in played)
    transaction.on_commit(lambda: _report(played, now), robust=True)
    return [summary.id for summary in claimed if summary.id in unpaid]


def _report(played: Sequence[Round], now: datetime) -> None:
    for round_ in played:
        summary = round_.summary
        if round_.unsaved and round_.unsaved[0].seq == 2 and not summary.table_spin:
            timings.observe("round", summary.game, (now - summary.created_at).total_seconds())
        if log.isEnabledFor(logging.INFO):
            log.info("Played until %s", summary.status, extra={"facts": {"round_id": summary.id, "game": summary.game}})


def _play_alone(round_id: UUID, spin: ClosedSpin | None, now: datetime) -> None:
    """Whatever goes wrong with this round, it stops being due, so that it holds up no other."""
    with restores.play_transaction():
        run("SET LOCAL lock_timeout = '100ms'")
        for summary in store.claim_if_due(round_id, now):
            try:
                with transaction.atomic():
                    _play([summary], spin, now, skip_busy=False)
            except Exception as error:
                transient = transient_error(error)
                if isinstance(transient, Unavailable):
                    raise
                if transient:
                    _postpone(summary, now)
                else:
                    _set_aside(summary, error, now)


def _postpone(summary: Summary, now: datetime) -> None:
    store.write(replace(summary, due_at=now + POSTPONEMENT))


def _set_aside(summary: Summary, error: Exception, now: datetime) -> None:
    """It needs nothing of the round but its row, since its events or its rules may be what is wrong."""
    delay = min(FIRST_RETRY * 2 ** min(summary.failures, 20), SLOWEST_RETRY)
    event = RoundSetAside(error=type(error).__name__, retry_at=now + delay)
    log.error("Round %s is set aside for %s", summary.id, delay, extra=logs.fault(error, round_id=summary.id))
    try:
        with transaction.atomic():
            updates.announce([store.append(summary, event, Actor.WORKER, now)])
    except Exception as second:
        if transient_error(second):
            raise
        # Even its events cannot be added to, as when its row disagrees with them. `audit` will say why.
        store.write(replace(summary, due_at=event.retry_at, failures=summary.failures + 1))
