"""Archiving to S3: a round's size, the archiver's speed and memory, and reading and playing with ten million archived.

Two old months are played for real. A worker archives the first beside full play, and `casino archive run` archives the
second alone. The archive is then filled up with copies of its files, which are moved to earlier times. A copy can be
read as any file can, but would not pass the audit.
"""

import hashlib
import random
import time
from argparse import Namespace
from datetime import timedelta
from statistics import median
from typing import Any
from unittest.mock import patch
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Sum
from django.utils import timezone

from benchmarks.harness import crowd, load
from benchmarks.harness.costs import cost_of_command
from benchmarks.harness.report import ratio, say, target
from benchmarks.harness.system import SETTINGS, Folder, System, running, up_on
from benchmarks.history import past_play
from benchmarks.history.old_months import month_start
from casino.archive import layout, reader, storage
from casino.archive.models import Kind, Month, Part, Stage
from casino.core.ids import first_id
from casino.players.credentials import start_session
from casino.runtime.http import call
from casino.runtime.ports import LOOPBACK
from verification.tasks import rotate_stale_seeds

ROUNDS_A_MONTH = 100_000
ROUNDS_ARCHIVED = 10_000_000
MOST_BYTES_A_ROUND, MOST_MEMORY, MOST_MILLISECONDS = 300, 500 * 10**6, 300
BINGO = load.GAMES["bingo"]
_PREFIX = 7  # hex digits of an id. A step in the last of them is 17 minutes.


