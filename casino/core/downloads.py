"""Answers that are files, streamed as they are made."""

from collections.abc import Iterable, Iterator

from django.http import StreamingHttpResponse

from casino.core.database import release_connection


def download(parts: Iterable[bytes], *, name: str, content_type: str) -> StreamingHttpResponse:
    """`name` is ours, never a user's text."""

    def without_holding_a_connection() -> Iterator[bytes]:
        for part in parts:
            release_connection()
            yield part

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(without_holding_a_connection(), content_type=content_type, headers=headers)
