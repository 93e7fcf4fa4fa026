"""The installed games' selections, actions and outcomes, as components of the OpenAPI schema."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from games.sdk.contract import Engine
from games.sdk.events import Action

Schema = dict[str, Any]

REFERENCE = "#/components/schemas/{name}"
PLACEHOLDER = "x-of-each-game"


def of_each_game(part: str, *others: Schema) -> Schema:
    """Stands for any game's "selection", "action", "outcome" or "table outcome", until `add_games` has run."""
    return {PLACEHOLDER: part, "anyOf": list(others)}


def add_games(result: Schema, engines: Iterable[Engine[Any, Any]]) -> Schema:
    components = result["components"]["schemas"]
    parts: dict[str, list[Schema]] = defaultdict(list)
    for engine in engines:
        types = [(part, each) for part, classes in engine.described_types.items() for each in classes]
        references = _register([each for _, each in types], _title(engine.kind), components)
        for (part, _), reference in zip(types, references, strict=True):
            parts[part] += [reference] * (reference not in parts[part])
    _fill(result, parts)
    return result


def _register(classes: list[type], prefix: str, components: dict[str, Schema]) -> list[Schema]:
    """A class keeps its name unless another has it. Then it, and all that may refer to it, get the kind's in front."""
    for template in (REFERENCE, REFERENCE.replace("{name}", prefix + "{name}")):
        references, found = msgspec.json.schema_components(classes, ref_template=template)
        for each, reference in zip(classes, references, strict=True):
            if issubclass(each, Action):
                _tag(found[reference["$ref"].removeprefix(template.format(name=""))], each.type)
        found = {template.format(name=name).rpartition("/")[2]: schema for name, schema in found.items()}
        if all(components.get(name, schema) == schema for name, schema in found.items()):
            break
    components.update(found)
    return list(references)


def _tag(schema: Schema, action_type: str) -> None:
    schema["properties"] = {"type": {"type": "string", "enum": [action_type]}, **schema["properties"]}
    schema["required"], schema["additionalProperties"] = list(schema["properties"]), False


def _title(kind: str) -> str:
    return "".join(word.capitalize() for word in re.split("[-_]", kind))


def _fill(node: object, parts: dict[str, list[Schema]]) -> None:
    if isinstance(node, dict) and PLACEHOLDER in node:
        # Copies, or YAML would write the second use as an alias of the first.
        node["anyOf"] = json.loads(json.dumps(parts[node.pop(PLACEHOLDER)] + node["anyOf"])) or [{"type": "object"}]
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        _fill(child, parts)
