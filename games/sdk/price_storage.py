"""The form in which a price is stored, and passed between processes.

A published game is shown from its stored price, never from the objects that its engine returned. So pricing reads every
price back at once: a figure that would not survive storage is refused by name, before anything is published.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from numbers import Rational
from typing import Any, TypeVar

import msgspec

from games.sdk.contract import Engine, EngineError
from games.sdk.sheet import Price

T = TypeVar("T")

_EXPECTED_TYPE = re.compile(r"Expected `(?P<type>[^`]+)`")


class FaultyFigure(EngineError):
    """A figure of an engine's sheet cannot be stored. The message holds nothing of any round, so it may be logged."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"The figure `{place}` {problem}")
        self.place, self.problem = place, problem


def as_stored(price: Price, engine: Engine[Any, Any]) -> Price:
    """Return an engine's price as it will be read back from storage.

    Raise `FaultyFigure` if that fails, or changes a value. The engine's function has returned by then and is on no
    stack, so the error names its file and line.
    """
    try:
        return _reloaded(price)
    except FaultyFigure as fault:
        source = _frame_of(engine.most_paid if fault.place == "most_paid" else engine.sheet)
        raise FaultyFigure(fault.place, f"{fault.problem} It comes from {source}.") from None


def _frame_of(function: Callable[..., object]) -> str:
    """Say where a function is defined, in the words of a traceback."""
    if code := getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None):  # `func` is a partial's
        return f'File "{code.co_filename}", line {code.co_firstlineno}, in {code.co_name}'
    return f"the class {type(function).__module__}.{type(function).__qualname__}"


def _reloaded(price: Price) -> Price:
    reloaded = decode(encode(price), Price)
    if reloaded != price:  # This is harmless if, for example, a list has only become a tuple.
        given = dict(_values(price))
        for place, value in _values(reloaded):
            if given.get(place, value) != value:
                raise _unstorable(place, given[place])
    return reloaded


def encode(value: object) -> str:
    """Return JSON for a price, or for any other dataclass that holds fractions."""
    try:
        return msgspec.json.encode(value, enc_hook=_encode_fraction).decode()
    except TypeError:
        for place, each in _values(value):
            if not (isinstance(each, Rational) or type(each) in (str, float, type(None))):
                raise _unstorable(place, each) from None
        raise


def decode(text: str | bytes, kind: type[T]) -> T:
    """Read what `encode` wrote. Raise `FaultyFigure` if a value is not of the type that its field declares."""
    try:
        return msgspec.json.decode(text, type=kind, dec_hook=_decode_fraction)
    except msgspec.ValidationError as error:
        reason, _, path = str(error).partition(" - at `$.")
        expected = _EXPECTED_TYPE.match(reason)
        problem = f"must be of the type {expected['type']}." if expected else f"cannot be read back. {reason}."
        if path.endswith(".top_award.chance`"):
            problem += " If the chance is not known, leave `top_award` out."
        raise FaultyFigure(path.removesuffix("`").removeprefix("price."), problem) from None


def _unstorable(place: str, value: object) -> FaultyFigure:
    advice = "Give it a finite value of the type that its field declares."
    return FaultyFigure(place, f"would not survive storage: its value is of the type {type(value).__name__}. {advice}")


def _encode_fraction(value: object) -> str:
    if not isinstance(value, Rational):
        raise TypeError(f"A {type(value).__name__} cannot be stored.")
    # In hexadecimal, because Python refuses to print or read a decimal of over 4,300 digits.
    return f"{value.numerator:x}/{value.denominator:x}"


def _decode_fraction(_: type, value: Any) -> Fraction:
    try:
        return Fraction(*(int(part, 16) for part in value.split("/"))) if isinstance(value, str) else Fraction(value)
    except (TypeError, ValueError):
        raise TypeError("Expected `Fraction`") from None


def _values(value: object, place: str = "") -> Iterator[tuple[str, object]]:
    """Yield each single value that a structure holds, with its place, such as `sheet.bets[0].rtp`."""
    if is_dataclass(value):
        for field in fields(value):
            yield from _values(getattr(value, field.name), f"{place}.{field.name}")
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _values(item, f"{place}[{key!r}]")
    else:
        yield place.removeprefix("."), value
