"""Play with a webhook on, and with one that is down, beside play with none; and how fast the feed is read."""

import time
from argparse import Namespace

from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.report import ratio, say
from benchmarks.harness.system import System
from benchmarks.stand_ins.receiver import receiving
from casino.core import commit_log
from casino.integrations import brand_documents, brand_files, endpoints
from casino.integrations.models import Delivery
from casino.players.models import DEFAULT_BRAND, Brand
from casino.runtime import ports
from casino.runtime.http import call

CATCH_UP_SECONDS = 120


def measure(system: System, options: Namespace) -> None:
    tokens, key = crowd.signed_in(system), system.run("operator-key", "benchmark").strip()
    load.play(system.port, tokens, seconds=8)  # warms up, and every player reads their seeds

    def play(name: str) -> load.Tally:
        system.wait_until_quiet()
        say(f"  {name}: {(tally := load.play(system.port, tokens, seconds=options.seconds))}")
        return tally

    def run() -> tuple[float, float, float, float]:
        _point_webhook(None)
        without = play("no webhook").rate
        _point_webhook(f"http://{ports.LOOPBACK}:{(port := ports.any_free())}/hooks")
        down = play("its endpoint down")
        with receiving(port, endpoints.secret_of(DEFAULT_BRAND) or "") as rounds:
            _await_delivery()
            if (before := rounds.value) < len(down.latencies):
                raise SystemExit(f"Only {before:,} of the rounds played meanwhile were delivered afterwards.")
            seconds = play("its endpoint up").seconds
            delivered = (rounds.value - before) / seconds
            say(f"    of which delivered by the end: {delivered:,.0f} rounds/s")
            _await_delivery()
        return without, down.rate, delivered, _feed_rate(system, key)

    without, down, delivered, read = zip(*(run() for _ in range(options.runs)), strict=True)
    ratio("rounds delivered a second, to those played with no webhook", delivered, without, least=0.6)
    ratio("rounds a second with the endpoint down", down, without)
    ratio("items read from the feed a second, to rounds played", read, without, least=5)


def _point_webhook(url: str | None) -> None:
    document = brand_documents.document_of(Brand.objects.get(slug=DEFAULT_BRAND)) | {"webhook": url and {"url": url}}
    brand_files.apply(document=document, staff="benchmark", now=timezone.now())


def _await_delivery() -> None:
    deadline = time.monotonic() + CATCH_UP_SECONDS
    while commit_log.unpublished().exists() or Delivery.objects.exists():
        if time.monotonic() > deadline:
            raise SystemExit("The outbox never emptied.")
        time.sleep(0.2)


def _feed_rate(system: System, key: str) -> float:
    """One reader, from the beginning, in pages of the default size."""
    url, headers = f"http://{ports.LOOPBACK}:{system.port}/api/v1/operator/feed", {"Authorization": f"Bearer {key}"}
    started, cursor, items = time.monotonic(), "0", 0
    while (page := call("GET", f"{url}?after={cursor}", headers=headers).body)["results"]:
        cursor, items = page["cursor"], items + len(page["results"])
    say(f"  the feed: {items:,} items, {(rate := items / (time.monotonic() - started)):,.0f} a second")
    return rate
