"""The installed games' selections, actions and outcomes, as components of the OpenAPI schema."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import chain, count
from typing import Any

import msgspec

from games.rounds.schemas import PLACEHOLDER
from games.sdk.contract import Engine
from games.sdk.events import SHARED_ACTIONS, Action

Schema = dict[str, Any]

REFERENCE = "#/components/schemas/{name}"


def add_games(result: Schema, engines: Iterable[Engine[Any, Any]]) -> Schema:
    components, parts = result["components"]["schemas"], defaultdict[str, list[Schema]](list)
    parts["action"] += _register(SHARED_ACTIONS, "", components)
    for engine in engines:
        own = [(part, each) for part, found in engine.described_types.items() for each in found]
        own = [(part, each) for part, each in own if each not in SHARED_ACTIONS]
        prefix = _title(engine.kind) if engine.schema_prefix is None else engine.schema_prefix
        for (part, _), reference in zip(own, _register([each for _, each in own], prefix, components), strict=True):
            parts[part].append(reference)
            if part == "selection":  # an engine refuses a field that its selection does not have
                components[reference["$ref"].rpartition("/")[2]]["additionalProperties"] = False
    _fill(result, parts)
    return result


def _register(classes: Sequence[type], prefix: str, components: dict[str, Schema]) -> list[Schema]:
    """Add the classes, and the classes that they hold, to `components`, and return a reference to each.

    A component is named for its class, with the prefix. If that name is taken, a number is appended.
    """
    references, found = msgspec.json.schema_components(classes, ref_template="{name}")
    for each, reference in zip(classes, references, strict=True):
        if issubclass(each, Action):
            _tag(found[reference["$ref"]], each.type)
    names = {}
    for name, schema in found.items():
        wanted = prefix + name.removeprefix(prefix)
        free = next(each for each in chain([wanted], (f"{wanted}{n}" for n in count(2))) if each not in components)
        names[name], components[free] = free, schema | {"title": free}
    for node in objects([*references, *(components[name] for name in names.values())]):
        if isinstance(node.get("$ref"), str):
            node["$ref"] = REFERENCE.format(name=names[node["$ref"]])
    return list(references)


def _tag(schema: Schema, action_type: str) -> None:
    schema["properties"] = {"type": {"type": "string", "enum": [action_type]}, **schema["properties"]}
    schema["required"], schema["additionalProperties"] = list(schema["properties"]), False


def _title(kind: str) -> str:
    return "".join(word.capitalize() for word in re.split("[-_]", kind))


def _fill(result: Schema, parts: dict[str, list[Schema]]) -> None:
    for node in [each for each in objects(result) if PLACEHOLDER in each]:
        # Copies, or YAML would write the second use as an alias of the first.
        node["anyOf"] = deepcopy(parts[node.pop(PLACEHOLDER)] + node["anyOf"]) or [{"type": "object"}]


def objects(node: object) -> Iterator[Schema]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from objects(child)
