"""What a finding tells its reader: which value is the right one, and whether a rebuild mends it."""

from dataclasses import replace

import pytest

from casino.core.models import StaffLogEntry
from games.rounds.events import RoundSettled
from games.rounds.models import RoundRow
from tests.support.audit import findings, rewrite_events
from tests.support.play import command, play_rounds, vector_player
from tests.support.tampering import tamper
from verification.findings import REMEDY
from verification.models import Alert, FindingRow

FORGE_THE_EVENT = """UPDATE events SET data = '{"payout":999}' WHERE round = %s AND type = 'RoundSettled'"""


@pytest.fixture
def won_150(casino):
    return play_rounds(vector_player(), 3)[2]


def values(code):
    return sorted(FindingRow.objects.filter(code=code).values_list("expected", "recorded"))


def test_a_payout_forged_in_the_events_does_not_make_the_honest_ledger_and_row_look_wrong(won_150, superuser):
    tamper(superuser, FORGE_THE_EVENT, won_150)
    assert findings() == {("hash_chain_broken", won_150), ("payout_mismatch", won_150)}
    assert values("payout_mismatch") == [("150", "999")]
    status, printed = command("rebuild")
    assert (status, "Expected payout 999" in printed, RoundRow.objects.get(id=won_150).payout) == (1, False, 150)


def test_a_ledger_that_differs_from_forged_events_is_held_to_the_payout_that_the_seeds_give(won_150, superuser):
    tamper(superuser, FORGE_THE_EVENT, won_150)
    superuser("UPDATE ledger_transfer SET amount = 777 WHERE round = %s AND kind = 'payout'", won_150)
    findings()
    assert values("payout_mismatch") == [("150", "777"), ("150", "999")]


def test_a_stake_forged_in_the_events_is_never_given_as_expected(won_150, superuser):
    tamper(
        superuser, "UPDATE events SET data = replace(data, '\"stake\":100', '\"stake\":200') WHERE round = %s", won_150
    )
    findings()
    assert values("stake_mismatch") == [("unknown", "100, where the altered events give 200")]
    assert [expected for expected, _ in values("round_row_mismatch")] == ["unknown"]
    assert not FindingRow.objects.filter(mendable=True).exists()


def test_rebuild_does_not_copy_events_whose_hashes_were_mended_but_which_the_seeds_contradict(won_150, superuser):
    rewrite_events(superuser, won_150, lambda event: RoundSettled(999) if isinstance(event, RoundSettled) else event)
    superuser("UPDATE ledger_transfer SET amount = 999 WHERE round = %s AND kind = 'payout'", won_150)
    assert (command("rebuild")[0], RoundRow.objects.get(id=won_150).payout) == (1, 150)


def test_a_row_that_differs_from_altered_events_in_another_field_is_still_reported(won_150, superuser):
    head = RoundRow.objects.get(id=won_150).head
    rewrite_events(superuser, won_150, lambda e: replace(e, balls=e.balls[::-1]) if hasattr(e, "balls") else e)
    superuser("UPDATE rounds_settledround SET head = %s WHERE id = %s", head, won_150)
    assert findings() == {("outcome_mismatch", won_150), ("round_row_mismatch", won_150)}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE ledger_wallet SET balance = 1",
        "UPDATE rounds_settledround SET seq = 9 WHERE payout = 150",
        "UPDATE seeds_currentpair SET nonce = 1",
        "UPDATE verification_gameday SET staked = 1",
    ],
)
def test_a_finding_that_rebuild_mends_says_so_before_and_after(won_150, superuser, settings, damage):
    settings.ALERT_EMAILS = ["audit@example.com"]
    command("checkpoint")
    superuser(damage)
    assert REMEDY in command("audit")[1]
    assert (FindingRow.objects.get().mendable, REMEDY in Alert.objects.get().text) == (True, True)
    command("rebuild", "--check")
    assert FindingRow.objects.get().status == "open"
    assert "Mended: 1." in command("rebuild")[1]
    finding = FindingRow.objects.get()
    assert finding.status == "resolved"
    assert StaffLogEntry.objects.get(subject=f"finding {finding.id}").reason == "Mended by rebuilding it from history."
    superuser(damage)
    findings()
    assert FindingRow.objects.get().status == "open"


def test_a_finding_that_rebuild_cannot_mend_does_not_say_that_it_can(won_150, superuser):
    superuser("UPDATE seeds_currentpair SET nonce = 9")
    status, printed = command("audit")
    assert (status, REMEDY in printed) == (1, False)
