"""Arguments from the terminal, and progress drawn on it."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from casino.core.documents import MAX_INTEGER, quote


def whole_number(low: int, high: int = MAX_INTEGER) -> Callable[[str], int]:
    """An argparse type."""

    def convert(text: str) -> int:
        if not (text.isascii() and text.isdigit() and len(text) < 20 and low <= int(text) <= high):
            raise ArgumentTypeError(f"{quote(text)} is not a whole number from {low:,} to {high:,}")
        return int(text)

    return convert


def add_digests(parser: ArgumentParser, flag: str, metavar: str, name: str, purpose: str) -> None:
    """A flag that takes 64 hex characters, any number of times."""

    def convert(text: str) -> str:
        if not re.fullmatch("[0-9a-f]{64}", value := text.strip().lower()):
            raise ArgumentTypeError(f"{quote(text)} is not {name}, which is 64 hex characters")
        return value

    purpose += "; may be repeated"
    parser.add_argument(flag, metavar=metavar, type=convert, action="append", default=[], help=purpose)


def decimal_number(low: Fraction | int, high: Fraction | int) -> Callable[[str], Fraction]:
    """An argparse type. It takes a decimal point or a comma, and a percent sign."""

    def convert(text: str) -> Fraction:
        match = re.fullmatch(r"([0-9]{1,15}(?:[.,][0-9]{1,2})?|[0-9]{1,15}\.[0-9]{1,6}) ?%?", text)
        if not (match and low <= (number := Fraction(match[1].replace(",", "."))) <= high):
            raise ArgumentTypeError(f"{quote(text)} is not a number from {float(low):,.15g} to {float(high):,.15g}")
        return number

    return convert


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with (done, total). It draws only on a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
