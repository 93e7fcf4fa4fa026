"""Answers that are files, streamed as they are made."""

from collections.abc import Iterable

from django.http import StreamingHttpResponse


def download(parts: Iterable[bytes], *, name: str, content_type: str) -> StreamingHttpResponse:
    """`name` is ours, never a user's text. Each part may be made in another thread, on another connection."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(parts, content_type=content_type, headers=headers)
