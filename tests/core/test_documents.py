import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casino.core import documents
from casino.core.ids import first_id, new_id

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(JSON)
def test_canonical_json_is_what_any_other_implementation_would_write(value):
    assert (
        documents.canonical(value)
        == json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(encoding):
    assert documents.parse('{\r\n"name": "São 🎲"\r\n}\r\n'.encode(encoding)) == {"name": "São 🎲"}


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b'{\n"a": 1,,}', "line 2"),
        (b'{"a": 1, "a": 2}', '"a" appears twice'),
        (b"[NaN]", "NaN"),
        (b"[" * 17 + b"]" * 17, "16 levels"),
        (b"[" * 50_000, "16 levels"),
        (b"9" * 5000, "digits"),
        ('{"name": "São"}'.encode("cp1252"), "UTF-8"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_names_the_cause(raw, cause):
    with pytest.raises(documents.Unreadable, match=cause):
        documents.parse(raw)


def test_quoted_text_cannot_drive_a_terminal():
    assert documents.quote("\x1b[2J\x9b\u202e\ud800").isascii()


@given(st.datetimes(datetime(1971, 1, 1), timezones=st.just(UTC), max_value=datetime(9000, 1, 1)))  # noqa: DTZ001
def test_ids_sort_by_the_microsecond(moment):
    assert first_id(moment) <= new_id(moment) < first_id(moment + timedelta(microseconds=1))
    assert new_id(moment).version == 7
