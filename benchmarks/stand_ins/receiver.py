"""An operator's endpoint, in a process of its own: it checks each webhook's signature, and counts the rounds."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from multiprocessing.sharedctypes import Synchronized

import uvloop
from aiohttp import web
from standardwebhooks import Webhook

from casino.runtime.ports import LOOPBACK


@contextmanager
def receiving(port: int, secret: str) -> Iterator["Synchronized[int]"]:
    """Yields how many different rounds it has been told of."""
    context = get_context("spawn")
    rounds: Synchronized[int] = context.Value("q", 0)
    process = context.Process(target=_serve, args=(port, secret, rounds), daemon=True)
    process.start()
    try:
        yield rounds
    finally:
        process.kill()
        process.join()


def _serve(port: int, secret: str, rounds: "Synchronized[int]") -> None:
    webhook, seen = Webhook(secret), set[str]()

    async def receive(request: web.BaseRequest) -> web.Response:
        if (item := webhook.verify(await request.read(), dict(request.headers)))["type"] == "round.settled":
            seen.add(item["id"])
            rounds.value = len(seen)
        return web.Response(status=204)

    async def run() -> None:
        await (await asyncio.get_running_loop().create_server(web.Server(receive), LOOPBACK, port)).serve_forever()

    uvloop.run(run())
