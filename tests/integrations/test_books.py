"""A game of books that is played through Stake Engine's protocol, from an operator's own wallet."""

from tests.integrations.test_own_wallet import books_are_clean
from tests.support.books import FrontEnd, publish_books, worker_in_a_thread


def test_the_balance_has_a_collected_win_before_and_after_the_wallet_is_sent_it(wallet, send_due, tmp_path):
    publish_books(tmp_path)
    front = FrontEnd(wallet.operator, wallet.operator.enrol("ada"), wallet_token="token of ada")
    with worker_in_a_thread():
        assert front.call("wallet/authenticate")["balance"]["amount"] == 100_000_000
        placed = front.play(200_000)
        assert placed["balance"]["amount"] == 80_000_000
        after = 80_000_000 + placed["round"]["payout"]
        assert front.call("wallet/end-round")["balance"]["amount"] == after
    send_due()
    assert [front.call(f"wallet/{route}")["balance"]["amount"] for route in ("end-round", "balance")] == [after] * 2
    assert (wallet.kinds_applied(), wallet.cents() * 10_000, books_are_clean()) == (["bet", "win"], after, True)
