"""Answers that are files, streamed as they are made."""

import logging
from collections.abc import Iterable

from django.http import StreamingHttpResponse

log = logging.getLogger(__name__)


def download(parts: Iterable[bytes], *, name: str, content_type: str) -> StreamingHttpResponse:
    """`name` is ours, never a user's text. Each part may be made in another thread, on another connection."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(parts, content_type=content_type, headers=headers)


def log_cut_short(error: BaseException) -> None:
    log.error("A streamed answer was cut short", exc_info=error)
