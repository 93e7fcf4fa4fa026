"""The worker's half of a bet's path: claim a batch of rounds, and play, pay and announce it in one transaction.

One round must never hold up the others. A round that cannot be played is set aside, a round whose wallet is locked is
postponed, and if the database refuses a batch, its rounds are played one at a time. So is the winner of a jackpot.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import IntegrityError, transaction
from msgspec.structs import replace

from casino.core import timings
from casino.core.failures import transient_error
from casino.core.refusals import Unavailable
from casino.core.sql import Statement, run, send
from casino.players.wallets import balances_sql
from games.rounds import funding, jackpots, store, updates
from games.rounds.events import Record, RoundResumed, RoundSetAside
from games.rounds.models import Actor, OpenRound
from games.rounds.play import ClosedSpin, Dealer, OpenSpin, SoloDealer, advance
from games.rounds.queries import RoundView
from games.rounds.state import Round, Summary, fold
from games.seeds import restores
from games.seeds.vault import Vault
from ledger import operations as ledger

log = logging.getLogger(__name__)

BATCH_SIZE = 200
SPIN_BATCH_SIZE = 500  # No request waits for a spin's bets, so their batches can be larger, and cheaper for each bet.
SECONDS_PER_GAME = 0.5  # of CPU time in one batch. After that, a slow engine's other rounds are postponed
POSTPONEMENT = timedelta(seconds=1)
FIRST_RETRY = timedelta(seconds=5)
SLOWEST_RETRY = timedelta(hours=1)


class _Inputs(NamedTuple):
    """The statements that read what playing some rounds takes. Send them behind the claim that locks those rounds."""

    histories: Statement[dict[UUID, list[Record]]]
    vault: Statement[Vault]

    @classmethod
    def of(cls, round_ids: Collection[UUID]) -> "_Inputs":
        return cls(store.histories_sql(round_ids), store.vault_of_open_rounds_sql(round_ids))


def play_rounds(round_ids: Collection[UUID], *, now: datetime) -> int:
    """Play those of these solo rounds that still wait for a worker, and return how many those were."""
    return _claim_and_play(store.claim_sql(round_ids, now), SoloDealer(), now, _Inputs.of(round_ids))


def play_batch(*, now: datetime, spin: OpenSpin | ClosedSpin | None = None) -> int:
    """Play the solo rounds, or a spin's bets, that have been due longest. Return how many were claimed."""
    if spin:
        claim = store.claim_bets_sql(spin.server_seed_hash, now, SPIN_BATCH_SIZE, tick=spin.tick)
        return _claim_and_play(claim, spin, now)
    return _claim_and_play(store.claim_due_sql(now, BATCH_SIZE), SoloDealer(), now)


def _claim_and_play(
    claim: Statement[list[Summary]], dealer: Dealer, now: datetime, inputs: _Inputs | None = None
) -> int:
    """Play the rounds that a statement claims, together if possible and otherwise alone. Return how many it claimed.

    A caller that knows the rounds' ids passes their `inputs`, which are then read in the claim's own round trip.
    """
    claimed: list[Summary] = []
    try:
        with restores.play_transaction(claim, *inputs or ()):
            claimed = claim.result
            # A round that has failed before would most likely take the batch down with it.
            left_over = [summary.id for summary in claimed if summary.failures]
            rounds, winners = _play([summary for summary in claimed if not summary.failures], dealer, now, inputs)
            left_over += [*winners, *_pay_and_announce(rounds, now, skip_busy=True)]
    except Exception as error:
        if not claimed or isinstance(transient_error(error), Unavailable):
            raise
        left_over = [summary.id for summary in claimed]
    for round_id in left_over:
        _play_alone(round_id, dealer, now)
    return len(claimed)


def _play(
    claimed: Sequence[Summary], dealer: Dealer, now: datetime, inputs: _Inputs | None = None, *, is_alone: bool = False
) -> tuple[list[Round], list[UUID]]:
    """Advance locked rounds, and return them with their new events unsaved. Postpone or set aside any that cannot.

    Also return the ids of the rounds that were left unchanged, because the jackpots that they won are not counted yet.
    """
    if not claimed:
        return [], []
    if inputs is None:
        send(*(inputs := _Inputs.of([summary.id for summary in claimed])))
    histories, vault = inputs
    rounds, winners, seconds_spent = [], [], defaultdict[str, float](float)
    for summary in claimed:
        if seconds_spent[summary.game] > SECONDS_PER_GAME:
            _postpone(summary, now)
            continue
        started = time.thread_time()
        try:
            round_ = fold(histories.result[summary.id])
            server_seed = vault.result.server_seed(round_.opened.server_seed_hash)
            round_ = jackpots.with_wins_recorded(round_, server_seed, now, may_count=is_alone)
            rounds.append(advance(round_, dealer, server_seed, now))
        except jackpots.NotCounted:
            winners.append(summary.id)
        except DatabaseError:
            raise
        except Exception as error:  # The fault is in this round's engine, seed or history, so the batch goes on.
            _set_aside(summary, error, now)
        seconds_spent[summary.game] += time.thread_time() - started
    return rounds, winners


