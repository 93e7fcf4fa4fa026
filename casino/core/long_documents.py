"""Reading a JSON object that is too large for memory, by the same rules as any other document."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from casino.core import documents

READ_BYTES = 256 * 1024
LONGEST_VALUE = 32 << 20  # characters

_NOT_SPACE = re.compile(r"[^ \t\r\n]")


def members(stream: IO[bytes]) -> Iterator[tuple[str, Any]]:
    """Each key with its value. A list comes as an iterator, which must be used before the next member is asked for."""
    with documents.naming_the_cause():
        text = _Text(stream)
        if text.next() != "{":
            if text.next() != "[":
                text.value(0)  # which says why, if it is not JSON at all
            return
        keys: list[tuple[str, Any]] = []
        for _ in text.entries("{}"):
            if text.next() != '"':
                raise text.error("Expecting property name enclosed in double quotes")
            keys.append((key := text.value(1), None))
            text.take(":")
            if text.next() == "[":
                yield key, (items := _items(text))
                for _item in items:
                    pass
            else:
                yield key, text.value(1)
        documents.without_repeats(keys)
        if text.next():
            raise text.error("Extra data")


def _items(text: "_Text") -> Iterator[Any]:
    with documents.naming_the_cause():
        for _ in text.entries("[]"):
            yield text.value(2)


class _Text:
    """The part of the document that has been read and not yet parsed."""

    def __init__(self, stream: IO[bytes]) -> None:
        start = stream.read(4)
        self._stream, self._decoder = stream, codecs.getincrementaldecoder(json.detect_encoding(start))("surrogatepass")
        self._text, self._at, self._has_ended = self._decoder.decode(start), 0, False
        self._bytes, self._lines, self._columns = len(start), 0, 0  # read; and dropped from before the text

    def next(self) -> str:
        """The next character that is not space, or "" at the end."""
        while True:
            found = _NOT_SPACE.search(self._text, self._at)
            self._at = found.start() if found else len(self._text)
            if self._has_ended or len(self._text) - self._at > READ_BYTES // 8:  # so no number is cut in two
                return found[0] if found else ""
            self._read(READ_BYTES)

    def take(self, character: str) -> None:
        if self.next() != character:
            raise self.error(f"Expecting {character!r}")
        self._at += 1

    def entries(self, brackets: str) -> Iterator[None]:
        """Stops before each entry of an object or a list, for the caller to read it."""
        self.take(brackets[0])
        if self.next() != brackets[1]:
            yield
            while self.next() != brackets[1]:
                self.take(",")
                yield
        self._at += 1

    def value(self, depth: int) -> Any:
        self.next()
        while True:
            try:
                value, self._at = documents.decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated string")
                if self._has_ended or not is_cut:
                    self._at = error.pos
                    raise self.error(error.msg) from None
                if len(self._text) - self._at > LONGEST_VALUE:
                    raise documents.Unreadable(f"One value in it is longer than {LONGEST_VALUE >> 20} MiB.") from None
                self._read(len(self._text))
            else:
                if documents.deeper_than(documents.MAX_DEPTH - depth, value):
                    raise RecursionError
                return value

    def error(self, message: str) -> json.JSONDecodeError:
        error = json.JSONDecodeError(message, self._text, self._at)
        error.colno += self._columns * (error.lineno == 1)
        error.lineno += self._lines
        return error

    def _read(self, size: int) -> None:
        here, raw = self.error(""), self._stream.read(size)
        self._lines, self._columns, self._has_ended = here.lineno - 1, here.colno - 1, not raw
        try:
            self._text, self._at = self._text[self._at :] + self._decoder.decode(raw, final=not raw), 0
        except UnicodeDecodeError as error:
            error.start += self._bytes + len(raw) - len(error.object)
            raise
        self._bytes += len(raw)
