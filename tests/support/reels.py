"""Machines with reel strips."""

from copy import deepcopy
from random import Random

from tests.support.vectors import vector

NAMES = ("atkins-diet", "lines", "ways", "cascade", "cascade-ways")


def machine(name="lines", /, **changes):
    return deepcopy(vector(f"reels-{name}")["rules"]) | changes


def small_machine(seed):
    """Any paytable at all, on strips short enough to try every combination of stops."""
    chance = Random(seed)
    reels, rows, cascades, ways = chance.randint(3, 5), chance.randint(1, 3), seed % 2, seed % 4 > 1
    plain = cascades or ways

    def pays(shortest):
        return {str(length): chance.randint(1, 30) for length in range(shortest, reels + 1)}

    def strip(reel):
        cells = "abcdx" * (1 + cascades) + "w" * (not plain or reel > 0) + "s" * (not cascades or reel < 3)
        return chance.choices(cells, k=chance.randint(1 + 3 * cascades, 9 - reels))

    symbols = [{"id": each, "pays": pays(3 if cascades else chance.randint(1, reels))} for each in "abcd"]
    symbols += [
        {"id": "w", "pays": {} if plain else pays(chance.randint(1, 3))},
        *({"id": e, "pays": {}} for e in "sx"),
    ]
    return machine(
        rows=rows,
        credits=1,
        symbols=symbols,
        strips=[strip(reel) for reel in range(reels)],
        lines=None if ways else [chance.choices(range(rows), k=reels) for _ in range(chance.randint(1, 6))],
        wild={"symbol": "w", "multiplier": 1 if ways else chance.randint(1, 3)},
        scatter={"symbol": "s", "pays": {"3": 2}, "spins": {"2": 1, "4": 3}},
        cascade={"multipliers": [1, 2, 5]} if cascades else None,
        free_spins={"strips": None, "multiplier": 2, "retrigger": False, "buy": None},
    )


def with_strips_of(lengths, document):
    """Shuffled, with each reel's symbols in about the shares that it has."""
    chance = Random(0)
    strips = [chance.sample((strip * n)[:n], n) for strip, n in zip(document["strips"], lengths, strict=True)]
    return document | {"strips": strips}


def as_columns(strips, separator="\t"):
    stops = range(max(map(len, strips)))
    return "".join(separator.join("".join(strip[stop : stop + 1]) for strip in strips) + "\n" for stop in stops)
