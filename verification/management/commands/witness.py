"""The command `casino witness`, which follows another server's checkpoints."""

import fcntl
import re
import time
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

import msgspec
from django.core.management.base import CommandParser

from casino.core import clock, http
from casino.core.commands import CasinoCommand
from casino.core.terminal import add_digests, whole_number
from casino.core.usage import UsageError
from verification.witness import Alarm, Unreachable, Witness

SECONDS_BETWEEN_FULL_PASSES = 3600


class Command(CasinoCommand):
    help = "Follow a server's checkpoints, and keep them. Exits with 1 on a fork, a gap or a new key."
    needs_schema = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("url", metavar="URL", help="such as https://casino.example")
        parser.add_argument("--file", type=Path, help="where to keep them (witness-HOST.jsonl)")
        parser.add_argument("--once", action="store_true", help="look once, and exit")
        parser.add_argument("--every", metavar="SECONDS", type=whole_number(1, 86_400), default=30, help="(30)")
        parser.add_argument(
            "--since", metavar="NUMBER", type=whole_number(1), default=1, help="where a new file begins"
        )
        add_digests(parser, "--public-key", "KEY", "a public key", "accept these keys, in place of the one last seen")

    def handle(self, *, url: str, file: Path | None, once: bool, every: int, **options: Any) -> None:
        if problem := http.url_problem(url, is_a_base=True):
            raise UsageError(f"The server's address cannot be used. {problem}")
        base = re.sub("(/api/v1(/checkpoints)?)?/*$", "", url, count=1)
        file = file or Path(f"witness-{re.sub('[^a-z0-9.]+', '-', urlsplit(url).netloc.lower())}.jsonl")
        witness = Witness(f"{base}/api/v1/checkpoints", file, options["public_key"], options["since"])
        try:
            with file.open("a") as held:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._watch(witness, once=once, every=every)
        except BlockingIOError:
            raise UsageError(f"Another witness is using {file}.") from None
        except (PermissionError, FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
            raise UsageError(f"Cannot keep checkpoints in {file}: {error.strerror}.") from None
        except Alarm as alarm:
            self._raise(alarm, witness)

    def _watch(self, witness: Witness, *, once: bool, every: int) -> None:
        full_pass_at, said = 0.0, ""
        while True:
            try:
                if time.monotonic() >= full_pass_at:
                    witness.compare_all()
                    full_pass_at = time.monotonic() + SECONDS_BETWEEN_FULL_PASSES
                status = self._follow(witness)
            except Unreachable as error:
                if once:
                    raise UsageError(f"{witness.url} could not be read. {error}") from None
                full_pass_at, status = 0, f"{witness.url} could not be read, and will be tried again. {error}"
            if status != said:
                self._say(said := status)
            if once:
                return
            time.sleep(every)

    def _follow(self, witness: Witness) -> str:
        key = witness.last and witness.last.public_key
        for checkpoint in witness.follow():
            if checkpoint.public_key != key:
                self._say(f"From checkpoint {checkpoint.number:,}, the signing key is {checkpoint.public_key}.")
                key = checkpoint.public_key
        if not witness.last:
            return "The server has no checkpoint to keep yet."
        return f"One history, up to checkpoint {witness.last.number:,}, is kept in {witness.file}."

    def _raise(self, alarm: Alarm, witness: Witness) -> NoReturn:
        self._say(f"ALARM. {alarm.message}")
        evidence = witness.file.with_name(f"{witness.file.stem}-alarm-{clock.now():%Y%m%d-%H%M%S}.json")
        found = {"url": witness.url, "alarm": alarm.message, "kept": alarm.kept, "served": alarm.served}
        evidence.write_bytes(msgspec.json.format(msgspec.json.encode(found)))
        self._say(f"The signed checkpoints that show it are in {evidence}.")
        self.found_something()

    def _say(self, text: str) -> None:
        self.stdout.write(f"{clock.now():%Y-%m-%d %H:%M:%S} {text}")
        self.stdout.flush()
