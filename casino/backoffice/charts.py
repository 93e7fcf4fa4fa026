"""Charts, laid out here and drawn as SVG by `chart.html`, so that they need no script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from typing import Any, Literal

WIDTH, HEIGHT = 560, 220
LEFT, RIGHT, TOP, BOTTOM = 56, 548, 10, 194

Values = Sequence[float]


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    values: Values
    style: Literal["bars", "line", "dashed"] = "bars"


def compact(number: float) -> str:
    size, unit = next(
        each for each in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (0, "")) if abs(number) >= each[0]
    )
    return f"{number / (size or 1):.4g}{unit}".replace("-", "−")


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def chart(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    *,
    show: Callable[[float], str] = compact,
    band: tuple[Values, Values] | None = None,
    span: tuple[float, float] | None = None,
) -> dict[str, Any]:
    """The labels are evenly spaced. Whatever is outside `span` is drawn at its edge."""
    everything = [0, *(value for each in series for value in each.values)]
    ticks = _ticks(*(span or (min(everything), max(everything))))
    slot = (RIGHT - LEFT) / len(labels)

    def x(place: float) -> float:
        return round(LEFT + (place + 0.5) * slot, 1)

    def y(value: float) -> float:
        share = min(max((value - ticks[0]) / (ticks[-1] - ticks[0]), 0), 1)
        return round(BOTTOM - share * (BOTTOM - TOP), 1)

    def points(values: Values) -> list[str]:
        return [f"{x(place)},{y(value)}" for place, value in enumerate(values)]

    barred = [each for each in series if each.style == "bars"]
    width = round(min(0.8 * slot / max(len(barred), 1), 40), 1)
    bars = [
        {
            "x": round(x(place) + (barred.index(each) - len(barred) / 2) * width, 1),
            "y": min(y(value), y(0)),
            "width": width,
            "height": round(abs(y(value) - y(0)), 1),
            "colour": "loss" if value < 0 else series.index(each),
            "tip": f"{labels[place]}, {each.name if each.name.isupper() else each.name.lower()}: {show(value)}",
        }
        for each in barred
        for place, value in enumerate(each.values)
    ]
    every = ceil(len(labels) / max(min(len(labels), (RIGHT - LEFT) // (7 * max(map(len, labels)) + 6)), 1))
    return {
        "title": title,
        "box": {"width": WIDTH, "height": HEIGHT, "left": LEFT, "right": RIGHT},
        "legend": [each.name for each in series] if len(series) > 1 else [],
        "ticks": [(y(tick), show(tick)) for tick in ticks],
        "labels": [(x(place), labels[place]) for place in range(len(labels) - 1, -1, -every)],
        "band": " ".join(points(band[0]) + points(band[1])[::-1]) if band else "",
        "bars": bars,
        "lines": [
            (n, each.style, " ".join(points(each.values))) for n, each in enumerate(series) if each not in barred
        ],
    }


def _ticks(low: float, high: float) -> list[float]:
    rough = (high - low or 1) / 4
    power = 10.0 ** floor(log10(rough))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
    first = floor(low / step)
    return [n * step for n in range(first, max(ceil(high / step), first + 1) + 1)]
