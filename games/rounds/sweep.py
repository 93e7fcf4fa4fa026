"""The play worker's sweep, which finds the rounds that no message will bring.

Those are the rounds whose message was lost, those that have expired or are due to be tried again, and all rounds while
Redis is away. The sweep also makes the checks that every host which plays must make for itself, and counts
rounds into their jackpots.
"""

import time
from datetime import datetime, timedelta

from casino.core import clock, incidents, redis
from games.jackpots import counting
from games.rounds import clock_recovery, lost_safeguards, runner, seed_retirement, store
from games.seeds import restores

GRACE = timedelta(seconds=0.2)  # for which a round is left to the task that carries it
PAUSE_SECONDS = 0.25
PAUSE_WITHOUT_REDIS_SECONDS = 0.05
WATCH_SECONDS = 1  # between comparisons of the database with the commit marks
CLOCK_CHECK_SECONDS = 5
COUNT_JACKPOTS_SECONDS = 1

LATE_COMMIT = timedelta(seconds=2)  # how long after its due time a round may commit and still be counted at once
FULL_COUNT_SECONDS = 5


class DueRounds:
    """Counts the solo rounds that are due, without reading again the part of the index that it last found empty.

    While any snapshot is open, PostgreSQL keeps the index entry of every round that has been played since, and a count
    from the start of the index must step over them all. So such a count is made only every few seconds.
    """

    def __init__(self) -> None:
        self._empty_before: datetime | None = None
        self._full_count_at = 0.0

    def count(self, due_by: datetime, *, most: int) -> int:
        """Return how many rounds were due by this time, up to `most`, including ones that a worker has locked."""
        is_full = time.monotonic() >= self._full_count_at
        since = None if is_full or not self._empty_before else min(self._empty_before, due_by) - LATE_COMMIT
        count, oldest = store.count_due(since, due_by, most)
        self._empty_before = oldest or due_by
        if is_full:
            self._full_count_at = time.monotonic() + FULL_COUNT_SECONDS
        return count


class PlaySweep:
    """One process's sweep. Call it to make one pass, and then wait for as many seconds as it returns."""

    def __init__(self) -> None:
        self._due_rounds = DueRounds()
        self._is_first_pass = True
        self._watch_at = self._check_clocks_at = self._count_jackpots_at = 0.0

    def __call__(self) -> float:
        if self._is_first_pass:
            self._is_first_pass = False
            runner.retry_set_aside(clock.now())
        if time.monotonic() >= self._watch_at:
            restores.watch()
            if seed_retirement.carry_on(clock.now()):
                return 0
            lost_safeguards.apply_if_due(clock.now())
            self._watch_at = time.monotonic() + WATCH_SECONDS
        if time.monotonic() >= self._check_clocks_at:
            self._check_clocks_at = time.monotonic() + CLOCK_CHECK_SECONDS
            incidents.report_clocks()
            clock_recovery.recover_play(clock.now())
        if time.monotonic() >= self._count_jackpots_at:
            self._count_jackpots_at = time.monotonic() + COUNT_JACKPOTS_SECONDS
            if counting.count_if_any_wait(clock.now()):
                self._count_jackpots_at = 0
        return self._play_overdue_rounds(clock.now())

    def _play_overdue_rounds(self, now: datetime) -> float:
        due_by, pause = (now, PAUSE_WITHOUT_REDIS_SECONDS) if redis.is_away() else (now - GRACE, PAUSE_SECONDS)
        if self._due_rounds.count(due_by, most=1) and runner.play_batch(now=now) == runner.BATCH_SIZE:
            return 0
        return pause
