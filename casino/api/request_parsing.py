"""Reading a request's bearer token, idempotency key and JSON body."""

import re
from contextlib import suppress
from typing import IO, Any

from django.http import HttpRequest
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser

from casino.core import documents
from casino.core.refusals import IdempotencyKeyRequired, Invalid, TooLarge, Unauthenticated

MAX_BODY_BYTES = 64 * 1024
MAX_KEY_LENGTH = 255

_BEARER = re.compile(r"(?i:bearer) +([!-~]+) *")


class AlwaysJson(BaseContentNegotiation):
    """Reads and writes JSON whatever Content-Type and Accept say. That is safe because the API trusts no cookie."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class StrictJsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        return parse_body(stream.read(), parser_context["request"])


def parse_body(body: bytes, request: HttpRequest) -> dict[str, Any]:
    """Return the JSON object in a request's body, or refuse it if it is ambiguous or PostgreSQL could not store it."""
    if len(body) > MAX_BODY_BYTES:
        raise TooLarge("A request's body may have at most 64 KiB.")
    try:
        document = documents.parse(body) if body.strip() else {}
    except documents.Unreadable as error:
        if request.META.get("HTTP_CONTENT_ENCODING", "").lower() not in ("", "identity"):
            raise Invalid({"Content-Encoding": ["A compressed body is not read. Send plain JSON."]}) from None
        raise Invalid({"body": [str(error)]}) from None
    if not isinstance(document, dict):
        raise Invalid({"body": ["Must be a JSON object."]})
    is_plain = body.isascii() and b"\\u" not in body and b"\0" not in body
    if not is_plain and (unfit := [name for name, value in document.items() if not _is_all_text([name, value])]):
        names = (name if documents.is_text(name) else "body" for name in unfit)
        raise Invalid({name: ["Must be valid Unicode without NUL."] for name in names})
    return document


def _is_all_text(value: object) -> bool:
    if isinstance(value, dict):
        return _is_all_text([*value, *value.values()])
    if isinstance(value, list):
        return all(map(_is_all_text, value))
    return not isinstance(value, str) or documents.is_text(value)


def bearer_token(request: HttpRequest) -> str:
    if not (match := _BEARER.fullmatch(request.META.get("HTTP_AUTHORIZATION", ""))):
        raise Unauthenticated("Send the header Authorization: Bearer <token>.")
    return match[1]


def idempotency_key(request: HttpRequest) -> str:
    if (key := optional_idempotency_key(request)) is None:
        raise IdempotencyKeyRequired("Send an Idempotency-Key header: any text that you use only once.")
    return key


def optional_idempotency_key(request: HttpRequest) -> str | None:
    key: str = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip(" \t")
    with suppress(UnicodeError):  # Django decodes headers as Latin-1, but the same key in `?key=` is decoded as UTF-8
        key = key.encode("latin-1").decode()
    if len(key) > MAX_KEY_LENGTH or not documents.is_text(key):
        raise Invalid({"Idempotency-Key": [f"Must be text of 1 to {MAX_KEY_LENGTH} characters."]})
    return key or None
