"""Packs the events that one transaction adds to a round into one row, and unpacks them again.

A row is kept small in three ways. Its events are compressed. It holds only the last event's hash, because the others
follow from the events and from the row before. And where the events spell out the round's player, seed or rules, a
single character stands for the text, which the row's own references give back.

The format is stored history, so it can never change.
"""

import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple
from uuid import UUID

from msgspec import Struct

from games.rounds.events import NO_PREVIOUS, Record, RoundSettled, hash_of_event

UNREADABLE = "Unreadable"  # the type of the one event that stands in for a row which cannot be unpacked

_SEPARATOR = "\0"  # JSON escapes this character, and PostgreSQL's text cannot hold it
_FIELDS_PER_EVENT = 4
_PLAYER, _SEED, _RULES = _PLACEHOLDERS = "\1", "\2", "\3"  # JSON escapes these too
_WINDOW_BITS = -12  # a raw DEFLATE stream, with a window of 4 KB
_MEMORY_LEVEL = 5
_HEX_DIGEST = re.compile("[0-9a-f]{64}")

# One commit is too short to compress well, so DEFLATE starts from the text that most commits share.
_DICTIONARY = (
    b'PlayerAwaited\x001\x00worker\x00{"expires_at":"20'
    b'OptionPicked\x001\x00player\x00{"choice":SpinsRequested\x001\x00player\x00{"through":'
    b'SpinJoined\x003\x00worker\x00{"client_seed":"","signature":null}\x00'
    b'WheelSpun\x001\x00worker\x00{"boost":1,"cursor":1,"spot":"1","stops":[],"top_slot":null},"prizes":["seal":"'
    b'NumbersDrawn\x001\x00worker\x00{"cursor":10,"outcome":{"balls":[],"hits":['
    b'"]],"line_wins":[{"jackpot":null,"length":3,"line":,"symbol":"wild","wilds":0,"win":'
    b'}],"multiplier":1,"scatters":[false,false,false],"win":0},"spins_awarded":'
    b'FreeSpinPlayed\x001\x00worker\x00{"cursor":5,"spin":{"steps":[{"grid":[["","],["'
    b'"]],"multiplier":1,"scatter_win":0,"scatters":0,"spins_won":0,"wins":[]}],"stops":[],"win":0}}\x00'
    b'","ways":1,"win":{"bets":{"selection":{"numbers":[],"risk":"'
    b'RoundOpened\x001\x00player\x00{"bet":{"stake":100},"client_seed":"'
    b'RoundOpened\x004\x00player\x00{"beacon":null,"bet":{"stake":100},"client_seed":"'
    b'","currency":"COIN","external":false,"free_rounds":null,"game":"bingo","nonce":'
    b',"player":"\x01","rules_hash":"\x03","rules_version":1,"server_seed_hash":"\x02","stake":100'
    b',"table_seq":null,"table_spin":null}'
    b'CardDealt\x001\x00worker\x00{"card":[],"cursor":25}\x00BallsCalled\x001\x00worker\x00{"balls":['
    b'],"cursor":63,"line_cells":[],"pay100":0,"payout":0}\x00RoundSettled\x001\x00worker\x00{"payout":0}'
)


class References(NamedTuple):
    """What a round's first row refers to, and so need not spell out. Later rows refer only to the player."""

    player_id: UUID
    server_seed_hash: str | None = None
    rules_hash: str | None = None


class PackedCommit(Struct, frozen=True):
    """A row of `Commit`. The store turns the two hashes into the numbers of the rows that hold them."""

    round: UUID
    seq: int
    at: datetime
    head: bytes
    events: bytes
    player_id: UUID
    server_seed_hash: str | None
    rules_hash: str | None
    settles: bool = False


def pack(records: Sequence[Record], references: References) -> list[PackedCommit]:
    """Pack events that have just been added to one round. Events that have the same time share a row."""
    return [_commit_of(list(together), references) for _, together in groupby(records, attrgetter("at"))]


def pack_as_found(records: Sequence[Record], references: References) -> Iterator[PackedCommit]:
    """Pack a round's whole history so that it unpacks exactly as given, even if it has been tampered with.

    An event whose hash is wrong ends its row, so that the wrong hash is stored and is not replaced by the right one.
    """
    previous, together = NO_PREVIOUS, []
    for record, following in zip(records, [*records[1:], None], strict=False):
        together.append(record)
        is_continued = following is not None and (following.seq, following.at) == (record.seq + 1, record.at)
        if not (is_continued and record.follows(previous)):
            yield _commit_of(together, references)
            together = []
        previous = record.hash


def unpack(commits: Iterable[PackedCommit]) -> dict[UUID, list[Record]]:
    """Return each round's events, given its rows in order."""
    histories: dict[UUID, list[Record]] = {}
    for commit in commits:
        records = histories.setdefault(commit.round, [])
        *earlier, last = _events_of(commit)
        for seq, event in enumerate(earlier, commit.seq):
            content = (commit.round, seq, *event, commit.at)
            records.append(Record(*content, hash_of_event(records[-1].hash if records else NO_PREVIOUS, *content)))
        records.append(Record(commit.round, commit.seq + len(earlier), *last, commit.at, commit.head.hex()))
    return histories


def _binary_hash(text: str) -> bytes:
    """Return a hash as 32 bytes. Text that is not a hash at all becomes a hash that matches no event."""
    return bytes.fromhex(text) if _HEX_DIGEST.fullmatch(text) else hashlib.sha256(text.encode()).digest()


def _commit_of(records: Sequence[Record], references: References) -> PackedCommit:
    first = records[0]
    text = _SEPARATOR.join(field for each in records for field in (each.type, str(each.version), each.actor, each.data))
    player_id, seed_hash, rules_hash = references
    # Only tampering can have put a placeholder's character into an event, and such an event is kept as it is.
    if first.seq == 1 and seed_hash and rules_hash and not any(each in text for each in _PLACEHOLDERS):
        text = text.replace(str(player_id), _PLAYER).replace(seed_hash, _SEED).replace(rules_hash, _RULES)
    else:
        seed_hash = rules_hash = None
    compressor = zlib.compressobj(wbits=_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=_DICTIONARY)
    return PackedCommit(
        round=first.round,
        seq=first.seq,
        at=first.at,
        head=_binary_hash(records[-1].hash),
        events=compressor.compress(text.encode()) + compressor.flush(),
        player_id=player_id,
        server_seed_hash=seed_hash,
        rules_hash=rules_hash,
        settles=any(each.type == RoundSettled.__name__ for each in records),
    )


def _events_of(commit: PackedCommit) -> list[tuple[str, int, str, str]]:
    """Return the type, version, data and actor of each event in a row."""
    try:
        text = zlib.decompressobj(_WINDOW_BITS, _DICTIONARY).decompress(commit.events).decode()
        if commit.server_seed_hash or commit.rules_hash:
            text = text.replace(_PLAYER, str(commit.player_id))
            text = text.replace(_SEED, commit.server_seed_hash or "").replace(_RULES, commit.rules_hash or "")
        fields = text.split(_SEPARATOR)
        columns = [fields[place::_FIELDS_PER_EVENT] for place in range(_FIELDS_PER_EVENT)]
        return [(kind, int(version), data, actor) for kind, version, actor, data in zip(*columns, strict=True)]
    except (zlib.error, ValueError):
        return [(UNREADABLE, 0, "null", "")]
