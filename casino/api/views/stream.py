"""Being told of changes, in place of polling for them."""

from collections.abc import Hashable

from django.http import HttpRequest, StreamingHttpResponse

from casino.api import serializers
from casino.api.base import PublicView, identity_of
from casino.api.openapi import EVENT_STREAM, route
from casino.api.realtime.streams import EventStream, PlayerEvents, TableEvents
from casino.api.realtime.table_cache import cache_of
from casino.core import clock, rates
from casino.core.refusals import NotFound


class Stream(PublicView):
    security_scheme = "playerToken"
    is_token_optional = True
    _player: PlayerEvents | None = None

    def caller(self) -> Hashable:
        return self.request.META.get("HTTP_AUTHORIZATION") or super().caller()

    async def authenticate(self) -> None:
        if "table" in self.request.GET and "HTTP_AUTHORIZATION" not in self.request.META:
            await super().authenticate()
        else:
            self._player = PlayerEvents(token := self.bearer_token(), await identity_of(token))

    @route("stream", {200: EVENT_STREAM}, parameters=[serializers.StreamQuery], refuses=[NotFound])
    async def get(self, request: HttpRequest) -> StreamingHttpResponse:
        """Server-sent events: `round`, `balance` and `free_rounds` with a token, and `table` with `table`.

        It begins with the present balance, open rounds and spin, and ends when its session does.
        """
        table = None
        if slug := self.query(serializers.StreamQuery).get("table"):
            await (cache := await cache_of(slug)).spin(clock.now())  # which refuses a table that has had none
            table = TableEvents(cache)
        events = EventStream(rates.address_of(request), self._player, table)
        return StreamingHttpResponse(events, content_type=EVENT_STREAM, headers={"X-Accel-Buffering": "no"})