def _pay_and_announce(rounds: Sequence[Round], now: datetime, *, skip_busy: bool) -> list[UUID]:
    """Commit rounds' new events together with the payouts that those cause, and tell the players.

    Return the ids of the rounds that were left unchanged, because another transaction holds the wallet to be paid.
    """
    if not rounds:
        return []
    moves = [move for round_ in rounds for move in funding.moves_for(round_)]
    wallets = ledger.lock({move.wallet for move in moves}, skip_busy=skip_busy)
    unpaid = [move.round for move in moves if move.round and move.wallet not in wallets]
    played = [round_ for round_ in rounds if round_.summary.id not in unpaid]
    solo = [round_ for round_ in played if not round_.summary.table_spin]
    restores.commit(
        store.save_sql(played),
        ledger.post_sql(wallets, [move for move in moves if move.wallet in wallets], now=now),
        balances := balances_sql({round_.summary.wallet_id for round_ in solo}),
    )
    # A request may be waiting for a solo round, so its whole response is published. No request waits for a live bet.
    updates.announce_results(RoundView(round_, balances.result[round_.summary.wallet_id], None) for round_ in solo)
    updates.announce(round_.summary for round_ in played if round_.summary.table_spin)
    transaction.on_commit(lambda: _report(played, now), robust=True)
    return unpaid


def _report(played: Sequence[Round], now: datetime) -> None:
    """Log each round's progress, and measure how long each new solo round waited for its first draw."""
    for round_ in played:
        summary = round_.summary
        if round_.unsaved and round_.unsaved[0].seq == 2 and not summary.table_spin:
            timings.observe("round", summary.game, (now - summary.created_at).total_seconds())
        if log.isEnabledFor(logging.INFO):
            log.info("Played until %s", summary.status, extra={"facts": {"round_id": summary.id, "game": summary.game}})


def _play_alone(round_id: UUID, dealer: Dealer, now: datetime) -> None:
    """Play one round in a transaction of its own. If that fails, the round stops being due, and holds up no other."""
    with restores.play_transaction():
        run("SET LOCAL lock_timeout = '100ms'")
        for summary in store.claim_if_due(round_id, now):
            try:
                with transaction.atomic():
                    rounds, still_uncounted = _play([summary], dealer, now, is_alone=True)
                    _pay_and_announce(rounds, now, skip_busy=False)
                    if still_uncounted:
                        _postpone(summary, now)
            except Exception as error:
                transient = transient_error(error)
                if isinstance(transient, Unavailable):
                    raise
                if transient:
                    _postpone(summary, now)
                else:
                    _set_aside(summary, error, now)


def _postpone(summary: Summary, now: datetime) -> None:
    """Make a locked round due again in a moment. This leaves no event."""
    store.write(replace(summary, due_at=now + POSTPONEMENT))


def _set_aside(summary: Summary, error: Exception, now: datetime) -> None:
    """Schedule a retry, with exponential backoff. Only the summary is used, as the events or rules may be at fault."""
    delay = min(FIRST_RETRY * 2 ** min(summary.failures, 20), SLOWEST_RETRY)
    event = RoundSetAside(error=type(error).__name__, retry_at=now + delay)
    facts = {"round_id": summary.id, "game": summary.game}
    log.error("Round %s is set aside for %s", summary.id, delay, exc_info=error, extra={"facts": facts})
    try:
        with transaction.atomic():
            updates.announce([store.append(summary, event, Actor.WORKER, now)])
    except Exception as second_error:
        if transient_error(second_error):
            raise
        # No event can be added, as when the summary disagrees with the events. `casino audit` will say why.
        store.write(replace(summary, due_at=event.retry_at, failures=summary.failures + 1))


def retry_set_aside(now: datetime) -> None:
    """Make every round that is set aside due now. A new worker does this, as it may have the mended engine or key."""
    for round_id in OpenRound.objects.filter(failures__gt=0, due_at__gt=now).values_list("id", flat=True):
        with suppress(IntegrityError), transaction.atomic():  # A summary that disagrees with its events stays aside.
            if (summary := store.lock(round_id)) and summary.failures:
                updates.announce([store.append(summary, RoundResumed(None), Actor.WORKER, now)])
