"""Keeping secrets out of logs and error reports.

There are two defences. Text that has the form of a seed, a token or a password is masked wherever it appears. A hidden
draw, such as a dealer's hole card, has no form by which it could be recognised, so an error that is raised while one is
in hand loses its message, and keeps only its type and its stack.
"""

import re
import traceback
from collections.abc import Iterator
from contextlib import ContextDecorator
from functools import lru_cache

from django.conf import settings

MASK = "[masked]"
WITHHELD = "[The message is withheld, because a hidden draw was in hand.]"
SHORTEST_MASKED_SETTING = 8  # Masking a shorter password would damage ordinary words, and so show what the password is.

_SECRET_NAME = r"(?:password|secret|token|authorization|cookie)"
# Each pattern's first group is kept, and the rest of its match is masked.
_SECRETS = [
    re.compile(pattern)
    for pattern in (
        # A seed or a key. Hashes look the same, and eight digits are enough to look one up.
        r"([0-9a-fA-F]{8})[0-9a-fA-F]{56,}",
        r"(whsec_)[\w+/=]+",
        # A session's token, an operator key, a launch code or a ciphertext. Long names in code have only one case.
        r"(?<![\w-])()(?=[\w-]{43})(?=[\w-]*[A-Z])(?=[\w-]*[a-z])[\w-]+",
        r"(Bearer )[\w.~+/=-]{8,}",
        r"(?i)(\b(?:authorization|cookie): )[^\n'\"]+",
        r"(://[^/:@\s]*:)[^/\s]+(?=@)",
        # A quoted value under a secret's name, even if the message was cut off before the closing quote.
        rf"(?i)({_SECRET_NAME}['\"]?\s?[:=]\s?b?)(['\"])(?:\\+.|(?!\2).)*\2?",
        r"(?i)((?:[?&#]\w*(?:secret|token)|password)=)[^&\s'\"]+",
        # The row could hold a draw that was rolled back, and so never shown.
        r"(Failing row contains ).+",
    )
]
_HELD_HIDDEN_DRAW = "_held_hidden_draw"


class _HiddenDraw(ContextDecorator):
    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _stack: object) -> None:
        if error is not None:
            vars(error)[_HELD_HIDDEN_DRAW] = True


hidden_draw = _HiddenDraw()
"""A context manager or decorator for code that draws from a seed which players may not know yet."""


def mask(text: str) -> str:
    """Return a text without this process's own keys and passwords, or anything that looks like a seed or a token."""
    for secret in settings.MASKED_IN_LOGS:
        if len(secret) >= SHORTEST_MASKED_SETTING:
            text = text.replace(secret, MASK)
    for pattern in _SECRETS:
        text = pattern.sub(lambda match: match[1] + MASK, text)
    return text


@lru_cache(1024)
def mask_line(text: str) -> str:
    """Mask a log line's own message. Nearly all of those are one of a few texts, such as a route and its status."""
    return mask(text)


def held_hidden_draw(error: BaseException) -> bool:
    """Return whether this error, or one that led to it, was raised inside `hidden_draw`."""
    return any(_HELD_HIDDEN_DRAW in vars(each) for each in _with_causes(error, set()))


def summary_of(error: BaseException) -> str:
    """Return an error's type and message, as they may be shown."""
    if held_hidden_draw(error):
        return f"{type(error).__name__}: {WITHHELD}"
    return mask("".join(traceback.format_exception_only(error)).strip())


def stack_of(error: BaseException) -> str:
    """Return the tracebacks of an error and of all the errors that led to it, earliest first, as they may be shown."""
    if not held_hidden_draw(error):
        return mask("".join(traceback.format_exception(error)).strip())
    tracebacks = [
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(each.__traceback__))}"
        f"{type(each).__name__}: {WITHHELD}"
        for each in _with_causes(error, set())
    ]
    return mask("\n\nThe above exception led to the following exception:\n\n".join(tracebacks))


def _with_causes(error: BaseException, seen: set[int]) -> Iterator[BaseException]:
    """Yield the errors that led to this one or that it groups, and then the error itself."""
    seen.add(id(error))
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for earlier in (error.__cause__, error.__context__, *members):
        if earlier is not None and id(earlier) not in seen:
            yield from _with_causes(earlier, seen)
    yield error
