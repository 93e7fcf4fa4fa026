"""Writes an export, a page of rounds at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

import msgspec

from casino.core.refusals import Refusal
from games.rounds import history
from games.rounds.events import ProgressiveJackpotWon
from games.rounds.live_bets import first_bettors
from games.rounds.queries import read, revealed_seeds
from games.rounds.schemas import Beacon
from games.rounds.state import Round, RoundHeader
from games.rules.faults import calling_engine
from games.rules.queries import document_of
from games.sdk.tables import PotEntry
from games.tables import pots
from games.tables.models import BeaconChain, HashChain
from verification.checkpoints.receipts import receipts
from verification.checkpoints.signatures import SignedCheckpoint
from verification.exports.book_files import BookFilesOfPage
from verification.exports.layout import FORMAT, ExportedEvent, ExportedReceipt, ExportedRound, ExportedSeeds

_json = msgspec.json.encode


def export(pages: Iterable[Sequence[UUID]], now: datetime) -> Iterator[bytes]:
    """Yield the parts of one JSON document that holds these pages of rounds, with a round to a line."""
    rules: dict[str, Mapping[str, Any]] = {}
    checkpoints: dict[int, SignedCheckpoint] = {}
    yield b'{"format":%s,"exported_at":%s,"rounds":[' % (_json(FORMAT), _json(now))
    separator = b""
    for ids in pages:
        if ids:
            yield separator + b",".join([b"\n" + _json(each) for each in _page(ids, rules, checkpoints)])
            separator = b","
        else:
            yield b" "  # so that a proxy keeps the download open while other brands' rounds are passed over
    chains = dict(BeaconChain.objects.values_list("hash", "parameters"))
    yield b'\n],\n"rules":%s,\n"chains":%s,' % (_json(rules), _json(chains))
    yield b'\n"hash_chain_starts":%s,' % _json(_hash_chain_starts({document["slug"] for document in rules.values()}))
    yield b'\n"checkpoints":%s}\n' % _json(list(checkpoints.values()))


def _hash_chain_starts(games: Iterable[str]) -> dict[str, list[int]]:
    starts = defaultdict(list)
    for game, first_spin in (
        HashChain.objects.filter(table__in=games).order_by("first_spin").values_list("table", "first_spin")
    ):
        starts[game].append(first_spin)
    return starts


def _page(
    ids: Sequence[UUID], rules: dict[str, Mapping[str, Any]], checkpoints: dict[int, SignedCheckpoint]
) -> Iterator[ExportedRound]:
    """Yield these rounds as they are exported, and add what they refer to to `rules` and `checkpoints`."""
    # The events are read last, so that a round which has a receipt or a revealed seed also has all of them.
    proofs, summaries = receipts(ids), history.summaries(ids)
    seeds = revealed_seeds({summary.server_seed_hash for summary in summaries.values()})
    bettors_of, listed_pots, book_files = cache(first_bettors), set[str](), BookFilesOfPage()
    for round_id, records in history.histories(ids).items():
        receipt = None
        if proof := proofs.get(round_id):
            checkpoints[proof.checkpoint.number] = proof.checkpoint
            receipt = ExportedReceipt(proof.checkpoint.number, proof.path)
        row, outcome, client_seed, beacon = summaries[round_id], None, None, None
        first_stake, hash_chain, has_first_bettors, pot_hash = None, None, False, None
        jackpots: tuple[ProgressiveJackpotWon, ...] = ()
        round_: RoundHeader | None = None
        # What is damaged goes out as it is, for `verify` to say so. A game that is out of order has no outcome.
        with suppress(Refusal), calling_engine(row.game):
            round_ = read(records)
            row, client_seed, rules_hash = round_.summary, round_.client_seed, round_.opened.rules_hash
            first_stake, jackpots = round_.opened.stake, round_.jackpots_won
            beacon = Beacon.of(round_.beacon, round_.beacon_signature)
            hash_chain, pot_hash = round_.hash_chain, round_.pot_hash
            has_first_bettors = bool(round_.joined and not (beacon or hash_chain))
            rules[rules_hash] = rules.get(rules_hash) or document_of(rules_hash)
            outcome = msgspec.Raw(_json(round_.outcome)) if isinstance(round_, Round) else None
        # A spin is revealed even while one of its bets is set aside. That bet can be checked once it has settled.
        server_seed = None if row.table_spin and not row.settled_at else seeds.get(row.server_seed_hash)
        fairness = ExportedSeeds(row.server_seed_hash, client_seed, row.nonce, server_seed, beacon, hash_chain)
        events = list(map(ExportedEvent.of, records))
        yield ExportedRound(
            id=round_id,
            game=row.game,
            rules_version=row.rules_version,
            stake=row.stake,
            payout=row.payout,
            outcome=outcome,
            fairness=fairness,
            events=events,
            receipt=receipt,
            currency=row.currency,
            free_rounds=row.free_rounds,
            first_bettors=bettors_of(row.server_seed_hash) if has_first_bettors else None,
            first_stake=first_stake,
            jackpots=jackpots,
            pot=_entries_unless_listed(pot_hash, listed_pots),
            book_files=book_files.to_list_with(round_, records, server_seed) if isinstance(round_, Round) else (),
        )


def _entries_unless_listed(pot_hash: str | None, listed: set[str]) -> tuple[PotEntry, ...] | None:
    """Return a pot's entries once in each page, since listing them with each of 2,000 bets would take 140 MB."""
    if pot_hash and pot_hash not in listed:
        listed.add(pot_hash)
        with suppress(pots.PotMissing):
            return pots.by_hash(pot_hash).entries
    return None
