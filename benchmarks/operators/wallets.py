"""Play from an operator's wallet that takes 100 ms, beside play from our own ledger; and play beside a dead wallet."""

import asyncio
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from statistics import median

from benchmarks.harness import crowd, load
from benchmarks.harness.http import Connection
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import System
from benchmarks.stand_ins.wallet_process import SECONDS, serving
from casino.integrations.wallets import debts
from casino.runtime import ports

PLAYERS = 1000
CLIENTS = 128  # each spends most of its time waiting for the wallet
IDLE_RATE = 4  # bets a second, so that each has settled before the next
STRANDED = 50  # players of the brand whose wallet is dead
MOST_EXTRA_MS = 15


def measure(system: System, options: Namespace) -> None:
    port, dead_port, seconds = ports.any_free(), ports.any_free(), options.seconds
    key, dead_key = (crowd.with_wallet(*each) for each in (("acme", _url(port)), ("dead", _url(dead_port))))
    own, theirs = (crowd.signed_in(system, brand, PLAYERS) for brand in ("default", "acme"))
    stranded = crowd.signed_in(system, "dead", STRANDED)

    def quiet() -> None:
        while debts.waiting(frozenset(["acme"])).exists():
            time.sleep(0.1)
        system.wait_until_quiet()

    with serving(port, key) as wins, serving(dead_port, dead_key, "hang"):

        def from_wallet(*beside: Sequence[str]) -> float:
            quiet()
            before = wins.value
            playing = load.playing(system.port, theirs, seconds=seconds, clients=CLIENTS)
            tally = load.together(playing, *(_keep_trying(system.port, each, seconds) for each in beside))[0]
            say(
                f"  from the wallet{', beside the dead one' * len(beside)}: {tally}; {wins.value - before:,} wins taken"
            )
            return (wins.value - before) / tally.seconds

        def from_ledger(*beside: Sequence[str]) -> float:
            quiet()
            playing = load.playing(system.port, own, seconds=seconds, clients=CLIENTS)
            tally = load.together(playing, *(_keep_trying(system.port, each, seconds) for each in beside))[0]
            say(f"  from our ledger{', beside the dead one' * len(beside)}: {tally}")
            return tally.rate

        def idle(tokens: Sequence[str]) -> float:
            quiet()
            return 1000 * load.arrive(system.port, tokens, rate=IDLE_RATE, seconds=seconds, evenly=True).p50

        from_ledger(), from_wallet()  # warms up, and every player reads their seeds
        pairs = [(idle(own), idle(theirs)) for _ in range(options.runs)]
        runs = [(from_ledger(), from_wallet()) for _ in range(options.runs)]
        after = [
            (from_ledger(), from_ledger(stranded), from_wallet(), from_wallet(stranded)) for _ in range(options.runs)
        ]
    ledger, wallet = zip(*runs, strict=True)
    ratio("wins delivered a second, to rounds from our own ledger", wallet, ledger, least=0.3)
    extra = median(slow - quick - 1000 * SECONDS for quick, slow in pairs)
    listed = "; ".join(f"{quick:.1f} and {slow:.1f} ms" for quick, slow in pairs)
    say(f"An idle round's p50, from our ledger and from the wallet: {listed}")
    target(f"{extra:.1f} ms on top of both, for {MOST_EXTRA_MS} at most", met=extra <= MOST_EXTRA_MS)
    ledger, ledger_beside, wallet, wallet_beside = zip(*after, strict=True)
    ratio("our ledger's rounds beside a dead wallet", ledger_beside, ledger, least=0.9)
    ratio("another wallet's wins beside a dead wallet", wallet_beside, wallet, least=0.9)


async def _keep_trying(port: int, tokens: Sequence[str], seconds: float) -> load.Tally:
    """Each player bets again a second after each refusal, as `Retry-After` says."""
    until = time.monotonic() + seconds

    async def player(token: str) -> None:
        with closing(await Connection.to(port)) as server:
            while time.monotonic() < until - 1:
                if (reply := await load.bet_alone(server, token, load.GAMES["bingo"][0])).status != 503:
                    raise SystemExit(f"A dead wallet's bet was answered {reply.status}.")
                await asyncio.sleep(1)

    await asyncio.gather(*map(player, tokens))
    return load.Tally()


def _url(port: int) -> str:
    return f"http://{ports.LOOPBACK}:{port}/wallet"
