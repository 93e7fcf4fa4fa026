"""The OpenAPI schema: drf-spectacular, taught about our response schemas, refusals and tokens."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiParameter, extend_schema

from casino.api import game_schemas, problems
from casino.api.request_parsing import MAX_KEY_LENGTH
from casino.api.serializers import Form
from casino.core import refusals
from casino.core.refusals import Refusal
from games.sdk.registry import installed

F = TypeVar("F", bound=Callable[..., Any])

EVENT_STREAM = "text/event-stream"

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH},
    OpenApiParameter.HEADER,
    required=True,
    description="The same key and request again acts once, and answers with the same resource.",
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
class _Contract:
    answers: Mapping[int, Any]
    refusals: Sequence[type[Refusal]]


def route(
    name: str,
    answers: Mapping[int, Any],
    *,
    body: type[Form] | None = None,
    parameters: Sequence[type[Form] | OpenApiParameter] = (),
    refuses: Sequence[type[Refusal]] = (),
) -> Callable[[F], F]:
    """Declare what a handler takes and answers. A query or a body that is not declared here is refused.

    The refusals that follow from the handler's token, body and headers need not be listed.
    """
    implied: list[type[Refusal]] = [refusals.Invalid, refusals.Busy, refusals.Unavailable]
    implied += [refusals.TooLarge, refusals.RequestTimeout] if body else []
    if IDEMPOTENCY_KEY in parameters:
        implied += [refusals.IdempotencyKeyRequired, refusals.IdempotencyKeyReused]
    contract: Any = _Contract(answers, [*implied, *refuses])
    summary = name.replace("_", " ").capitalize()
    describe = extend_schema(
        operation_id=name, summary=summary, request=body, parameters=parameters, responses=contract
    )

    def declare(handler: Any) -> Any:
        handler.takes_body = body is not None
        handler.takes_query = any(not isinstance(each, OpenApiParameter) for each in parameters)
        return describe(handler)

    return declare


class Schema(AutoSchema):
    view: Any

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> dict[str, Any]:
        """Describe a form as closed to other fields. Every serializer here is a request's `Form`."""
        schema = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        return {**schema, "additionalProperties": False}

    def get_description(self) -> str:  # type: ignore[override]
        scope = getattr(self.view, "scopes", {}).get(self.method)
        return str(super().get_description()) + (f"\n\nThe key needs the scope `{scope}`." if scope else "")

    def get_auth(self) -> list[dict[str, Any]]:
        if not (scheme := self.view.security_scheme):
            return []
        definition = {"type": "http", "scheme": "bearer", "description": _TOKENS[scheme]}
        self._register(scheme, definition, ResolvedComponent.SECURITY_SCHEMA)
        return [{scheme: []}, {}] if self.view.is_token_optional else [{scheme: []}]

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        contract: Any = self.get_response_serializers()
        responses = {status: self._answer(status, struct) for status, struct in contract.answers.items()}
        implied: list[type[Refusal]] = [refusals.RateLimited]
        implied += [refusals.Unauthenticated] if self.view.security_scheme else []
        implied += [refusals.Forbidden] if hasattr(self.view, "scopes") else []
        codes = defaultdict(list)
        for refusal in (*contract.refusals, *implied, *[refusals.NotFound] * ("{" in self.path)):
            codes[refusal.status].append(refusal.code)
        responses |= {status: self._problem(sorted(set(found))) for status, found in codes.items()}
        return {str(status): responses[status] for status in sorted(responses)}

    def _answer(self, status: int, struct: Any) -> dict[str, Any]:
        description = {200: "OK", 201: "Created", 202: "Still pending: poll `Location`", 204: "Done"}[status]
        if struct is None:
            return {"description": description}
        if struct is EVENT_STREAM:
            return {"description": description, "content": {EVENT_STREAM: {"schema": {"type": "string"}}}}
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
    """On a copy in which no two places share one object, as our fields' schemas do."""
    return game_schemas.add_games(json.loads(json.dumps(result)), installed().engines.values())


def for_generators(result: dict[str, Any], **_options: Any) -> dict[str, Any]:
    """Says in other words what generators of clients misread."""
    for node in list(game_schemas.objects(result["components"]["schemas"])):
        if node.get("type") == "object" and "properties" not in node:  # they take it for an empty one
            node.setdefault("additionalProperties", True)
        if node.get("enum") == [True] and node["enum"][0] is True:
            node["type"], node["const"] = "boolean", node.pop("enum")[0]
        if node.get("items") is False:  # they cannot read a tuple, and its `maxItems` already says that it ends
            node["items"] = node.pop("prefixItems")[0]
        if node.get("type") == "boolean" and "default" in node:  # they take it for required
            node["description"] = f"{node.get('description', '')} {node.pop('default')} if left out.".lstrip()
    return result


def without_slashed_twins(endpoints: list[Any], **_options: Any) -> list[Any]:
    """Every route also answers with a trailing slash. The schema lists it once."""
    return [endpoint for endpoint in endpoints if not endpoint[0].endswith("/")]
