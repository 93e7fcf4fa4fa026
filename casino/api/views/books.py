"""What anyone needs to check a round of a game of books: a mode's weights, and the files that its rules commit to."""

import re
from collections.abc import Iterator
from itertools import islice

from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from casino.api import schemas
from casino.api.base import PublicView
from casino.api.openapi import CSV, route
from casino.core.documents import quote
from casino.core.downloads import download
from casino.core.refusals import GameDisabled, NotFound
from games.books import store
from games.rules.faults import calling_engine
from games.rules.queries import published
from games.sdk.books import BookFileMissing, BookMode

ROWS_IN_A_PART = 2000


def require_mode(slug: str, number: int | None, name: str) -> BookMode:
    with calling_engine(slug):
        if not (mode := BookMode.named(published(slug, number).ruleset.book_modes, name)):
            raise NotFound(f"The game {slug} has no mode {quote(name)}.")
    return mode


class Weights(PublicView):
    @route("get_weights", {200: CSV}, refuses=[GameDisabled])
    def get(self, request: Request, slug: str, number: int, mode: str) -> StreamingHttpResponse:
        """A mode's rows of `id,weight,pay100`. The file's SHA-256 is the `weights_sha256` in the game's rules."""
        lines = require_mode(slug, number, mode).weights(store.read_file)
        return download(_in_parts(lines), name="weights.csv", content_type=CSV)


def _in_parts(lines: Iterator[bytes]) -> Iterator[bytes]:
    return iter(lambda: b"".join(islice(lines, ROWS_IN_A_PART)), b"")


class BookFile(PublicView):
    @route("get_book_file", {200: schemas.BookFile})
    def get(self, request: Request, sha256: str) -> Response:
        """A book's events, or an index of books. A game's rules name the first index of each of its modes."""
        try:
            if not re.fullmatch("[0-9a-f]{64}", sha256):
                raise BookFileMissing(sha256)
            return Response(schemas.BookFile(store.read_file(sha256).decode()))
        except BookFileMissing:
            raise NotFound("No book file has that SHA-256.") from None
