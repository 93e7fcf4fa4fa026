"""A worker's part, done in this process: its tasks, its sweeps, and the messages that wait for it."""

from casino.core import broker, clock, heartbeat, redis, tasks
from games.rounds.sweep import PlaySweep
from games.rules import calculations, stored_simulations


def forget_outages_and_rests():
    """Keep one test's failures from making this process skip a message, a job or a heartbeat in the next test."""
    redis._outage.until = 0
    heartbeat._next_beat_at.clear()
    tasks._rests_until.clear()


def waiting(queue):
    """Return the task's name and the arguments of each message in a queue, oldest first."""
    return [broker._decode(message)[:2] for message in reversed(redis.client().lrange(queue, 0, -1))]


def sweep_play():
    """Make the passes that a new worker's sweep makes before it first pauses."""
    sweep = PlaySweep()
    while not sweep():
        pass


def calculate_next():
    """Run the calculation that a worker would be sent next. Return whether there was one."""
    if key := calculations.next_waiting(clock.now()):
        calculations.calculate(key)
    return bool(key)


def simulate_next():
    """Simulate the slice that a worker would be sent next. Return whether there was one."""
    return bool(rules_hash := stored_simulations.next_unfinished()) and stored_simulations.simulate_slice(rules_hash)
