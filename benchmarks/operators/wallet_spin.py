"""How long 20,000 winners on one live spin take to be credited by an operator's wallet that takes 100 ms."""

import time
from argparse import Namespace

from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.report import say
from benchmarks.harness.system import System
from benchmarks.live.live_spin import PLAYERS, SPOTS, open_table
from benchmarks.stand_ins.wallet_process import serving
from casino.players.credentials import start_session
from casino.runtime import ports
from games.rounds.live_bets import bets_on
from games.tables.models import Spin

TIMEOUT_SECONDS = 600


def measure(system: System, options: Namespace) -> None:
    key = crowd.with_wallet("acme", f"http://{ports.LOOPBACK}:{(port := ports.any_free())}/wallet")
    say(f"Enrolling {PLAYERS:,} players for the live table")
    tokens = [start_session(player_id=each, now=timezone.now()).token for each in crowd.gather(PLAYERS, "acme")]
    spin, bet = open_table("bench", SPOTS["a number"])
    with serving(port, key) as wins:
        load.once_each(system.port, tokens, {"game": "bench", "table_spin": spin.number, **bet})
        system.wait_until_quiet()
        started, now = time.monotonic(), timezone.now()
        Spin.objects.filter(pk=spin.pk).update(ends_at=now, due_at=now)
        while wins.value < PLAYERS and time.monotonic() < started + TIMEOUT_SECONDS:
            time.sleep(0.05)
        seconds, winners = time.monotonic() - started, bets_on(spin.pk).filter(payout__gt=0).count()
        if (wins.value, winners) != (PLAYERS, PLAYERS):
            raise SystemExit(f"Of {winners:,} winners, {wins.value:,} were credited.")
        say(f"{PLAYERS:,} winners were credited {seconds:.1f} s after betting closed")
