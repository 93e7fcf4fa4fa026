"""A subscription that has started misses no message, whether or not the process was still on its channel."""

import asyncio
from contextlib import closing
from uuid import uuid4

from casino.core import redis, subscriptions
from casino.core.subscriptions import Subscription
from tests.support.asgi import run_on_event_loop
from tests.support.processes import eventually


async def hear_a_message(channel):
    """Return whether starting a subscription needed a PING, and whether a message published just afterwards came."""
    pings, ping = [], subscriptions._subscriber.ping
    with closing(Subscription(channel)) as subscription:
        subscriptions._subscriber.ping = lambda *waiting: pings.append(waiting) or ping(*waiting)
        try:
            await subscription.start()
        finally:
            del subscriptions._subscriber.ping
        subscription.take()
        redis.client().publish(channel, b"hello")
        return bool(pings), (channel, b"hello") in await subscription.receive(10, poll=10)


async def connect():
    Subscription(str(uuid4())).close()


def test_only_a_channel_that_the_process_is_not_on_waits_for_redis(casino, monkeypatch):
    monkeypatch.setattr(redis, "TIMEOUT_SECONDS", 30), monkeypatch.setattr(subscriptions, "PONG_TIMEOUT_SECONDS", 30)
    run_on_event_loop(connect())
    eventually(lambda: subscriptions._subscriber.is_connected)
    channel = str(uuid4())

    async def twice():
        with closing(Subscription(channel)):  # so that the channel cannot be dropped between the two
            return await hear_a_message(channel), await hear_a_message(channel)

    assert run_on_event_loop(twice()) == ((True, True), (False, True))
    eventually(lambda: channel.encode() not in redis.client().pubsub_channels())
    assert run_on_event_loop(hear_a_message(channel)) == (True, True)


def test_a_crowd_is_woken_a_few_at_a_time_after_the_others_and_once_for_two_messages(casino, monkeypatch):
    monkeypatch.setattr(subscriptions, "WOKEN_AT_ONCE", 2)

    async def woken_in_each_turn():
        channel, turns = str(uuid4()), []
        everyone = [Subscription(channel), *(Subscription(channel, take_turns=True) for _ in range(5))]
        subscriptions._subscriber._deliver(channel, b"")
        turns.append([bool(each.take()) for each in everyone])
        subscriptions._subscriber._deliver(channel, b"")
        for _ in range(3):
            await asyncio.sleep(0)
            turns.append([len(each.take()) for each in everyone[1:]])
        for each in everyone:
            each.close()
        return turns

    first, *later = run_on_event_loop(woken_in_each_turn())
    assert (first[0], sum(first[1:]), [sum(turn) for turn in later]) == (True, 2, [2, 2, 1])
