"""The command `casino verify`, which checks an exported history."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from django.core.management.base import CommandParser

from casino.core import documents, files
from casino.core.commands import CasinoCommand
from casino.core.terminal import add_digests
from casino.core.usage import UsageError
from verification.exports import reader, verifier
from verification.exports.layout import ExportedRound
from verification.exports.verifier import Result, Status


class Command(CasinoCommand):
    help = "Check an exported history. It needs no server, folder or secret. Exits with 1 if a round is wrong."
    needs_schema = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        add_digests(parser, "--public-key", "KEY", "a public key", "the key that you trust to sign checkpoints")
        add_digests(
            parser, "--chain", "HASH", "a chain's hash", "a drand chain, besides quicknet, whose beacons you trust"
        )

    def handle(self, *, file: Path, public_key: list[str], chain: list[str], **options: Any) -> None:
        with TemporaryFile() as spool:
            with files.reading(file) as stream:
                checker = verifier.Verifier(reader.read(stream, spool), public_key, chain)
            self._report(checker, checker.results(lambda: reader.rounds_in(spool)), has_key=bool(public_key))

    def _report(self, checker: verifier.Verifier, results: Iterable[Result], *, has_key: bool) -> None:
        counts, unsigned = Counter[Status](), 0
        for result in results:
            counts[result.status] += 1
            unsigned += result.round.receipt is None
            line = f"{result.round.id}  {result.round.game:<17} {result.status}"
            if result.status is Status.VERIFIED:
                line += ", with no receipt" * (not result.round.receipt) + _source_of_seed(result.round)
            self.stdout.write(documents.printable(line + f": {' '.join(result.faults)}" * bool(result.faults)))
        tally = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
        self.stdout.write(f"\nRounds: {tally or 'none'}.")
        if counts[Status.NOT_REVEALED]:
            self.stdout.write(
                "A round's seed is revealed when its player's seeds are rotated, by the player or by an operator, "
                "or when its live spin ends. Export again after that."
            )
        if early_ends := list(checker.hash_chains.early_ends()):
            self.stdout.write(documents.printable(" ".join(early_ends)))
            self.stdout.write(
                "A house ends a chain when it retires its seeds or changes a table's beacon. It could also do so to "
                "avoid results that it had foreseen, so ask why if this happens often."
            )
        if unsigned:
            self.stdout.write(f"Rounds with no receipt, which no signature protects: {unsigned:,}.")
        if not has_key:
            self.stdout.write(
                "No public key was given to trust, so signatures were checked only against keys in the file itself, "
                "and anyone could have made those. Give --public-key a key that you got some other way."
            )
        if counts[Status.WRONG]:
            self.found_something()
        if counts[Status.NO_ENGINE]:
            raise UsageError("Some rounds were not checked. Install their games' packages here, and run this again.")


def _source_of_seed(round_: ExportedRound) -> str:
    if beacon := round_.fairness.beacon:
        return f"; its spin drew on beacon {beacon.round}"
    if chain := round_.fairness.hash_chain:
        return f"; its spin's seed is in the hash chain that began with spin {chain.first_spin:,}"
    if round_.first_bettors is None:
        is_live = round_.events[0].data.get("table_spin")
        return "; the file does not say whose seeds made its spin's, so that was not checked" if is_live else ""
    is_first = any(bettor.table_seq == round_.events[0].data["table_seq"] for bettor in round_.first_bettors)
    return "; its own seed is in its spin's" if is_first else "; three earlier bets made its spin's seed"
