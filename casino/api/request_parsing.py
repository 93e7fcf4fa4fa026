"""Reading a request: its token, key, query and body."""

import re
from functools import cache
from typing import Any

from django.http import HttpRequest, QueryDict
from rest_framework.serializers import Serializer, ValidationError

from casino.core import documents
from casino.core.refusals import IdempotencyKeyRequired, Invalid, TooLarge, Unauthenticated

MAX_BODY_BYTES = 64 * 1024
MAX_KEY_LENGTH = 255


def plain_media_type(content_type: str) -> str:
    """All text here is UTF-8. Django would obey any `charset`, and crash on an odd one as it made the request."""
    media_type, *parameters = content_type.split(";")
    return ";".join([media_type, *(each for each in parameters if each.lstrip().startswith("boundary="))])


def bearer_token(request: HttpRequest) -> str:
    match = re.fullmatch(r"(?i:bearer) +([!-~]+) *", request.META.get("HTTP_AUTHORIZATION", ""))
    if not match:
        raise Unauthenticated("Send the header Authorization: Bearer <token>.")
    return match[1]


def idempotency_key(request: HttpRequest) -> str:
    key: str = request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip(" \t")
    if not key:
        raise IdempotencyKeyRequired("Send an Idempotency-Key header: any text that you use only once.")
    key = _header_text(key)
    if len(key) > MAX_KEY_LENGTH or not documents.is_text(key):
        raise Invalid({"Idempotency-Key": [f"Must be text of 1 to {MAX_KEY_LENGTH} characters."]})
    return key


def read_body(form: type[Serializer[Any]], raw: bytes, content_encoding: str) -> dict[str, Any]:
    """The body is JSON whatever its Content-Type says. No cookie is ever trusted, so that is safe."""
    if len(raw) > MAX_BODY_BYTES:
        raise TooLarge("A request's body may have at most 64 KiB.")
    try:
        document = documents.parse(raw) if raw.strip() else {}
    except documents.Unreadable as error:
        if content_encoding.lower() not in ("", "identity"):
            raise Invalid({"Content-Encoding": ["A compressed body is not read. Send plain JSON."]}) from None
        raise Invalid({"body": [str(error)]}) from None
    if not isinstance(document, dict):
        raise Invalid({"body": ["Must be a JSON object."]})
    is_plain = raw.isascii() and b"\\u" not in raw and b"\0" not in raw
    if not is_plain and (unfit := [name for name, value in document.items() if not _all_text([name, value])]):
        names = (name if documents.is_text(name) else "body" for name in unfit)
        raise Invalid({name: ["Must be valid Unicode without NUL."] for name in names})
    return validated(form, document)


def read_query(form: type[Serializer[Any]], query: QueryDict) -> dict[str, Any]:
    """Validate a query. A repeated parameter is refused, because all but one of its values would be dropped."""
    values = validated(form, query.dict())
    if repeated := [name for name, given in query.lists() if len(given) > 1]:
        raise Invalid({name: ["Must be given only once."] for name in repeated})
    return values


def validated(form: type[Serializer[Any]], data: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(_instance_of(form).to_internal_value(data))
    except ValidationError as refused:
        errors: Any = refused.detail
        raise Invalid({name: _messages(found) for name, found in errors.items()}) from None


@cache
def _instance_of(form: type[Serializer[Any]]) -> Serializer[Any]:
    """DRF copies every field for every serializer. Ours hold nothing of a request, so one serves them all."""
    return form()


def _all_text(value: object) -> bool:
    if isinstance(value, dict):
        return _all_text([*value, *value.values()])
    if isinstance(value, list):
        return all(map(_all_text, value))
    return not isinstance(value, str) or documents.is_text(value)


def _header_text(value: str) -> str:
    """Django reads headers as Latin-1. Read as UTF-8, a key is the same text in `?key=`."""
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value


def _messages(found: Any) -> list[str]:
    """Those of a nested object say which of its fields."""
    if isinstance(found, dict):
        return [f"At {name}: {message}" for name, inner in found.items() for message in _messages(inner)]
    return list(map(str, found))
