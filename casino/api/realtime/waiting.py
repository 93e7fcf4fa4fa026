"""Holding a response until a worker has played the round, for as long as the client allows."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from datetime import datetime
from uuid import UUID

from django.http import HttpRequest

from casino.api.realtime.base import AsyncView
from casino.core.batches import Batches
from casino.core.notifications import results_channel
from casino.core.refusals import Invalid, NotFound
from casino.core.subscriptions import Subscription
from casino.core.threads import in_thread
from games.rounds import updates
from games.rounds.queries import NO_SUCH_ROUND
from games.rounds.updates import RoundUpdate

POST_WAIT_SECONDS = 2
LONGEST_WAIT_SECONDS = 10
DISCONNECTED_POLL_SECONDS = 0.2


def preferred_wait_seconds(request: HttpRequest, default: int) -> int:
    """Return the seconds that the header `Prefer: wait=N` asks for (RFC 7240)."""
    for preference in request.META.get("HTTP_PREFER", "").split(","):
        name, _, value = preference.partition(";")[0].partition("=")
        if name.strip().lower() == "wait":
            if not (digits := re.fullmatch(r'\s*"?([0-9]{1,9})"?\s*', value)):
                raise Invalid({"Prefer": [f"`wait` must be whole seconds, from 0 to {LONGEST_WAIT_SECONDS}."]})
            return min(int(digits[1]), LONGEST_WAIT_SECONDS)
    return default


async def wait_for_worker(view: AsyncView, begin: Callable[[], Awaitable[RoundUpdate]], seconds: int) -> RoundUpdate:
    """Call `begin`, which writes or reads a round, and return that round once it is not pending or the time is up.

    It subscribes before calling `begin`, so no result is missed. The view's slot is released for the wait.
    """
    player_id = view.identity.player_id
    if seconds:
        with closing(Subscription(results_channel(player_id))) as subscription:
            await subscription.start()
            latest = await begin()
            view.slot.release()
            until = time.monotonic() + seconds
            while latest.is_pending and (left := until - time.monotonic()) > 0:
                for _, message in await subscription.receive(left, poll=DISCONNECTED_POLL_SECONDS):
                    update = updates.decode(message) if message else await read_round(player_id, latest.id)
                    if update.id == latest.id and update.seq > latest.seq:
                        latest = update
    else:
        latest = await begin()
    return latest if latest.response else await read_round(player_id, latest.id)


async def read_round(player_id: UUID, round_id: UUID) -> RoundUpdate:
    found = await _reads.ask(round_id) or await in_thread(updates.read_anywhere, round_id)
    if not (found and found.player_id == player_id):
        raise NotFound(NO_SUCH_ROUND)
    return found


def _read_rounds(round_ids: Sequence[UUID], _now: datetime) -> list[RoundUpdate | None]:
    return list(map(updates.read(set(round_ids)).get, round_ids))


_reads = Batches(_read_rounds)
