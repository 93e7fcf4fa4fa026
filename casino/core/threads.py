"""Running blocking work, such as Django's, from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import ParamSpec, TypeVar

from django.conf import settings

from casino.core.database import release_connection
from casino.core.failures import refusal_for

P = ParamSpec("P")
T = TypeVar("T")

# Admission control lets in no more requests than WEB_THREADS. The rest are for batches, probes and costly work.
_pool = ThreadPoolExecutor(settings.WEB_THREADS + 12)


def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """A transient error of the database comes back as its refusal."""
    call = partial(copy_context().run, work, *args, **kwargs)
    return asyncio.get_running_loop().run_in_executor(_pool, _run, call)


def _run(call: Callable[[], T]) -> T:
    try:
        return call()
    except Exception as error:
        if refusal := refusal_for(error):
            raise refusal from None
        raise
    finally:
        release_connection()
