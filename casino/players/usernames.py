"""What a username may hold, and when two count as one."""

import unicodedata
from functools import cache

import regex

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_ALLOWED = regex.compile(r"(?!\p{M})[\p{L}\p{M}\p{N}_.@+-]+")


def is_allowed(username: str) -> bool:
    return bool(_ALLOWED.fullmatch(username)) and not _INVISIBLE.search(username)


def fold(username: str) -> str:
    """Return the form by which a name is looked up. It ignores case, how a letter is encoded, and spaces around it."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", username.strip()).casefold())


def skeleton(username: str) -> str:
    """The same for names that look alike, after Unicode's UTS #39. ASCII stands for itself, so `rn` is not `m`."""
    return fold(_prototypes_of(fold(_prototypes_of(_INVISIBLE.sub("", username)))))


def _prototypes_of(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKD", text).translate(_prototypes())


@cache
def _prototypes() -> dict[int, str]:
    """The library lists each pair both ways round. The prototype is the one with more partners, or else the lower."""
    from confusable_homoglyphs.utils import load  # megabytes, which most processes never need

    partners = {
        _INVISIBLE.sub("", text): [_INVISIBLE.sub("", each["c"]) for each in alike]
        for text, alike in load("confusables.json").items()
    }
    found = {}
    for text, (other, *more) in partners.items():
        if len(text) == 1 and not (text.isascii() or more) and (len(partners[other]) > 1 or other < text):
            found[ord(text)] = "I" if other == "l" and text.isupper() else other  # to Unicode, an I is an l
    return found
