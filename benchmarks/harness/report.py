"""Printing figures, and keeping count of the targets that they miss."""

from collections.abc import Sequence
from statistics import median

missed: list[str] = []


def say(text: str) -> None:
    print(text, flush=True)


def target(description: str, *, met: bool) -> None:
    say(f"  Target, {description}: {'met' if met else 'MISSED'}")
    if not met:
        missed.append(description)


def ratio(name: str, runs: Sequence[float], beside: Sequence[float], *, least: float = 0, most: float = 0) -> None:
    """The median of the runs' own ratios, since a machine's speed drifts from one run to the next."""
    ratios = [each / other for each, other in zip(runs, beside, strict=True)]
    say(f"{name}: {(found := median(ratios)):.3f} (runs: {', '.join(f'{each:.3f}' for each in ratios)})")
    if least or most:
        target(f"{name} {f'{most} or less' if most else f'{least} or more'}", met=least <= found <= (most or found))
