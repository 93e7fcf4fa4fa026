"""The OpenAPI document: drf-spectacular, extended to describe our response structs, refusals and tokens."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar, cast

import msgspec
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.serializers import Serializer

from casino.api import game_schemas, problems
from casino.api.request_parsing import MAX_KEY_LENGTH
from casino.api.serializers import NoBody, NoQuery, StrictSerializer
from casino.archive.errors import ArchiveUnavailable
from casino.core import refusals
from casino.core.refusals import Refusal
from games.sdk.registry import installed

F = TypeVar("F", bound=Callable[..., Any])

EVENT_STREAM, CSV = "text/event-stream", "text/csv"

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH},
    OpenApiParameter.HEADER,
    required=True,
    description="The same key and request again acts once, and answers with the same resource.",
)
OPTIONAL_IDEMPOTENCY_KEY = OpenApiParameter(
    IDEMPOTENCY_KEY.name,
    IDEMPOTENCY_KEY.type,
    OpenApiParameter.HEADER,
    description="Optional. A repeat with the same key acts once, and is answered as a success instead of a refusal.",
)
PREFER = OpenApiParameter(
    "Prefer",
    {"type": "string", "pattern": "^wait=([0-9]|10)$"},
    OpenApiParameter.HEADER,
    description="`wait=N`: the seconds, 0 to 10, to wait for a worker. A POST waits 2 unless told; a GET none.",
)

_TOKENS = {
    "playerToken": "From registering, signing in, or the operator's sessions route.",
    "operatorKey": "From `casino operator-key NAME`.",
}
_PROBLEM = {
    "type": "object",
    "required": ["type", "title", "status", "code", "detail"],
    "properties": {
        **{name: {"type": "string"} for name in ("type", "title", "code", "detail")},
        "status": {"type": "integer"},
        "errors": {
            "description": "With `invalid`: the messages for each field.",
            "type": "object",
            "additionalProperties": {"type": "array", "items": {"type": "string"}},
        },
        "round": {"description": "With `round_open`: the open round.", "type": "string"},
        "balance": {
            "description": "With `insufficient_funds` from an operator's wallet: the balance, if that gave it.",
            "type": "integer",
        },
        "limit": {"description": "With `limit_reached`: the limit, as `GET limits` shows it.", "type": "object"},
        "resets_at": {
            "description": "With `limit_reached`: when this bet will fit. Absent if waiting cannot help.",
            "type": "string",
            "format": "date-time",
        },
        "room": {
            "description": "With `limit_reached`: the largest stake that the limits allow now.",
            "type": "integer",
        },
    },
}


@dataclass(frozen=True)
class Contract:
    """What a handler takes and returns."""

    query: type[Serializer[Any]]
    body: type[Serializer[Any]]
    answers: Mapping[int, Any]
    refusals: Sequence[type[Refusal]]


NO_CONTRACT = Contract(Serializer, Serializer, {}, [])  # for a handler that has no `@route`, and validates for itself


def route(
    name: str,
    answers: Mapping[int, Any],
    *,
    query: type[StrictSerializer] | None = None,
    body: type[StrictSerializer] | None = None,
    parameters: Sequence[OpenApiParameter] = (),
    refuses: Sequence[type[Refusal]] = (),
) -> Callable[[F], F]:
    """Declare what a handler takes and returns, both for validation and for the OpenAPI document.

    The handler reads `self.validated_query` and `self.validated_body`. A query or a body that is not declared here is
    refused. `refuses` need not list the refusals that follow from the handler's token, body and headers.
    """
    implied: list[type[Refusal]] = [refusals.Invalid, refusals.RateLimited, refusals.Busy, refusals.Unavailable]
    implied += [refusals.TooLarge, refusals.RequestTimeout] if body else [ArchiveUnavailable]
    if IDEMPOTENCY_KEY in parameters:
        implied += [refusals.IdempotencyKeyRequired, refusals.IdempotencyKeyReused]
    contract: Any = Contract(query or NoQuery, body or NoBody, answers, [*implied, *refuses])
    inputs: Any = [query, *parameters] if query else parameters
    summary = name.replace("_", " ").capitalize()

    def declare(handler: Any) -> Any:
        handler.contract = contract
        return extend_schema(name, inputs, request=body, responses=contract, summary=summary)(handler)

    return declare


class Schema(AutoSchema):
    view: Any

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> dict[str, Any]:
        """Describe a `StrictSerializer` as closed to other fields."""
        schema = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        return {**schema, "additionalProperties": False} if isinstance(serializer, StrictSerializer) else dict(schema)

    def get_description(self) -> str:  # type: ignore[override]
        scope = getattr(self.view, "scopes", {}).get(self.method)
        return str(super().get_description()) + (f"\n\nThe key needs the scope `{scope}`." if scope else "")

    def get_auth(self) -> list[dict[str, Any]]:
        security = [each for found in self.view.authentication_classes for each in getattr(found, "security", [])]
        for scheme in chain(*security):
            definition = {"type": "http", "scheme": "bearer", "description": _TOKENS[scheme]}
            self._register(scheme, definition, ResolvedComponent.SECURITY_SCHEMA)
        return security

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        if not isinstance(contract := cast(Any, self.get_response_serializers()), Contract):
            return dict(super()._get_response_bodies(direction))
        responses = {status: self._answer(status, struct) for status, struct in contract.answers.items()}
        implied: list[type[Refusal]] = [refusals.Unauthenticated] if self.get_auth() else []
        implied += [refusals.Forbidden] if self.view.permission_classes else []
        implied += [refusals.NotFound] if "{" in self.path else []
        codes = defaultdict(list)
        for refusal in (*contract.refusals, *implied):
            codes[refusal.status].append(refusal.code)
        responses |= {status: self._problem(sorted(set(found))) for status, found in codes.items()}
        return {str(status): responses[status] for status in sorted(responses)}

    def _answer(self, status: int, struct: Any) -> dict[str, Any]:
        description = {200: "OK", 201: "Created", 202: "Still pending: poll `Location`", 204: "Done"}[status]
        if struct is None:
            return {"description": description}
        if struct in (EVENT_STREAM, CSV):
            return {"description": description, "content": {struct: {"schema": {"type": "string"}}}}
        [schema], components = msgspec.json.schema_components([struct], ref_template=game_schemas.REFERENCE)
        for name, component in components.items():
            self._register(name, component)
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    def _problem(self, codes: list[str]) -> dict[str, Any]:
        self._register("Problem", _PROBLEM)
        schema = {"allOf": [{"$ref": "#/components/schemas/Problem"}, {"properties": {"code": {"enum": codes}}}]}
        description = ", ".join(f"`{code}`" for code in codes)
        return {"description": description, "content": {problems.MEDIA_TYPE: {"schema": schema}}}

    def _register(self, name: str, schema: dict[str, Any], kind: str = ResolvedComponent.SCHEMA) -> None:
        self.registry.register_on_missing(ResolvedComponent(name=name, type=kind, object=name, schema=schema))


def with_installed_games(result: dict[str, Any], **_options: Any) -> dict[str, Any]:
    """Add the installed games' types. The document is copied first, because our fields share their schemas."""
    return game_schemas.add_games(json.loads(json.dumps(result)), installed().engines.values())


def for_generators(result: dict[str, Any], **_options: Any) -> dict[str, Any]:
    """Reword the parts of the document that generators of clients misread."""
    for node in list(game_schemas.objects(result["components"]["schemas"])):
        if node.get("type") == "object" and "properties" not in node:  # they assume an empty object
            node.setdefault("additionalProperties", True)
        if node.get("enum") == [True] and node["enum"][0] is True:
            node["type"], node["const"] = "boolean", node.pop("enum")[0]
        if node.get("items") is False:  # they cannot read a tuple, and its `maxItems` already says that it ends
            node["items"] = node.pop("prefixItems")[0]
        if node.get("type") == "boolean" and "default" in node:  # they assume that the field is required
            node["description"] = f"{node.get('description', '')} {node.pop('default')} if left out.".lstrip()
    return result
