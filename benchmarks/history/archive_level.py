"""PostgreSQL's size over six simulated months of steady play, with the shortest hot window."""

from argparse import Namespace
from datetime import timedelta

from django.conf import settings

from benchmarks.harness.report import say, target
from benchmarks.harness.system import System
from benchmarks.history import past_play
from benchmarks.history.old_months import month_start
from verification.archiving import archiver, months

MONTHS = 6
ROUNDS_A_MONTH = 28_000
DAYS_OF_PLAY = 28
FIRST_LEVEL_MONTH = 3  # By the end of this one, the space that the first archived month left has been used again.
LEAST_SHOWN_BYTES = 2  # a round
MOST_SHARE = 0.1  # of the growth that there was before the window was full


def measure(system: System, options: Namespace) -> None:
    a_day, sizes = (options.rounds or ROUNDS_A_MONTH) // DAYS_OF_PLAY, []
    settings.HOT_WINDOW = timedelta(days=35)
    with past_play.casino_since(system, months=MONTHS + 1) as players:
        for offset in range(-MONTHS - 1, -1):
            for day in range(DAYS_OF_PLAY):
                past_play.play(players, a_day, today := month_start(offset) + timedelta(days=day, hours=12))
                while month := months.next_to_archive(today):
                    archiver.take_step(month)
            sizes.append(past_play.bytes_by_table(system))
            say(f"At the end of month {len(sizes)}: {sum(sizes[-1].values()) / 1e6:.1f} MB")
    rounds, first_level = a_day * DAYS_OF_PLAY, sizes[FIRST_LEVEL_MONTH]
    filling = (sum(sizes[1].values()) - sum(sizes[0].values())) / rounds
    later = rounds * (MONTHS - 1 - FIRST_LEVEL_MONTH)
    growth = {table: (size - first_level[table]) / later for table, size in sizes[-1].items()}
    say(f"Bytes a round: {filling:.0f} while the window fills, and {sum(growth.values()):.0f} in the last two months:")
    for table, each in sorted(growth.items(), key=lambda item: -item[1]):
        if abs(each) >= LEAST_SHOWN_BYTES:
            say(f"  {table}: {each:.0f}")
    target(f"growth under {MOST_SHARE:.0%} of what it was", met=sum(growth.values()) < MOST_SHARE * filling)
