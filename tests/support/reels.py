"""Machines with reel strips."""

from copy import deepcopy

from tests.support.vectors import vector

NAMES = ("atkins-diet", "lines", "ways", "cascade", "cascade-ways")


def machine(name="lines", /, **changes):
    return deepcopy(vector(f"reels-{name}")["rules"]) | changes


def as_columns(strips, separator="\t"):
    stops = range(max(map(len, strips)))
    return "".join(separator.join("".join(strip[stop : stop + 1]) for strip in strips) + "\n" for stop in stops)