def measure(system: System, options: Namespace) -> None:
    rounds = options.rounds or ROUNDS_A_MONTH
    with past_play.casino_since(system, months=6) as players:
        for offset in (-6, -5):
            past_play.play(players, rounds, month_start(offset) + timedelta(days=20))
        while rotate_stale_seeds.run():  # A worker would otherwise change them under the clients.
            pass
        first, second = map(_held_back, (-6, -5))
        tokens = [start_session(player_id=each, now=timezone.now()).token for each in players]
        with up_on(Folder(system.data)) as started:
            play_rate = _beside_play(started, tokens, first, options.seconds)
            _alone(started, second, play_rate)
            rare_player, samples = _fill_with_copies(first, players[0], ROUNDS_ARCHIVED * rounds // ROUNDS_A_MONTH)
            _read(started, dict(zip(map(str, players), tokens, strict=True)), rare_player, samples)
            _against_an_empty_system(started, tokens[1 : crowd.PLAYERS_OVER_HTTP + 1], options)


def _held_back(offset: int) -> Month:
    """Begin a month with a lease that keeps the workers from it."""
    below, now = UUID(int=first_id(month_start(offset + 1)).int >> 80 << 80), timezone.now()
    name = f"{month_start(offset):%Y-%m}"
    return Month.objects.create(name=name, below=below, started_at=now, leased_until=now + timedelta(days=1))


def _beside_play(system: System, tokens: list[str], month: Month, seconds: int) -> float:
    """Have the audit worker archive a month beside full play. Return the rate of play alone."""

    def rate_alone() -> float:
        system.wait_until_quiet()
        return load.play(system.port, tokens, seconds=2 * seconds, bets=BINGO).rate

    load.play(system.port, tokens, seconds=8, bets=BINGO)  # warms up, and every player reads their seeds
    before, tallies, same = rate_alone(), [], Month.objects.filter(id=month.id)
    same.update(leased_until=None)
    while same.exclude(stage=Stage.DONE).exists():
        tallies.append(load.play(system.port, tokens, seconds=5, bets=BINGO))
    taken, alone = sum(each.seconds for each in tallies), (before + rate_alone()) / 2
    say(f"Beside play, a worker archived {same.get().rounds / taken:,.0f} rounds a second, for {taken:.0f} s.")
    say(f"  Bets refused meanwhile: {sum(len(each.refusals) for each in tallies)}. Play alone: {alone:,.0f} a second.")
    ratio(
        "rounds a second beside archiving", [sum(len(each.latencies) for each in tallies) / taken], [alone], least=0.8
    )
    return alone


def _alone(system: System, month: Month, play_rate: float) -> None:
    system.wait_until_quiet()
    cost = cost_of_command(system, "archive", "run")
    if cost.exit_code:
        raise SystemExit(f"Archiving failed: {cost.last_lines[-5:]}")
    month.refresh_from_db()
    rate, size = month.rounds / cost.seconds, month.bytes / month.rounds
    say(f"Alone: {rate:,.0f} rounds a second, {cost.cpu_seconds:.0f} s of CPU, {cost.peak_bytes / 1e6:.0f} MB")
    ratio("archiving against full play", [rate], [play_rate], least=5)
    target(f"archiving in under {MOST_MEMORY // 10**6} MB", met=cost.peak_bytes < MOST_MEMORY)
    kinds = month.parts.values_list("kind").annotate(Sum("bytes")).order_by("kind")
    say(f"Bytes a round: {size:.0f} ({', '.join(f'{kind} {total / month.rounds:.0f}' for kind, total in kinds)})")
    target(f"{MOST_BYTES_A_ROUND} bytes a round or less", met=size <= MOST_BYTES_A_ROUND)


def _fill_with_copies(month: Month, rare_player: UUID, rounds: int) -> tuple[str, list[tuple[str, str]]]:
    """Copy a file until the archive has so many rounds. One player has a single round in each copy.

    Return that player's id, and the id and the player of one round from each copy.
    """
    original = month.parts.filter(kind=Kind.ROUNDS).earliest("lowest")
    table, samples = reader.whole_table(original), []
    others = table.filter(pc.field("player_id") != str(rare_player))
    table = pa.concat_tables([others, table.filter(pc.field("player_id") == str(rare_player)).slice(0, 1)])
    have = Month.objects.aggregate(total=Sum("rounds"))["total"]
    for number in range(1, (rounds - have) // len(table) + 2):
        prefix = f"{int(original.lowest.hex[:_PREFIX], 16) - number:0{_PREFIX}x}"
        ids = pc.utf8_replace_slice(table["id"], 0, _PREFIX, prefix)
        _store(month, copy := table.set_column(0, "id", ids))
        [row] = copy.select(["id", "player_id"]).slice(random.randrange(len(copy)), 1).to_pylist()
        samples.append((row["id"], row["player_id"]))
    files = Part.objects.filter(kind=Kind.ROUNDS)
    say(f"The archive has {files.aggregate(total=Sum('rows'))['total']:,} rounds, in {files.count():,} files.")
    return str(rare_player), samples


def _store(month: Month, table: Any) -> None:
    lowest, highest = pc.min(table["id"]).as_py(), pc.max(table["id"]).as_py()
    storage.write(name := f"rounds/copies/{lowest}.parquet", content := layout.encode(Kind.ROUNDS, table, lowest))
    facts = {"rows": len(table), "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
    mentions = layout.mentions_in(Kind.ROUNDS, table)
    month.parts.create(kind=Kind.ROUNDS, name=name, lowest=lowest, highest=highest, mentions=mentions, **facts)


def _read(system: System, tokens: dict[str, str], rare_player: str, samples: list[tuple[str, str]]) -> None:
    """Time requests over HTTP. Each is for other files than the last, so little of it comes from a cache."""

    def milliseconds(path: str, player: str, rows: int | None) -> float:
        url, started = f"http://{LOOPBACK}:{system.port}/api/v1/{path}", time.perf_counter()
        reply = call("GET", url, headers={"Authorization": f"Bearer {tokens[player]}"})
        if reply.status != 200 or (rows and len(reply.body["results"]) != rows):
            raise SystemExit(f"{path} was answered {reply.status}: {str(reply.body)[:200]}")
        return 1000 * (time.perf_counter() - started)

    system.vacuum()
    first = milliseconds(f"rounds/{samples[0][0]}", samples[0][1], None)
    say(f"The first read of the archive in a process, which loads pyarrow: {first:.0f} ms")
    deep = samples[1:-20] or samples[:1]
    asked: dict[str, list[tuple[str, str, int | None]]] = {
        "one round": [(f"rounds/{key}", player, None) for key, player in random.choices(samples, k=30)],
        "a page of 20 rounds": [
            (f"rounds?limit=20&cursor={key}", player, 20) for key, player in random.choices(deep, k=30)
        ],
        "a page of 20 rounds that are in 20 files": [
            (f"rounds?limit=20&cursor={key}", rare_player, 20) for key, _ in random.choices(deep, k=30)
        ],
    }
    for name, requests in asked.items():
        times = [milliseconds(*each) for each in requests]
        say(f"{name.capitalize()}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")
        target(f"{name} in {MOST_MILLISECONDS} ms", met=median(times) <= MOST_MILLISECONDS)


def _against_an_empty_system(archived: System, tokens: list[str], options: Namespace) -> None:
    with patch.dict(SETTINGS, CASINO_ARCHIVE_URL=""), running() as empty:
        sides = [(archived, tokens), (empty, crowd.signed_in_over_http(empty))]
        rates: list[list[float]] = [[], []]
        for run in range(-1, options.runs):  # The first only warms up.
            for side in (0, 1) if run % 2 else (1, 0):
                system, own_tokens = sides[side]
                rate = load.play(system.port, own_tokens, seconds=options.seconds, bets=BINGO).rate
                system.wait_until_quiet()
                rates[side].append(rate)
    ratio("rounds a second with that archive, against an empty system", rates[0][1:], rates[1][1:], least=0.95)
