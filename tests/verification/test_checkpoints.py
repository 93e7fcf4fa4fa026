import hashlib
import json
from dataclasses import asdict
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from casino.core import clock
from casino.core.usage import UsageError
from tests.support.api import Caller, new_player
from tests.support.audit import audit_what_is_new, findings, halve_a_bingo_win, mend_bundles
from tests.support.play import command, play_rounds, vector_player
from verification import continuous_audit
from verification.checkpoints import anchor, merkle, signatures, signer
from verification.models import Checkpoint, FindingRow


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def rfc_6962_root(leaves):
    if len(leaves) < 2:
        return leaves[0] if leaves else hashlib.sha256().digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + rfc_6962_root(leaves[:split]) + rfc_6962_root(leaves[split:])).digest()


@pytest.fixture
def signed(casino, monkeypatch):
    """Five rounds under one checkpoint, of which the third won 150."""
    monkeypatch.setattr(continuous_audit, "BATCH_SIZE", 3)
    player = vector_player()
    round_ids = play_rounds(player, 5)
    assert "Signed checkpoint 1. Rounds: 5." in command("checkpoint")[1]
    return player, round_ids[2]


def test_trees_are_those_of_rfc_6962_and_every_path_leads_to_the_root():
    for size in range(20):
        leaves = list(map(merkle.leaf, range(size)))
        tree = merkle.Tree(leaves)
        assert tree.root == rfc_6962_root(leaves)
        assert all(merkle.climb(leaf, tree.path(index)) == tree.root for index, leaf in enumerate(leaves))


def test_an_outsider_can_follow_a_receipt_to_a_published_signature(signed):
    player, round_id = signed
    command("checkpoint")
    second, first = Caller().get("checkpoints")["results"]
    assert (first["previous"], second["previous"], second["rounds"]) == ("", first["hash"], 0)
    statement = canonical({name: value for name, value in first.items() if name not in ("hash", "signature")})
    assert hashlib.sha256(statement).hexdigest() == first["hash"]
    Ed25519PublicKey.from_public_bytes(bytes.fromhex(first["public_key"])).verify(
        bytes.fromhex(first["signature"]), statement
    )

    receipt, head = player.get(f"rounds/{round_id}/receipt"), player.everything(f"rounds/{round_id}/events")[-1]["hash"]
    climbed = hashlib.sha256(b"\0" + canonical({"round": round_id, "head": head})).digest()
    assert (receipt["leaf"], receipt["checkpoint"]) == (climbed.hex(), first)
    for step in receipt["path"]:
        other = bytes.fromhex(step["hash"])
        climbed = hashlib.sha256(b"\1" + (other + climbed if step["side"] == "left" else climbed + other)).digest()
    assert climbed.hex() == first["root"]


def test_a_receipt_is_only_its_players_and_only_once_signed(signed):
    player, round_id = signed
    assert new_player().get(f"rounds/{round_id}/receipt").refusal == (404, "not_found")
    [newer] = play_rounds(player, 1)
    audit_what_is_new()
    assert player.get(f"rounds/{newer}/receipt").refusal == (409, "wrong_state")


def test_workers_sign_at_intervals_and_only_if_something_is_new(signed):
    now = clock.now()
    signer.keep_up(now + timedelta(hours=1))
    play_rounds(signed[0], 1), audit_what_is_new()
    signer.keep_up(now + timedelta(seconds=30))
    assert Checkpoint.objects.count() == 1
    signer.keep_up(now + timedelta(seconds=61))
    assert (Checkpoint.objects.get(number=2).rounds, anchor.read().number, findings()) == (1, 2, set())


def test_before_a_checkpoint_a_consistent_rewrite_cannot_be_seen(casino, superuser):
    player = vector_player()
    halve_a_bingo_win(superuser, play_rounds(player, 5)[2], player.id)
    assert findings() == set()


def test_a_consistent_rewrite_is_caught_however_much_is_mended(signed, superuser, settings):
    player, round_id = signed
    halve_a_bingo_win(superuser, round_id, player.id)
    assert findings() == {("checkpoint_mismatch", round_id), ("checkpoint_mismatch", None)}

    root, of_totals = mend_bundles(), ("totals_mismatch", None)
    assert findings() == {("checkpoint_mismatch", None), of_totals}

    superuser("UPDATE verification_checkpoint SET root = %s", root)
    assert findings() == {("checkpoint_forged", None), of_totals}

    ours, settings.SIGNING_KEY = settings.SIGNING_KEY, "the intruder's own key, long enough"
    forged = signatures.sign(number=1, previous="", root=root, rounds=5, transfers=8, now=clock.now())
    settings.SIGNING_KEY = ours
    superuser("DELETE FROM verification_checkpoint")
    Checkpoint.objects.create(**asdict(forged))
    assert findings() == {("checkpoint_forged", None), ("checkpoint_missing", None), of_totals}


@pytest.mark.parametrize("dropped", [(1,), (2,), (3,), (1, 2, 3)])
def test_a_dropped_checkpoint_is_named_and_no_later_one_hides_it(signed, superuser, dropped):
    for _ in range(2):
        play_rounds(signed[0], 1), command("checkpoint")
    superuser("DELETE FROM verification_checkpoint WHERE number = ANY(%s)", list(dropped))
    superuser("UPDATE verification_bundle SET checkpoint = NULL WHERE checkpoint = ANY(%s)", list(dropped))
    for _ in range(2):
        assert findings() == {("checkpoint_missing", None), ("totals_mismatch", None)}  # which it had signed
        missing = FindingRow.objects.get(code="checkpoint_missing")
        assert missing.detail == f"Checkpoint {dropped[-1]} has been dropped or replaced."
        command("checkpoint")


def test_a_deleted_round_is_named_even_if_it_was_the_last_and_its_nonce_is_mended(signed, superuser):
    last = signed[0].get("rounds")["results"][0]["id"]
    for table, column in (("rounds_commit", "round"), ("rounds_settledround", "id"), ("ledger_transfer", "round")):
        superuser(f"DELETE FROM {table} WHERE {column} = %s", last)
    superuser("UPDATE seeds_currentpair SET nonce = 4")
    command("rebuild")
    assert findings() == {("checkpoint_mismatch", last), ("checkpoint_mismatch", None)}


def test_coins_slipped_in_past_the_queue_are_named(signed, superuser):
    signed[0].post("wallet/daily-bonus")
    superuser("DELETE FROM core_logentry")
    assert findings() == {("not_covered", None)}


def test_an_earlier_signing_key_counts_only_while_it_is_trusted(signed, settings):
    earlier, settings.SIGNING_KEY = (
        command("checkpoint", "--print-key")[1].strip(),
        "a newer key of at least 32 characters",
    )
    with pytest.raises(UsageError, match="CASINO_TRUSTED_KEYS"):
        command("checkpoint")
    assert findings() == {("checkpoint_forged", None)}
    settings.TRUSTED_KEYS = [earlier]
    command("checkpoint")
    assert findings() == set()


def test_an_audit_with_no_anchor_says_so(signed, settings, tmp_path, capsys):
    settings.ANCHOR_FOLDER = str(tmp_path)
    assert (findings(), "There is no anchor" in capsys.readouterr().err) == (set(), True)
