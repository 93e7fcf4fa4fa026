"""What a public beacon adds to a live spin, from a relay on this machine that has each one as soon as it is due."""

import time
from argparse import Namespace
from datetime import timedelta
from statistics import median

from django.utils import timezone

from benchmarks.relay import Relay
from benchmarks.report import say, target
from benchmarks.system import System
from games.tables.models import Phase, Spin, Table
from games.tables.operations import use_beacon

GAME, SPINS, MOST_SECONDS = "board-wheel", 30, 6


def measure(system: System, options: Namespace) -> None:
    tables, waits = Table.objects.filter(pk=GAME), dict[int, float]()
    with Relay(secret=1, prompt=True) as relay:
        use_beacon(
            slug=GAME,
            relay_urls=[relay.url],
            chain_hash=relay.chain.hash,
            staff="benchmark",
            reason="",
            now=timezone.now(),
        )
        tables.update(is_open=True, betting_seconds=1, spinning_seconds=1, settled_seconds=1)
        ends_by = time.monotonic() + 20 * SPINS
        while len(waits) < SPINS and time.monotonic() < ends_by:
            time.sleep(0.2)
            for spin in Spin.objects.filter(table=GAME, phase=Phase.SPINNING, chain__isnull=False):
                drawn_at = spin.ends_at - timedelta(seconds=1)
                waits[spin.number] = (drawn_at - (spin.betting_ends_at or drawn_at)).total_seconds()
                tables.update(betting_seconds=1 + spin.number % 3)  # or each would close at the same point of a period
    middle, longest = median(waits.values()), max(waits.values())
    say(f"From the close of betting to the draw, in {len(waits)} spins: median {middle:.1f} s, longest {longest:.1f} s")
    target(f"at most {MOST_SECONDS} s", met=longest <= MOST_SECONDS and len(waits) == SPINS)
