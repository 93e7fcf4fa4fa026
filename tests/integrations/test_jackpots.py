"""A jackpot that is won from an operator's own wallet."""

from tests.integrations.test_own_wallet import books_are_clean
from tests.support.brands import apply_brand
from tests.support.jackpots import MEGA, brand_with, next_player_on, played, server_seed_for


def test_the_wallet_is_sent_one_win_that_includes_the_jackpot(wallet, send_due):
    apply_brand(**brand_with(MEGA | {"currency": "SC", "one_in": 20_000}), wallet={"url": wallet.url})
    with next_player_on(server_seed_for([0], [MEGA | {"one_in": 20_000}])):
        player = wallet.player()
    won = played(player)
    send_due()
    assert (won["jackpots"], won["payout"]) == ([{"slug": "mega", "amount": 10}], won["outcome"]["payout"] + 10)
    assert (wallet.kinds_applied(), wallet.cents()) == (["bet", "win"], 10_000 - 100 + won["payout"])
    assert books_are_clean()
