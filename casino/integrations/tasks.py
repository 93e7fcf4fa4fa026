"""The outbox worker's task and the sweep that sends it, and the task that applies approved uploads."""

from casino.celery import app
from casino.core import clock
from casino.core.tasks import send_or_run
from casino.integrations import outbox, publishing, sending
from casino.integrations.uploads import approvals
from games.rounds import wallet_debits
from games.rounds.traffic import is_play_heavy
from games.seeds import restores

PAUSE_SECONDS = 0.25


@app.task
def deliver(endpoint_id: str) -> None:
    """Start sending a webhook or a wallet what is due for it.

    The task does not wait for the answers. An endpoint can take 15 seconds over each, and must hold up no other.
    """
    sending.start(endpoint_id)


@app.task
def apply_uploads() -> bool:
    """Import or grant to the next batch of players in an approved spreadsheet. An audit worker runs this.

    While play is heavy, the batch after it waits until the schedule sends this task again.
    """
    return approvals.apply_next_batch(clock.now()) and not is_play_heavy(clock.now())


def sweep_outbox() -> float:
    """Send `deliver` for each endpoint that has something due. Return the seconds until the next pass."""
    restores.require_intact()  # After a restore, the calls that are in doubt must be marked before any is queued.
    wallet_debits.abandon_stale(now := clock.now())
    publishing.catch_up(now)
    for endpoint_id in outbox.due_endpoints(now):
        send_or_run(deliver, endpoint_id)
    return PAUSE_SECONDS
