"""Checks an export with nothing but the file and, if the user gives them, trusted keys and chains."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from casino.core.documents import canonical, digest
from games.rounds.schemas import Beacon
from games.rounds.state import Round, fold
from games.rules.faults import OutOfOrder, calling_engine
from games.rules.queries import RulesAltered, playable
from games.sdk.books import BookFileMissing
from games.sdk.pots import Pot
from games.sdk.ruleset import Ruleset
from games.sdk.stream import commitment
from verification.checkpoints import merkle
from verification.exports import live_spins
from verification.exports.book_files import ListedBookFiles
from verification.exports.layout import POTS_REMEMBERED, Export, ExportedRound
from verification.findings import unreadable
from verification.replay import check_chain, engine_fault, replay


class Status(StrEnum):
    VERIFIED = "verified"
    NOT_REVEALED = "not yet revealed"
    NO_ENGINE = "not checked"
    WRONG = "wrong"


@dataclass(frozen=True, slots=True)
class Result:
    round: ExportedRound
    status: Status
    faults: list[str]


class _Nonces:
    """The nonces used with one server seed. They come in order, so nearly all of them are held as one range."""

    def __init__(self, first: int) -> None:
        self._run, self._others = range(first, first + 1), Counter[int]()
        self.lowest = first

    def add(self, nonce: int) -> None:
        self.lowest = min(self.lowest, nonce)
        if nonce == self._run.stop:
            self._run = range(self._run.start, nonce + 1)
        else:
            self._others[nonce] += 1

    def uses(self, nonce: int) -> int:
        return (nonce in self._run) + self._others[nonce]


class Verifier:
    """Checks the rounds of one export against its rules, seeds and checkpoints."""

    def __init__(self, export: Export, trusted_keys: Collection[str], trusted_chains: Collection[str] = ()) -> None:
        self._export, self._trusted_keys, self._trusted_chains = export, trusted_keys, trusted_chains
        self._checkpoints = {checkpoint.number: checkpoint for checkpoint in export.checkpoints}
        self._pots: dict[str, Pot] = {}  # the latest that the file has listed
        self._book_files = ListedBookFiles()
        self.hash_chains = live_spins.HashChains(export.hash_chain_starts)
        self._rules, self._checkpoint_fault = cache(self._read_rules), cache(self._check_checkpoint)

    def results(self, rounds: Callable[[], Iterable[ExportedRound]]) -> Iterator[Result]:
        """Yield each round's result. `rounds` is called twice: to collect the nonces, and to check the rounds."""
        used: dict[str, _Nonces] = {}
        for seeds in (round_.fairness for round_ in rounds()):
            if seeds.server_seed_hash in used:
                used[seeds.server_seed_hash].add(seeds.nonce)
            else:
                used[seeds.server_seed_hash] = _Nonces(seeds.nonce)
        for round_ in rounds():
            faults: list[str] = []
            unchecked = []
            try:
                faults.extend(self._faults(round_))
            except RulesAltered:
                faults.append("The file has no rules with the hash that it names: they were changed or removed.")
            except OutOfOrder as fault:
                if isinstance(fault.__cause__, BookFileMissing):
                    faults.append("The file lacks a book file that its rules lead to: that was changed or removed.")
                else:
                    unchecked.append(fault.cause)
            except Exception as error:
                faults.append(f"It cannot be read: {unreadable(error)}.")
            seeds = round_.fairness
            if not _is_live(round_):
                nonces = used[seeds.server_seed_hash]
                if nonces.uses(seeds.nonce) > 1:
                    faults.append("Another round has its seeds and its nonce.")
                if seeds.nonce > nonces.lowest and not nonces.uses(seeds.nonce - 1):
                    faults.append(f"The round before it on these seeds, with nonce {seeds.nonce - 1}, is missing.")
            sound = Status.NO_ENGINE if unchecked else Status.VERIFIED if seeds.server_seed else Status.NOT_REVEALED
            yield Result(round_, Status.WRONG if faults else sound, faults or unchecked)

    def _faults(self, exported: ExportedRound) -> Iterator[str]:
        """Describe what is wrong with a round's hashes, summary, seeds, outcome or receipt."""
        self._remember_pot(exported)
        self._book_files.remember(exported)
        records = [event.record(exported.id) for event in exported.events]
        yield from (finding.in_full for finding in check_chain(records))
        server_seed = exported.fairness.server_seed
        try:
            round_ = fold(records, self._rules)
        except Exception as error:
            raise (
                server_seed and engine_fault(records, server_seed, self._rules, self._pots.__getitem__)
            ) or error from None
        with calling_engine(round_.opened.game):
            outcome = None if exported.outcome is None else round_.outcome
        yield from _check_summary(exported, round_, outcome)
        if (
            round_.beacon or round_.hash_chain or round_.opened.table_spin
        ) and round_.opened.nonce != round_.opened.table_spin:
            yield "Its nonce is not its spin's number."
        if round_.hash_chain:
            yield from self.hash_chains.faults(round_, round_.hash_chain)
        elif round_.opened.table_spin and any(
            first <= round_.opened.table_spin for first in self._export.hash_chain_starts.get(round_.opened.game, ())
        ):
            yield "Its spin has no hash chain, although its table had begun to use them."
        if round_.beacon:
            yield from live_spins.beacon_faults(round_, round_.beacon, self._export.chains, self._trusted_chains)
        elif round_.joined and not round_.hash_chain:
            yield from live_spins.bettors_faults(round_, round_.joined.client_seed, exported.first_bettors)
        if server_seed is not None:
            if commitment(server_seed) != round_.opened.server_seed_hash:
                yield "Its server seed is not the one that was committed."
            elif round_.pot_hash and round_.pot_hash not in self._pots:
                yield "The file does not list the pot that it names: its bets were changed or removed."
            else:
                findings = replay(records, server_seed, self._rules, self._pots.__getitem__)
                yield from (finding.in_full for finding in findings)
            if not round_.summary.settled_at:
                yield "Its seed is revealed, but its events stop before it has settled."
        if receipt := exported.receipt:
            root = merkle.climb(merkle.round_leaf(exported.id, round_.summary.head), receipt.path)
            if fault := self._checkpoint_fault(receipt.checkpoint):
                yield f"Its checkpoint, {receipt.checkpoint}, {fault}."
            elif root.hex() != self._checkpoints[receipt.checkpoint].root:
                yield f"It is not what checkpoint {receipt.checkpoint} signed."

    def _remember_pot(self, exported: ExportedRound) -> None:
        if exported.pot:
            self._pots.pop((pot := Pot.of(exported.pot)).hash, None)
            self._pots[pot.hash] = pot
            if len(self._pots) > POTS_REMEMBERED:
                del self._pots[next(iter(self._pots))]

    def _read_rules(self, rules_hash: str) -> Ruleset:
        if digest(document := self._export.rules.get(rules_hash)) != rules_hash:
            raise RulesAltered
        return playable(document, self._book_files.read)

    def _check_checkpoint(self, number: int) -> str:
        """Return what is wrong with a checkpoint, as the end of a sentence, or an empty string."""
        checkpoint, before = self._checkpoints.get(number), self._checkpoints.get(number - 1)
        if checkpoint is None:
            return "is not in the file"
        if not checkpoint.is_intact:
            return "does not match its signature"
        if self._trusted_keys and checkpoint.public_key not in self._trusted_keys:
            return "is signed with another key than the one given"
        return "does not follow the one before it" if before and before.hash != checkpoint.previous else ""


