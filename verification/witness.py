"""Follows a server's checkpoints from outside. A witness needs no account or database, only a file of its own."""

import os
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from casino.core import http
from casino.core.usage import UsageError
from verification.checkpoints.signatures import SignedCheckpoint

PAGE = 500
TIMEOUT_SECONDS = 20
MOST_PAGE_BYTES = 1 << 20
WAITS_WHEN_REFUSED = (1, 5, 15, 60)  # in seconds


class Unreachable(Exception):
    """The server did not answer with a list of checkpoints."""


@dataclass
class Alarm(Exception):
    """The server's history contradicts itself or the witness's file. The signed checkpoints here prove it."""

    message: str
    kept: SignedCheckpoint | None = None
    served: SignedCheckpoint | None = None


@dataclass(frozen=True, slots=True)
class _Page:
    results: list[SignedCheckpoint]


@dataclass
class Witness:
    """Keeps a server's checkpoints in a file, and raises `Alarm` if the server later shows another history."""

    url: str  # the URL of the route that lists checkpoints
    file: Path  # It holds one checkpoint on each line, in order.
    trusted_keys: Collection[str] = ()  # without any, the server is held to the key of the last checkpoint kept
    first: int = 1  # the number to begin at, if the file is empty
    last: SignedCheckpoint | None = field(default=None, init=False)

    def compare_all(self) -> None:
        """Check that the server still has every checkpoint in the file."""
        served: dict[int, SignedCheckpoint] = {}
        for kept in self._kept():
            if kept.number not in served:
                served = self._page_from(kept.number)
            _require_same(kept, served.get(kept.number))
            self.last = kept

    def follow(self) -> Iterator[SignedCheckpoint]:
        """Check each new checkpoint, add it to the file, and yield it. Call `compare_all` first."""
        newest = max(self._page("limit=1"), default=0)
        if self.last:
            _require_same(self.last, self._page_from(self.last.number, 1).get(self.last.number))
        while (number := self.last.number + 1 if self.last else self.first) <= newest:
            served = self._page_from(number)
            with self.file.open("ab") as file:
                for each in range(number, min(number + PAGE, newest + 1)):
                    self.last = self._checked(each, served.get(each))
                    file.write(msgspec.json.encode(self.last) + b"\n")
                    yield self.last
                file.flush()
                os.fsync(file.fileno())

    def _checked(self, number: int, served: SignedCheckpoint | None) -> SignedCheckpoint:
        """Return the served checkpoint if it is intact, is signed by the right key, and follows the last one."""
        if not served:
            raise Alarm(f"History has a gap: the server has later checkpoints, but not {number}.", self.last)
        if not served.is_intact:
            raise Alarm(f"Checkpoint {number} does not match its signature.", served=served)
        if self.trusted_keys and served.public_key not in self.trusted_keys:
            raise Alarm(f"Checkpoint {number} is signed with a key that you did not give.", served=served)
        if not self.trusted_keys and self.last and served.public_key != self.last.public_key:
            message = (
                f"Checkpoint {number} is signed with a new key, {served.public_key}. "
                "If the house has published that key elsewhere, accept it with --public-key."
            )
            raise Alarm(message, self.last, served)
        if self.last and served.previous != self.last.hash:
            raise Alarm(f"History has forked: checkpoint {number} does not follow the one kept.", self.last, served)
        return served

    def _kept(self) -> Iterator[SignedCheckpoint]:
        """Yield the checkpoints in the file. A last line that a crash cut off is removed."""
        with self.file.open("a+b") as file:
            file.seek(end := 0)
            for number, line in enumerate(file, 1):
                try:
                    kept = (
                        msgspec.json.decode(line.decode("utf-8-sig"), type=SignedCheckpoint) if line.strip() else None
                    )
                except (msgspec.MsgspecError, ValueError):
                    if line.endswith(b"\n") or b"}" in line or not b'{"number":'.startswith(line[:10]):
                        raise UsageError(f"Line {number:,} of {self.file} is not a checkpoint.") from None
                    file.truncate(end)
                    return
                if kept and not kept.is_intact:
                    raise UsageError(f"Line {number:,} of {self.file} has been changed since it was kept.")
                end += len(line)
                if not line.endswith(b"\n"):
                    file.write(b"\n")
                yield from [kept] if kept else []

    def _page_from(self, number: int, size: int = 0) -> dict[int, SignedCheckpoint]:
        """Fetch the checkpoints from this number on. The route lists the ones below its cursor."""
        return self._page(f"limit={size or PAGE}&cursor={number + (size or PAGE)}")

    def _page(self, query: str) -> dict[int, SignedCheckpoint]:
        """Fetch a page of checkpoints by their numbers, waiting and trying again if the server limits the rate."""
        for seconds in (*WAITS_WHEN_REFUSED, 0):
            if (reply := http.get_and_wait(f"{self.url}?{query}", TIMEOUT_SECONDS, MOST_PAGE_BYTES)).status != 429:
                break
            time.sleep(seconds)
        if reply.status != 200:
            raise Unreachable(reply.in_words)
        try:
            return {each.number: each for each in msgspec.json.decode(reply.body, type=_Page).results}
        except (msgspec.MsgspecError, ValueError, RecursionError):
            raise Unreachable("Its answer is not a list of checkpoints.") from None


def _require_same(kept: SignedCheckpoint, served: SignedCheckpoint | None) -> None:
    if not served:
        raise Alarm(f"History has shrunk: the server no longer has checkpoint {kept.number}.", kept)
    if served != kept:
        raise Alarm(f"History has forked: the server has another checkpoint {kept.number}.", kept, served)
