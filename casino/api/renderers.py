"""Writing responses as JSON. They are msgspec structs, from `casino.api.schemas`, and not serializers' data."""

from typing import Any

import msgspec
from django.http import HttpResponse
from rest_framework.renderers import JSONRenderer


class StructRenderer(JSONRenderer):
    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else msgspec.json.encode(data)


def json_response(data: object, status: int = 200) -> HttpResponse:
    """Return a JSON response from a view that is not DRF's, and so cannot return a `Response`."""
    return HttpResponse(msgspec.json.encode(data), status=status, content_type="application/json")
