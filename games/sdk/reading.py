"""Reading a rules document or a bet, noting every problem with its place instead of stopping at the first."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import msgspec

from casino.core.documents import MAX_INTEGER, is_text, quote

MAX_ITEMS = 200  # in a list, unless its reader allows more
MAX_TEXT = 200
MAX_WEIGHT = 10**9
MOST_UNKNOWN = 20  # fields reported in one object: a bet is read while others wait

_MISSING: Any = object()

Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Problem:
    path: Path
    message: str

    @property
    def place(self) -> str:
        return place_of(self.path)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class Node:
    """One value of a document, with its place.

    A method that meets a bad value notes the problem and returns a stand-in, so that reading can go on.
    """

    def __init__(self, value: Any, path: Path = (), problems: list[Problem] | None = None) -> None:
        self.value = value
        self.path = path
        self.problems = [] if problems is None else problems

    def __getitem__(self, key: str | int) -> Node:
        if isinstance(key, str):
            child = self.value.get(key, _MISSING) if isinstance(self.value, dict) else _MISSING
        else:
            child = self.value[key] if isinstance(self.value, list) and key < len(self.value) else _MISSING
        return Node(child, (*self.path, key), self.problems)

    def at(self, path: Path) -> Node:
        return self[path[0]].at(path[1:]) if path else self

    @property
    def present(self) -> bool:
        return self.value is not _MISSING

    @property
    def sound(self) -> bool:
        """Whether this value and all inside it were read without a problem, so that further checks mean something."""
        depth = len(self.path)
        return self.present and not any(problem.path[:depth] == self.path for problem in self.problems)

    def report(self, message: str) -> None:
        self.problems.append(Problem(self.path, message))

    def fields(self, *required: str, optional: tuple[str, ...] = ()) -> None:
        """Require an object that has these fields, and no others. Only this method reports a missing value."""
        if not self._expect(dict, "an object"):
            return
        for name in required:
            if name not in self.value:
                self[name].report("This field is required.")
        for name in [name for name in self.value if name not in required and name not in optional][:MOST_UNKNOWN]:
            close = get_close_matches(name[:MAX_TEXT], (*required, *optional), n=1)
            self[name].report("Unknown field." + "".join(f" Did you mean {quote(c)}?" for c in close))

    def items(self, least: int = 0, most: int = MAX_ITEMS) -> list[Node]:
        """Return a node for each entry of a list that must have from `least` to `most` entries."""
        if not self._expect(list, "a list"):
            return []
        if not least <= len(self.value) <= most:
            allowed = f"exactly {most}" if least == most else f"{least} to {most}"
            self.report(f"Must have {allowed} entries, not {len(self.value)}.")
        return [self[index] for index in range(min(len(self.value), max(most, MAX_ITEMS)))]

    def entries(self, least: int = 1) -> list[tuple[str, Node]]:
        """Return the key and the node of each entry of an object whose keys are data, and not fixed names."""
        if not self._expect(dict, "an object"):
            return []
        if not least <= len(self.value) <= MAX_ITEMS:
            self.report(f"Must have {least} to {MAX_ITEMS} entries, not {len(self.value)}.")
            return []
        return [(key, self[key]) for key in self.value]

    def integer(self, least: int = 0, most: int = MAX_INTEGER) -> int:
        if not self._expect(int, "a whole number"):
            return least
        if not least <= self.value <= most:
            bound = f"at least {least:,}" if self.value < least else f"at most {most:,}"
            self.report(f"Must be {bound}, not {quote(self.value)}.")
            return least
        return int(self.value)

    def text(self, most: int = MAX_TEXT) -> str:
        if not self._expect(str, "text"):
            return ""
        if not is_text(self.value):
            self.report("Must be valid Unicode without NUL.")
        elif not self.value.strip() or len(self.value) > most:
            self.report(f"Must have 1 to {most:,} characters, not all blank.")
        else:
            return str(self.value)
        return ""

    def one_of(self, *choices: str) -> str:
        if (text := self.text()) and text not in choices:
            self.report(f"Must be one of {', '.join(choices)}, not {quote(text)}.")
        return text

    def boolean(self) -> bool:
        return self._expect(bool, "true or false") and bool(self.value)

    def typed(self, hint: Any) -> Any:
        """Return the value converted to a type such as `tuple[int, ...]`. The stand-in is None."""
        if not self.present:
            return None
        if type(self.value) is int:
            self.integer(-MAX_INTEGER)
        try:
            return msgspec.convert(self.value, hint)
        except msgspec.ValidationError as error:
            self.report(f"{error}.")
            return None

    def label(self) -> str:
        """Return the object's optional `name`, or else its `id`, for people to read. Check its optional `icon` too."""
        name, _ = self["name"].text(), self["icon"].text()
        return name or str(self["id"].value)

    def sound_items(self) -> list[Node]:
        """Return the first 200 entries of a list that has been read, leaving out those with problems."""
        count = min(len(self.value), MAX_ITEMS) if isinstance(self.value, list) else 0
        return [item for index in range(count) if (item := self[index]).sound]

    def _expect(self, kind: type, name: str) -> bool:
        # A missing value was reported by its parent's `fields`. `type` rather than `isinstance`: True is an int.
        if self.present and type(self.value) is not kind:
            self.report(f"Must be {name}, not {quote(self.value)}.")
        return type(self.value) is kind


def report_repeats(nodes: list[Node], rule: str) -> None:
    """Report each node whose value an earlier node has. `rule` begins the message, as in "Ids must not repeat"."""
    first_places: dict[str, Path] = {}
    for node in nodes:
        if node.present and (first := first_places.setdefault(repr(node.value), node.path)) != node.path:
            node.report(f"{rule}, but this is the same as {place_of(first)}.")


def check_weights(node: Node, weights: Iterable[int]) -> None:
    """Report weights whose sum is too large."""
    if (total := sum(weights)) > MAX_WEIGHT:
        node.report(f"Weights must sum to at most {MAX_WEIGHT:,}, not {total:,}.")


def place_of(path: Path) -> str:
    """Write a path for people to read, as in `symbols[2].weight`."""
    return "".join(map(_step, path)).removeprefix(".") or "(document)"


def _step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if step.isascii() and step.replace("_", "").isalnum() else f"[{quote(step)}]"
