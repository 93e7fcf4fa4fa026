"""Running the calculator on an audit worker, for each price or tuning that a draft has asked for."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from tempfile import TemporaryFile
from typing import IO

from django.db import transaction
from django.db.models import QuerySet

from casino.core import clock, leases
from casino.core.tasks import run_unit_of_work
from games.rules import calculator, drafts, prices
from games.rules.calculator import Answer, Request
from games.rules.models import Calculation
from games.sdk import price_storage
from games.sdk.registry import installed

LEASE = timedelta(seconds=15)
RENEW_SECONDS = 0.5

_running = threading.Lock()


def next_waiting(now: datetime) -> str | None:
    """Return the key of the calculation that was asked for last, among those that no worker has."""
    waiting = leases.available(Calculation.objects.filter(answer=None), now)
    return waiting.order_by("-asked_at").values_list("key", flat=True).first()


def start(key: str) -> None:
    """Run a calculation in a thread, unless this process is already running one.

    A calculation can take minutes, and the worker's other tasks must go on meanwhile.
    """

    def run_and_release() -> None:
        run_unit_of_work("A draft's calculation", lambda: calculate(key), may_take_minutes=True)
        _running.release()

    if _running.acquire(blocking=False):
        threading.Thread(target=run_and_release, name="calculation", daemon=True).start()


def calculate(key: str) -> None:
    """Lease a calculation and run it to its end. Do nothing if it has been answered, or if another worker has it."""
    unanswered, now = Calculation.objects.filter(key=key, answer=None), clock.now()
    if (row := leases.take(unanswered, now + LEASE, now)) and (answer := _run_calculator(row.request, unanswered)):
        kind = price_storage.decode(row.request, Request).document["kind"]
        with transaction.atomic():
            prices.lock(key)
            unanswered.update(answer=answer, code_hash=prices.code_hash(kind) if kind in installed().packages else "")
            drafts.apply_price(key, clock.now())
            drafts.take_if_wanted(key, clock.now())


def _run_calculator(request: str, unanswered: QuerySet[Calculation]) -> str | None:
    """Return the child's answer. Return None if the answer is no longer wanted, or the worker is being stopped."""
    command = [sys.executable, "-P", "-m", calculator.__name__]
    with TemporaryFile() as output, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output) as child:
        assert child.stdin
        try:
            child.stdin.write(f"{request}\n".encode())
            child.stdin.flush()
        except BrokenPipeError:  # The child has died. Closing flushes, and so fails too, but only once.
            with suppress(BrokenPipeError):
                child.stdin.close()
        while not _has_ended(child):
            line = _last_line(output)
            progress = float(line) if line[:1].isdigit() else 0
            if not leases.extend(unanswered, clock.now() + LEASE):
                return None  # Leaving the block closes the child's input, which ends it.
            unanswered.update(progress=progress)
        if child.returncode == 0:
            return _last_line(output)
    if -child.returncode in (signal.SIGINT, signal.SIGTERM):
        return None
    limit = f"{calculator.MOST_CPU_SECONDS // 60} minutes"
    problem = f"Its calculation was stopped ({child.returncode}). It may have run out of memory, or taken over {limit}."
    return price_storage.encode(Answer(problem=problem, is_fault=True))


def _has_ended(child: "subprocess.Popen[bytes]") -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(RENEW_SECONDS)
    return child.returncode is not None


def _last_line(output: IO[bytes]) -> str:
    """Return the last whole line that the child has written, without moving its place in the file."""
    written = os.pread(output.fileno(), os.fstat(output.fileno()).st_size, 0)
    return written.rpartition(b"\n")[0].rpartition(b"\n")[2].decode()
