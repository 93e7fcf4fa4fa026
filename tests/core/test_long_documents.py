import io
import json
import tracemalloc
from collections.abc import Iterator
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casino.core import documents, long_documents

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**6), 10**6) | st.text(max_size=200),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=15,
)


def read(raw):
    with patch.object(long_documents, "READ_BYTES", 80):
        members = long_documents.members(io.BytesIO(raw))
        return {name: list(value) if isinstance(value, Iterator) else value for name, value in members}


@given(st.dictionaries(st.text(), VALUES), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_it_reads_what_was_written_wherever_the_parts_fall(document, encoding, is_spaced):
    assert (
        read(json.dumps(document, indent=is_spaced * 20 or None, ensure_ascii=is_spaced).encode(encoding)) == document
    )


@pytest.mark.parametrize(
    "ending",
    [
        b'{"a": tru}]}',
        b'{"a": 1, "a": 2}]}',
        b'1], "rows": 2}',
        b"NaN]}",
        b'"\xff"]}',
        b"[" * 15 + b"]" * 16 + b"}",
        b"1]} 1",
        b'"cut',
    ],
)
def test_a_fault_far_into_it_is_named_as_in_a_short_document(ending):
    raw = b'{"rows": [' + b'{"n": 1},\n' * 100 + b" " * 500 + ending
    with pytest.raises(documents.Unreadable) as whole:
        documents.parse(raw)
    with pytest.raises(documents.Unreadable) as in_parts:
        read(raw)
    assert str(in_parts.value) == str(whole.value)


def test_it_holds_only_a_part_at_a_time():
    stream = io.BytesIO(json.dumps({"rows": [{"text": "x" * 1000}] * 20_000}).encode())
    tracemalloc.start()
    try:
        assert [sum(1 for _ in rows) for _, rows in long_documents.members(stream)] == [20_000]
        assert tracemalloc.get_traced_memory()[1] < stream.tell() / 10
    finally:
        tracemalloc.stop()
