"""Measures `casino setup` as it upgrades a million rounds that an earlier commit has stored.

The earlier commit plays some real rounds, and the rest are copies of those. Each run upgrades its own copy of that data
folder, and then checks a sample of the rounds.
"""

import re
import subprocess
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from statistics import median
from uuid import UUID

from benchmarks.harness import crowd, load
from benchmarks.harness.costs import CommandCost, cost_of_command
from benchmarks.harness.report import say, target
from benchmarks.harness.system import Folder, System, new_folder, running_commit
from benchmarks.history.copies import Copier
from casino.core import clock
from casino.runtime.embedded import shared
from games.rounds import store
from verification.replay import check_chain
from verification.rounds import Rounds

ROUNDS = 1_000_000
REAL_ROUNDS = 4000
SAMPLE = 1000  # This many of the real rounds are checked afterwards, and as many of all the rounds.
MOST_SECONDS = 300
MOST_BYTES = 300 * 10**6

_COUNT = "SELECT count(*) FROM rounds_round"
_PROGRESS = re.compile(r": [\d,]+ of [\d,]+$")


def measure(system: System, options: Namespace) -> None:
    system.stop()  # This part does not use the checkout's own system.
    with running_commit(options.beside) as old:
        real_ids = _write_history(old, options.rounds or ROUNDS)
        with old.sql() as database:
            [(rounds,)] = database.execute(_COUNT)
            heads = dict(database.execute("SELECT id, head FROM rounds_round ORDER BY random() LIMIT %s", [SAMPLE]))
        old.stop()
        say(f"{options.beside} has stored {rounds:,} rounds.")
        costs = [_upgrade_a_copy(old, rounds, real_ids[:SAMPLE], heads) for _ in range(options.runs)]
    seconds, peak_bytes = median(each.seconds for each in costs), median(each.peak_bytes for each in costs)
    say(f"Upgrading {rounds:,} rounds from {options.beside}: {seconds:.1f} s, {peak_bytes / 1e6:.0f} MB")
    target(f"an upgrade in under {MOST_SECONDS} s", met=seconds < MOST_SECONDS)
    target(f"an upgrade in under {MOST_BYTES // 10**6} MB", met=peak_bytes < MOST_BYTES)
    target("an upgrade that shows its progress", met=all(_progress_lines(each) > 1 for each in costs))


def _write_history(old: System, rounds: int) -> list[UUID]:
    """Have the earlier commit play and sign some rounds, add copies of them, and return the real rounds' ids."""
    tokens = crowd.signed_in_over_http(old)
    load.play_rounds(old.port, tokens, min(REAL_ROUNDS, rounds), bets=load.IN_EVERY_RELEASE, place=load.bet_alone)
    old.wait_until_quiet()
    old.run("checkpoint")
    with old.sql() as database:
        real_ids = [row[0] for row in database.execute("SELECT id FROM rounds_round ORDER BY random()")]
        Copier.for_a_release(database, real_ids).add(rounds - len(real_ids))
    old.vacuum()
    return real_ids


def _upgrade_a_copy(old: Folder, rounds: int, real_ids: list[UUID], heads: dict[UUID, str]) -> CommandCost:
    """Copy the data folder, upgrade the copy and check it. Return the cost of `casino setup`."""
    with new_folder() as folder:
        subprocess.run(["cp", "-a", f"{old.data}/.", folder.data], check=True)
        # The servers are started here, so that their memory is not counted as the command's.
        with shared(folder.data, (folder.postgres, folder.valkey)):
            cost = cost_of_command(folder, "setup")
            if cost.exit_code:
                raise SystemExit("\n".join(["The upgrade failed.", *(line for _, line in cost.last_lines)]))
            with folder.sql() as database:
                [(rounds_after,)] = database.execute(_COUNT)
            with ProcessPoolExecutor(1, get_context("spawn"), folder.join) as joined:
                problems = joined.submit(_problems_in_sample, real_ids, heads).result()
    if problems or rounds_after != rounds:
        raise SystemExit(f"The upgrade left {rounds_after:,} rounds of {rounds:,}, and these problems: {problems[:5]}")
    moments = [0, *(moment for moment, _ in cost.last_lines), cost.seconds]
    say(
        f"  {cost.seconds:.1f} s, {cost.peak_bytes / 1e6:.0f} MB; {_progress_lines(cost)} lines of progress, "
        f"and at most {max(later - earlier for earlier, later in pairwise(moments)):.0f} s without a line; "
        f"{len(real_ids):,} real rounds audit, and {len(heads):,} of all have the hashes that they had"
    )
    return cost


def _progress_lines(cost: CommandCost) -> int:
    return sum(bool(_PROGRESS.search(line)) for _, line in cost.last_lines)


def _problems_in_sample(real_ids: list[UUID], heads: dict[UUID, str]) -> list[str]:
    """Audit the real rounds in full, and check the others' hash chains. A copy cannot be replayed from its seeds."""
    real = Rounds(real_ids)
    problems = [finding.detail for finding in real.check(clock.now())]
    if len(real.folded) != len(real_ids):
        problems.append(f"Only {len(real.folded):,} of {len(real_ids):,} real rounds could be read.")
    for round_id, records in store.histories(list(heads)).items():
        problems += [finding.detail for finding in check_chain(records)]
        if records and records[-1].hash == heads[round_id]:
            del heads[round_id]
    return [*problems, *(f"Round {round_id} no longer ends with the hash that it had." for round_id in heads)]
