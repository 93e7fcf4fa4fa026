import hashlib
import json

import pytest

from casino.backoffice import audit_status
from casino.core import clock
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator
from tests.support.play import command, play_rounds, vector_player
from verification.checkpoints import merkle, signer
from verification.models import GameDay, SignedTotals


def test_a_brand_follows_its_own_salted_totals_to_a_signed_root(casino):
    acme, today = Operator.of(), clock.now().date()
    player = acme.player("SC")
    assert acme.get(f"operator/totals?day={today}").refusal == (404, "not_found")
    play_rounds(vector_player(), 3), play_rounds(player, 1), command("checkpoint")
    play_rounds(player, 1), command("checkpoint"), command("checkpoint")
    proof, paid = acme.get(f"operator/totals?day={today}").body, player.balance - 9800
    figures = proof["signed"]["totals"]["SC"]
    assert figures["games"] == {"bingo": {"rounds": 2, "staked": 200} | ({"paid": paid} if paid else {})}
    assert (list(proof["signed"]["totals"]), figures["transfers"]["credit"]) == (["SC"], 10_000)
    leaf = hashlib.sha256(b"\0" + json.dumps(proof["signed"], sort_keys=True, separators=(",", ":")).encode()).digest()
    assert merkle.climb(leaf, [merkle.Step(**step) for step in proof["path"]]).hex() == proof["checkpoint"]["root"]
    assert proof["checkpoint"] == acme.get("checkpoints")["results"][1]
    assert len({row.salt for row in SignedTotals.objects.all()}) == 3
    assert findings() == set()


def test_an_earlier_releases_history_is_totalled_from_its_rounds_and_not_from_its_reports(casino, superuser):
    play_rounds(player := vector_player(), 3), audit_what_is_new()
    superuser("UPDATE verification_bundle SET totals = NULL")
    signer.sign(clock.now())  # as that release did
    assert (SignedTotals.objects.count(), findings()) == (0, set())
    superuser("UPDATE verification_gameday SET paid = 7")
    play_rounds(player, 1), command("checkpoint")
    assert SignedTotals.objects.get().totals["COIN"]["games"]["bingo"]["staked"] == 400
    assert findings() == {("report_mismatch", None)}


def test_an_edited_report_is_found_at_the_next_checkpoint(casino, superuser):
    play_rounds(vector_player(), 3), audit_what_is_new()
    superuser("UPDATE verification_gameday SET staked = 1")
    signer.keep_up(clock.now())
    assert audit_what_is_new() == {("report_mismatch", None)}
    assert audit_status.current(clock.now()).unresolved["History is as it was signed"] == 1


def test_rebuild_does_not_copy_totals_that_were_edited_after_signing(casino, superuser):
    play_rounds(vector_player(), 3), command("checkpoint")
    superuser("UPDATE verification_signedtotals SET totals = '{}'")
    status, printed = command("rebuild")
    assert (status, "are not as signed" in printed, ("checkpoint_mismatch", None) in findings()) == (1, True, True)


@pytest.mark.parametrize(
    "forgery",
    [
        """INSERT INTO verification_signedtotals (checkpoint, brand, day, salt, totals)
           SELECT 999, brand, day, salt, '{}' FROM verification_signedtotals""",
        "UPDATE verification_bundle SET totalled_in = 0 WHERE totalled_in IS NULL",
    ],
    ids=["inserted totals", "a bundle left out"],
)
def test_totals_that_name_no_real_checkpoint_are_found_and_never_copied(casino, superuser, forgery):
    play_rounds(player := vector_player(), 3), command("checkpoint"), play_rounds(player, 1), audit_what_is_new()
    superuser(forgery)
    assert (command("rebuild")[0], GameDay.objects.get().staked) == (1, 400)
    assert ("totals_mismatch", None) in findings()