def _is_live(exported: ExportedRound) -> bool:
    opened = exported.events[0].data if exported.events else None
    return isinstance(opened, dict) and bool(opened.get("table_spin"))


def _check_summary(exported: ExportedRound, round_: Round, outcome: object) -> Iterator[str]:
    """Compare the fields beside a round's events with those events.

    An outcome of null claims nothing. A server exports that while the game is out of order.
    """
    summary, seeds = round_.summary, exported.fairness
    claims = {
        "game": (exported.game, summary.game),
        "rules_version": (exported.rules_version, summary.rules_version),
        "stake": (exported.stake, summary.stake),
        "first_stake": (exported.first_stake or round_.opened.stake, round_.opened.stake),
        "payout": (exported.payout, summary.payout),
        "currency": (exported.currency, summary.currency),
        "free_rounds": (exported.free_rounds, summary.free_rounds),
        "jackpots": (exported.jackpots, round_.jackpots_won),
        "outcome": (exported.outcome, outcome),
        "server_seed_hash": (seeds.server_seed_hash, summary.server_seed_hash),
        "client_seed": (seeds.client_seed, round_.client_seed),
        "nonce": (seeds.nonce, summary.nonce),
        "beacon": (seeds.beacon, Beacon.of(round_.beacon, round_.beacon_signature)),
        "hash_chain": (seeds.hash_chain, round_.hash_chain),
    }
    for name, (claimed, recorded) in claims.items():
        if canonical(claimed) != canonical(recorded):
            yield f"Its {name} is not the one in its events."
    if summary.payout not in (None, due := round_.state.payout + round_.from_jackpots):
        yield f"It was paid {summary.payout}, but its outcome pays {due}."
    if seeds.server_seed is None and summary.stake != round_.state.stake:  # With the seed, the replay reports this.
        yield f"It was charged {summary.stake}, but was played for a stake of {round_.state.stake}."
    if summary.game != round_.ruleset.slug:
        yield "Its rules are another game's."
