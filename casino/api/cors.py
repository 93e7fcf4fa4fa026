"""Which origins may call the API from a browser: those in the settings, and every brand's."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from urllib.parse import SplitResult

from corsheaders.middleware import CorsMiddleware
from django.http import HttpResponse

from casino.core.batches import Batches
from casino.core.refusals import Refusal
from casino.players.brands import all_origins

FRESH_SECONDS = 1  # origins are read before admission control, so this bounds what a flood can cost


class Cors(CorsMiddleware):
    def __init__(self) -> None:
        super().__init__(lambda _: HttpResponse())
        self._of_brands, self._stale_at = frozenset[str](), 0.0
        self._reads = Batches(self._read)

    async def refresh(self) -> None:
        """Read the brands' origins again if they are stale. While the database is away, keep the old ones."""
        if time.monotonic() >= self._stale_at:
            with suppress(Refusal):
                await self._reads.ask(None)

    def origin_found_in_white_lists(self, origin: str, url: SplitResult) -> bool:
        return origin in self._of_brands or super().origin_found_in_white_lists(origin, url)

    def _read(self, asked: Sequence[None], _now: datetime) -> Sequence[None]:
        if time.monotonic() >= self._stale_at:
            try:
                self._of_brands = all_origins()
            finally:
                self._stale_at = time.monotonic() + FRESH_SECONDS
        return asked
