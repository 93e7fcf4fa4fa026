"""Clients play while the system is killed, paused and cut off. It exits with 1 if anything is lost, or stays broken."""

import argparse
import os
import sys
from contextlib import ExitStack
from importlib import import_module

from benchmarks.harness.game_packages import ORIGINALS, import_paths
from benchmarks.harness.report import say
from benchmarks.harness.system import new_folder
from casino.core.terminal import whole_number
from casino.runtime.embedded import shared
from chaos import disk
from chaos.faults import EVERY_FAULT, FAULTS, WALLET_FAULTS
from chaos.restores import RESTORES


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev chaos", description=__doc__)
    parser.add_argument("--seed", type=whole_number(0), default=1, help="of the faults and the bets (%(default)s)")
    parser.add_argument("--rounds", type=whole_number(1), default=500_000, help="at least (%(default)s)")
    parser.add_argument("--faults", type=whole_number(0, 10**6), default=500, help="(%(default)s)")
    parser.add_argument("--short", action="store_true", help="each kind of fault once, and 2,000 rounds or more")
    names = [*EVERY_FAULT, *RESTORES]
    parser.add_argument("--only", action="append", choices=names, metavar="FAULT", help=f"of: {', '.join(names)}")
    parser.add_argument("--wallet", action="store_true", help="play from an operator's wallet, which misbehaves too")
    planted = parser.add_argument_group("faults to plant, each of which must make the campaign fail")
    planted.add_argument("--plant-double-payment", action="store_true", help="pay one win twice")
    planted.add_argument("--plant-double-award", action="store_true", help="pay one jackpot twice")
    planted.add_argument("--plant-double-charge", action="store_true", help="charge one further stake twice")
    planted.add_argument("--plant-lost-win", action="store_true", help="have the operator's wallet lose one win")
    planted.add_argument("--plant-lost-rollback", action="store_true", help="have it keep a further stake that failed")
    planted.add_argument("--plant-unseen-restore", action="store_true", help="wipe the commit marks, so the cheat wins")
    options = parser.parse_args()
    wallet_faults = set(options.only or ()) - {*FAULTS, *RESTORES}
    if not options.wallet and (wallet_faults or options.plant_lost_win or options.plant_lost_rollback):
        parser.error("A fault of the wallet's needs --wallet.")
    with ExitStack() as stack:
        folder = stack.enter_context(new_folder())
        options.only = options.only or [*FAULTS, *RESTORES, *(WALLET_FAULTS if options.wallet else ())]
        if "full-disk" in options.only and not stack.enter_context(disk.mounted(folder.data)):
            options.only.remove("full-disk")
            say("Left out: full-disk, because only root can mount a disk to fill.")
        if options.short:
            options.rounds, options.faults = 2000, len(options.only)
        stack.enter_context(shared(folder.data, [folder.postgres, folder.valkey]))
        sys.path += (originals := import_paths(ORIGINALS, folder.data / "site"))
        os.environ["PYTHONPATH"] = os.pathsep.join(originals)
        folder.run("setup")
        folder.join()
        problems = import_module("chaos.campaign").run(folder, options)
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
