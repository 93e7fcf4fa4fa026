"""The installed games: the entry points in the group `evenhand.games`, each named for its kind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, is_dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import msgspec

from games.sdk.contract import Engine, EngineError, explained, no_solo_draw, one_stake
from games.sdk.events import RESERVED_NAMES, Action, Event, TimedAction
from games.sdk.tables import LONGEST_TICK_MILLISECONDS, SHORTEST_TICK_MILLISECONDS

GROUP = "evenhand.games"
KIND = re.compile(r"[a-z]([a-z0-9_-]{0,38}[a-z0-9])?")
KIND_IN_WORDS = "up to 40 of a-z, 0-9, - and _, starting with a letter and ending with a letter or a digit"


@dataclass(frozen=True, slots=True)
class Package:
    """Where a kind of game comes from: its distribution's name and version, and the game's folder."""

    name: str
    folder: Traversable

    def documents(self, subfolder: str) -> list[Traversable]:
        """Return the JSON files in a folder such as `shipped`, in order of name."""
        found = self.folder / subfolder
        return (
            sorted((file for file in found.iterdir() if file.name.endswith(".json")), key=str) if found.is_dir() else []
        )


@dataclass(frozen=True, slots=True)
class Failure:
    kind: str
    package: str
    reason: str

    def __str__(self) -> str:
        return f"The kind {self.kind}, of {self.package}, failed to load. {self.reason}"


@dataclass(frozen=True, slots=True)
class Registry:
    engines: dict[str, Engine[Any, Any]] = field(default_factory=dict)
    packages: dict[str, Package] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def why_missing(self, kind: str) -> str:
        failed = (str(failure) for failure in self.failures if failure.kind == kind)
        return next(failed, f"No installed package has the kind {kind}.")

    def shipped(self) -> Iterator[Traversable]:
        for package in self.packages.values():
            yield from package.documents("shipped")


@cache
def installed() -> Registry:
    """Load every installed game. A game that fails to load is recorded as a failure, and stops no other.

    If two packages have the same kind, the first keeps it. Evenhand's own games are loaded first.
    """
    registry = Registry()
    for entry in sorted(entry_points(group=GROUP), key=_precedence):
        package = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
        try:
            if entry.name in registry.engines:
                raise EngineError(f"{registry.packages[entry.name].name} already has that kind.")
            engine = _usable(entry.name, entry.load())
            registry.packages[entry.name] = Package(package, files(entry.module))
            registry.engines[entry.name] = engine
        except (Exception, SystemExit) as error:
            registry.failures.append(Failure(entry.name, package, explained(error)))
    return registry


def _precedence(entry: EntryPoint) -> tuple[bool, str, str]:
    package = entry.dist.name if entry.dist else ""
    return package != "evenhand", entry.name, package


def _usable(kind: str, engine: object) -> Engine[Any, Any]:
    """Return the engine, or raise for a fault that would later break the event store or the shared API schema."""
    if not isinstance(engine, Engine):
        raise EngineError(f"Its entry point names a {type(engine).__name__}, not an Engine.")
    if engine.kind != kind:
        raise EngineError(f"Its engine's kind is {engine.kind!r}, and its entry point must have the same name.")
    if not KIND.fullmatch(kind):
        raise EngineError(f"A kind has {KIND_IN_WORDS}.")
    _check_table(engine)
    for base, classes in ((Event, engine.event_types), (Action, engine.action_types)):
        for each in classes:
            if not (issubclass(each, base) and "__dataclass_fields__" in vars(each)):
                raise EngineError(f"{each.__name__} must be a dataclass that extends {base.__name__}.")
            if each.__name__ in RESERVED_NAMES:
                raise EngineError(f"The server has an event named {each.__name__}. Choose another name.")
    if len(engine.decoders) < len({*engine.event_types, *engine.actions.values()}):
        raise EngineError("Two of its events have the same name and version.")
    if len({action.type for action in engine.action_types}) < len(engine.action_types):
        raise EngineError("Two of its actions have the same type.")
    for described in (each for classes in engine.described_types.values() for each in classes):
        if not (is_dataclass(described) or hasattr(described, "__struct_fields__")):
            raise EngineError(f"{described.__name__} must be a dataclass, so that the API's schema can describe it.")
        msgspec.json.schema(described)
    return engine


def _check_table(engine: Engine[Any, Any]) -> None:
    """Raise if the engine's table does not fit its stakes, its draws or its actions."""
    table = engine.timed_table
    if engine.table and engine.most_staked is not one_stake:
        raise EngineError("A bet at a live table has one stake, so a game with a `table` cannot have `most_staked`.")
    if (engine.decide is no_solo_draw) != bool(table):
        raise EngineError("An Engine needs either a `decide` or a `table` that is a LiveGame, and cannot have both.")
    if any(issubclass(action, TimedAction) != bool(table) for action in engine.action_types):
        raise EngineError("Every action of a LiveGame must extend TimedAction, and no other game's action may.")
    if engine.pot and engine.action_types:
        raise EngineError("A game with a SharedPot has no actions, because its winners are known once betting closes.")
    shortest, longest = SHORTEST_TICK_MILLISECONDS, LONGEST_TICK_MILLISECONDS
    if table and not shortest <= (table.tick_milliseconds or 0) <= longest:
        raise EngineError(f"A LiveGame's `tick_milliseconds` must be from {shortest:,} to {longest:,}.")
