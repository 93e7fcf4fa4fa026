"""A jackpot goes on growing, and stays checkable, when its early rounds and transfers have been archived."""

from benchmarks.history.old_months import back_at
from tests.archive.histories import DAY, FIRST, archive_all, signed_in_again
from tests.backoffice.test_admin import signed_in
from tests.support.audit import audit_what_is_new, findings
from tests.support.jackpots import amounts, played, player_winning_on
from tests.support.play import command
from tests.verification.test_jackpots import History


def test_a_jackpot_outlives_its_archived_history(archive, superuser):
    with back_at(FIRST + DAY):
        history = History()
        assert audit_what_is_new() == set()
    before = signed_in_again(history.winner).get(f"rounds/{history.won}").body
    assert command("checkpoint")[0] == 0
    archive_all()
    assert superuser("SELECT count(*) FROM ledger_transfer") == [(0,)]
    assert (history.winner.get(f"rounds/{history.won}").body, amounts(history.winner)) == (before, {"mega": 18})

    assert played(player_winning_on(history.operator, 0))["jackpots"] == [{"slug": "mega", "amount": 19}]
    assert (audit_what_is_new(), findings(), command("rebuild", "--check")[0]) == (set(), set(), 0)
    assert signed_in("auditor").get("/admin/ledger/transfer/?brand=acme").status_code == 200

    superuser("UPDATE jackpots_tally SET award = 24 WHERE seq = 1")
    assert ("jackpot_mismatch", history.won) in findings()
