"""The stored form of events: it gives back what it was given, and it never changes."""

import zlib
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from games.rounds import packing, store
from games.rounds.events import NO_PREVIOUS, Record, hash_of_event
from games.rounds.models import Commit, OpenRound, SettledRound
from games.rounds.packing import PackedCommit, References
from tests.support.play import play_all

ROUND, PLAYER = UUID(int=1), UUID("0190a2b4-0000-7000-8000-00000000002a")
REFERENCES = References(PLAYER, "5e" * 32, "a7" * 32)
NOON = datetime(2026, 1, 31, 12, tzinfo=UTC)
OPENING = f'{{"player":"{PLAYER}","rules_hash":"{"a7" * 32}","server_seed_hash":"{"5e" * 32}","stake":100}}'

stored_text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8) | st.just(f"\1{OPENING}\2")


def history(*events):
    """Chain events, each given as its type, its data and its second."""
    records = []
    for seq, (kind, data, second) in enumerate(events, 1):
        content = (ROUND, seq, kind, 1, data, "worker", NOON + timedelta(seconds=second))
        records.append(Record(*content, hash_of_event(records[-1].hash if records else NO_PREVIOUS, *content)))
    return records


HONEST = history(
    ("RoundOpened", OPENING, 0), ("Drawn", '{"n":"é"}', 1), ("Drawn", "{}", 1), ("RoundSettled", '{"payout":5}', 1)
)


def test_events_with_one_time_share_a_row_that_keeps_only_the_last_hash():
    commits = packing.pack(HONEST, REFERENCES)
    assert [(each.seq, each.head.hex(), each.settles) for each in commits] == [
        (1, HONEST[0].hash, False),
        (2, HONEST[3].hash, True),
    ]
    assert packing.unpack(commits) == {ROUND: HONEST}
    assert list(packing.pack_as_found(HONEST, REFERENCES)) == commits


def test_a_row_that_was_stored_earlier_still_unpacks():
    stored = bytes.fromhex("438d668402bc814530686a01")
    [record] = packing.unpack([PackedCommit(ROUND, 1, NOON, bytes(32), stored, *REFERENCES)])[ROUND]
    assert (record.type, record.version, record.actor, record.data) == ("RoundOpened", 1, "worker", OPENING)
    assert zlib.crc32(packing._DICTIONARY) == 783323327


@given(
    st.lists(
        st.tuples(
            st.integers(0, 3),
            st.one_of(
                st.fixed_dictionaries({"data": stored_text}),
                st.fixed_dictionaries({"type": stored_text}),
                st.fixed_dictionaries({"actor": stored_text}),
                st.fixed_dictionaries({"version": st.integers(-9, 9)}),
                st.fixed_dictionaries({"hash": st.binary(min_size=32, max_size=32).map(bytes.hex)}),
                st.fixed_dictionaries({"at": st.just(NOON)}),
                st.none(),
            ),
        ),
        max_size=3,
    )
)
def test_a_history_that_was_tampered_with_unpacks_exactly_as_it_was_found(changes):
    found = dict(enumerate(HONEST))
    for place, change in changes:
        if change is None:
            found.pop(place, None)
        elif place in found:
            found[place] = replace(found[place], **change)
    records = list(found.values())
    assert packing.unpack(packing.pack_as_found(records, REFERENCES)) == {ROUND: records}


@pytest.mark.parametrize("text", ["", "forged", HONEST[1].hash.upper(), f"{HONEST[1].hash} "])
def test_text_that_is_no_hash_still_breaks_the_chain(text):
    found = [HONEST[0], replace(HONEST[1], hash=text), *HONEST[2:]]
    records = packing.unpack(packing.pack_as_found(found, REFERENCES))[ROUND]
    assert [later.follows(earlier.hash) for earlier, later in pairwise(records)] == [False, False, True]


def test_a_round_is_two_commits_and_moves_from_the_open_table_to_the_settled_one(player):
    round_id = UUID(player.bet()["id"])
    assert (Commit.objects.count(), OpenRound.objects.count(), SettledRound.objects.count()) == (1, 1, 0)
    play_all()
    assert (Commit.objects.count(), OpenRound.objects.count(), SettledRound.objects.count()) == (2, 0, 1)
    types = [record.type for record in store.histories([round_id])[round_id]]
    assert types == ["RoundOpened", "CardDealt", "BallsCalled", "RoundSettled"]
    assert len(Commit.objects.get(seq=1).events) < 64  # less than one of the two hashes that the event names
