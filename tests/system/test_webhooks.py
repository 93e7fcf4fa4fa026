"""Webhooks from real workers."""

import pytest

from casino.core import clock
from casino.integrations.models import Delivery, Endpoint
from tests.support.brands import Operator
from tests.support.endpoint import Receiver
from tests.support.processes import command_of, eventually

pytestmark = pytest.mark.slow


def outbox_of(worker):
    return [process for process in worker.family() if "--only=outbox" in command_of(process)]


def test_a_silent_endpoint_holds_up_no_other_and_a_killed_worker_loses_nothing(casino, processes):
    worker, server = processes.worker([]), processes.web()
    assert outbox_of(worker) == []
    with Receiver() as quick, Receiver(status=None) as silent:
        slow, acme = (
            Operator.of(slug, server, webhook={"url": to.url}) for slug, to in (("slow", silent), ("acme", quick))
        )
        assert slow.player().bet(wait=10).status == 201
        eventually(lambda: silent.requests)
        player = acme.player("SC")
        assert [player.bet(wait=10).status for _ in range(5)] == [201] * 5
        eventually(lambda: len(quick.taken) == 6)
        assert Endpoint.objects.get(brand="slow").failures == 0  # its first requests have yet to time out

        outbox_of(worker)[0].kill()
        silent.status = 200
        Endpoint.objects.update(leased_until=clock.now())  # as when its lease has run out
        eventually(lambda: not Delivery.objects.exists())
        for operator, receiver in ((slow, silent), (acme, quick)):
            assert {item["id"] for item in receiver.taken} == {item["id"] for item in operator.feed()[0]}
    assert "ERROR" not in worker.output
