import hashlib
import hmac

import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.sdk.stream import Seeds, Stream, commitment
from tests.support.vectors import vector

STREAM = vector("stream")


def stream_for(case, cursor=0):
    return Stream(Seeds(STREAM["server_seed"], case["client_seed"], case["nonce"]), cursor)


def test_the_commitment_is_the_published_one():
    assert commitment(STREAM["server_seed"]) == STREAM["server_seed_hash"]


@pytest.mark.parametrize("case", STREAM["cases"])
def test_draws_match_the_vectors(case):
    stream = stream_for(case)
    assert [str(stream.below(int(n))) for n in case["below"]] == case["draws"]
    assert stream.cursor == case["cursor_after"]


def test_the_seal_matches_the_vector_and_uses_no_cursor():
    stream = stream_for(STREAM["seal"])
    assert stream.seal(STREAM["seal"]["options"]) == STREAM["seal"]["seal"]
    assert stream.cursor == 0


@given(st.text(max_size=80), st.text(max_size=64), st.integers(0, 2**53), st.integers(0, 10**6))
def test_a_word_is_the_start_of_a_plain_hmac_at_any_cursor(server_seed, client_seed, nonce, cursor):
    message = f"{client_seed}-{nonce}-{cursor}".encode()
    expected = hmac.new(server_seed.encode(), message, hashlib.sha256).hexdigest()[:16]
    assert Stream(Seeds(server_seed, client_seed, nonce), cursor).word() == int(expected, 16)


@pytest.mark.parametrize(("weights", "index"), [([17, 20], 1), ([18, 19], 0), ([10, 7, 1, 19], 2)])
def test_weighted_takes_the_first_total_beyond_the_point(weights, index):
    # The first vector draws 17 below 37.
    assert stream_for(STREAM["cases"][0]).weighted(weights, 1) == [index]


def test_seeds_never_print_the_server_seed():
    assert "c0ffee" not in repr(Seeds("c0ffee", "client", 0))
