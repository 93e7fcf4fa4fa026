"""The optional Idempotency-Key header, for the routes that `casino.players.retry_keys` makes safe to repeat."""

from drf_spectacular.utils import OpenApiParameter

from casino.api.base import PublicView
from casino.api.openapi import IDEMPOTENCY_KEY

RETRY_KEY = OpenApiParameter(
    IDEMPOTENCY_KEY.name,
    IDEMPOTENCY_KEY.type,
    OpenApiParameter.HEADER,
    description="Optional. A repeat with the same key acts once, and is answered as a success instead of a refusal.",
)


def retry_key(view: PublicView) -> str | None:
    """Return the idempotency key of the view's request, or None if the request has none."""
    return view.idempotency_key() if view.request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip() else None
