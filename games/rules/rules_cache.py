"""The rules that a process has read, kept by their hash.

A cache of a fixed size that drops the least recently used entry keeps nothing once more games than that are read in
turn, as a lobby reads them. So this one always has room for one version of every game. Only further versions are
limited, and those are dropped at random, so that passing the limit slows it gradually.
"""

import random
import threading
from collections import Counter
from collections.abc import Callable

from games.sdk.ruleset import Ruleset

MOST_FURTHER_VERSIONS = 256


class RulesCache:
    """Keyed by content, so it can never be stale."""

    def __init__(self, read: Callable[[str], Ruleset]) -> None:
        self._read, self._lock = read, threading.Lock()
        self._rules: dict[str, Ruleset] = {}
        self._versions = Counter[str]()  # by slug

    def __call__(self, rules_hash: str) -> Ruleset:
        return self._rules.get(rules_hash) or self._keep(rules_hash, self._read(rules_hash))

    def cache_clear(self) -> None:
        with self._lock:
            self._rules.clear()
            self._versions.clear()

    def _keep(self, rules_hash: str, rules: Ruleset) -> Ruleset:
        with self._lock:
            if rules_hash not in self._rules:
                if len(self._rules) - len(self._versions) >= MOST_FURTHER_VERSIONS:
                    further = [key for key, each in self._rules.items() if self._versions[each.slug] > 1]
                    self._versions[self._rules.pop(random.choice(further)).slug] -= 1
                self._rules[rules_hash] = rules
                self._versions[rules.slug] += 1
            return self._rules[rules_hash]
