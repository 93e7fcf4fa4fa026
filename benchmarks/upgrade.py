"""How long `casino setup` takes to upgrade a million rounds that an earlier commit has stored."""

import time
from argparse import Namespace

from benchmarks import commits, load
from benchmarks.beside import PLAYERS, signed_in
from benchmarks.copies import Copier
from benchmarks.report import say
from benchmarks.system import Folder, System, running

ROUNDS = 1_000_000
_COUNT = "SELECT count(*) FROM rounds_round"


def measure(system: System, options: Namespace) -> None:
    with commits.unpacked(options.beside) as tree, running(tree=tree) as old:
        load.play(old.port, signed_in(old, PLAYERS), seconds=8, place=load.bet_alone)
        old.wait_until_quiet()
        with old.sql() as database:
            originals = [row[0] for row in database.execute("SELECT id FROM rounds_round")]
            Copier(database, originals).add(ROUNDS - len(originals))
            [(rounds,)] = database.execute(_COUNT)
        old.vacuum()
        old.up.terminate()
        old.up.wait()
        started = time.monotonic()
        Folder(old.data).run("setup")
        say(f"Upgrading {rounds:,} rounds from {options.beside}: {time.monotonic() - started:.1f} s")
