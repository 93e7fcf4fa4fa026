"""An audit worker's part in the workshop: running the calculator for whatever a draft has asked for."""

import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from tempfile import TemporaryFile
from typing import IO

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from casino.core import clock, logs
from games.rules import calculator, drafts, prices
from games.rules.calculator import Answer, Request
from games.rules.models import Calculation
from games.sdk.registry import installed

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=15)
RENEW_SECONDS = 0.5

_running = threading.Lock()


def start_if_asked(now: datetime) -> None:
    """In a thread, since one may take minutes, and the worker's other jobs must go on."""
    if _waiting(now).exists() and _running.acquire(blocking=False):
        threading.Thread(target=_work, daemon=True).start()


def carry_on() -> bool:
    """One calculation, to its end. False if there was none to take."""
    with transaction.atomic():
        if not (row := _waiting(now := clock.now()).select_for_update(skip_locked=True).first()):
            return False
        (unanswered := Calculation.objects.filter(key=row.key, answer=None)).update(leased_until=now + LEASE)
    if answer := _calculate(row.request, unanswered):
        kind = calculator.decode(row.request, Request).document["kind"]
        with transaction.atomic():
            prices.lock(row.key)
            unanswered.update(answer=answer, code_hash=prices.code_hash(kind) if kind in installed().packages else "")
            drafts.apply_price(row.key, clock.now())
    return True


def _waiting(now: datetime) -> QuerySet[Calculation]:
    """Whichever was asked for last goes first."""
    return Calculation.objects.filter(Q(leased_until=None) | Q(leased_until__lt=now), answer=None).order_by("-asked_at")


def _work() -> None:
    try:
        while carry_on():
            pass
    except Exception as error:
        log.warning("A draft's calculation failed, and will be tried again", extra=logs.fault(error))
    finally:
        _running.release()
        connection.close()


def _calculate(request: str, unanswered: QuerySet[Calculation]) -> str | None:
    """None if it is no longer wanted, or the worker is being stopped."""
    command = [sys.executable, "-P", "-m", calculator.__name__]
    with TemporaryFile() as output, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output) as child:
        assert child.stdin
        try:
            child.stdin.write(f"{request}\n".encode())
            child.stdin.flush()
        except BrokenPipeError:  # it has died. Closing flushes, and so fails too, but only the first time
            with suppress(BrokenPipeError):
                child.stdin.close()
        while not _has_ended(child):
            line = _last_line(output)
            progress = float(line) if line[:1].isdigit() else 0
            if not unanswered.update(leased_until=clock.now() + LEASE, progress=progress):
                return None  # which closes its input, and so ends it
        if child.returncode == 0:
            return _last_line(output)
    if -child.returncode in (signal.SIGINT, signal.SIGTERM):
        return None
    limit = f"{calculator.MOST_CPU_SECONDS // 60} minutes"
    problem = f"Its calculation was stopped ({child.returncode}). It may have run out of memory, or taken over {limit}."
    return calculator.encode(Answer(problem=problem, is_fault=True))


def _has_ended(child: "subprocess.Popen[bytes]") -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(RENEW_SECONDS)
    return child.returncode is not None


def _last_line(output: IO[bytes]) -> str:
    """Read in a way that leaves the child's place in the file alone."""
    written = os.pread(output.fileno(), os.fstat(output.fileno()).st_size, 0)
    return written.rpartition(b"\n")[0].rpartition(b"\n")[2].decode()
