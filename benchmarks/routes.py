"""Times some ordinary API routes on an idle system, beside another commit."""

import time
from argparse import Namespace
from contextlib import closing
from statistics import median

import uvloop

from benchmarks import crowd, load
from benchmarks.http import Connection
from benchmarks.report import say, target
from benchmarks.system import System, running_commit

ROUTES = ("me", "wallet", "seeds", "rounds")
REQUESTS = 200  # Each system gets this many requests for each route in each run.
ROUNDS_PLAYED = 20  # The player has this many rounds to list.
MOST_EXTRA_MS = 1.5


def measure(system: System, options: Namespace) -> None:
    with running_commit(options.beside) as other:
        tokens = {each.port: _player_with_rounds(each) for each in (other, system)}
        for route in ROUTES:
            _warm_up, *runs = (uvloop.run(_median_milliseconds(route, tokens)) for _ in range(1 + options.runs))
            theirs, ours = (median(run[each.port] for run in runs) for each in (other, system))
            extras = [run[system.port] - run[other.port] for run in runs]
            say(
                f"GET {route}: {ours:.2f} ms, and {theirs:.2f} ms on {options.beside}; {median(extras):+.2f} ms "
                f"(runs: {', '.join(f'{each:+.2f}' for each in extras)})"
            )
            target(f"GET {route} at most {MOST_EXTRA_MS} ms slower", met=median(extras) <= MOST_EXTRA_MS)


def _player_with_rounds(system: System) -> str:
    """Return the token of a new player who has played a few rounds."""
    [token] = tokens = crowd.signed_in_over_http(system, players=1)
    load.play_rounds(system.port, tokens, ROUNDS_PLAYED, clients=1, bets=load.GAMES["bingo"], place=load.bet_alone)
    system.wait_until_quiet()
    return token


async def _median_milliseconds(route: str, tokens: dict[int, str]) -> dict[int, float]:
    """Return the route's median time on each port. The systems take turns, one request at a time."""
    times: dict[int, list[float]] = {port: [] for port in tokens}
    first, second = [await Connection.to(port) for port in tokens]
    with closing(first), closing(second):
        for server in [first, second] * REQUESTS:
            started = time.perf_counter()
            reply = await server.send("GET", route, tokens[server.port])
            times[server.port].append(1000 * (time.perf_counter() - started))
            if reply.status != 200:
                raise SystemExit(f"GET {route} was answered {reply.status}.")
    return {port: median(each) for port, each in times.items()}
