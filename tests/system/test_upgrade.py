"""Data written by each released commit is upgraded, reads the same, replays its keys, plays on and audits clean.

Both releases are known only by their commands, settings and HTTP, so that no change to the insides needs one here.
"""

import json
import re
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise

import pytest
import requests

from benchmarks.harness import commits
from benchmarks.harness.game_packages import ORIGINALS, import_paths
from casino.core.usage import UsageError
from casino.runtime import ports
from tests.support.api import ADULT, Caller
from tests.support.brands import Operator
from tests.support.processes import eventually
from tests.support.upgrade.answers import differences
from tests.support.upgrade.features.backoffice import Backoffice
from tests.support.upgrade.features.brand import Brand
from tests.support.upgrade.features.tables import AwaitedPick, Beacon
from tests.support.upgrade.features.wallet import OwnWallet
from tests.support.upgrade.history import PASSWORD, PLAYERS, REGISTERED, History
from tests.support.upgrade.installation import Installation, Staff
from tests.support.upgrade.playing import BETS, SLOTS, WHEELS, bet_live, bet_on, play_out, reaching, to_verify


@dataclass(frozen=True)
class Release:
    """A released commit, the processes that it runs, and its features besides those that every release has."""

    commit: str
    roles: tuple[str, ...]
    features: tuple[type, ...] = ()


RELEASES = (
    Release("b75fdc3", roles=("beat", "up", "web", "worker", "worker")),
    Release(  # version 0.1.0
        "4aafcbb",
        roles=("up", "web", "worker", "worker", "worker"),
        features=(Backoffice, AwaitedPick, Beacon, Brand, OwnWallet),
    ),
)
PACKAGES = ("casino", "games", "ledger", "verification")


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield stack


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.commit)
def test_a_releases_data_is_upgraded_reads_the_same_and_plays_on(release, processes, folder, tmp_path, servers):
    port = ports.any_free()
    with commits.unpacked(release.commit) as tree:
        imports = note_imports(tree)
        originals = tree.path / "examples" / "originals"
        paths = [str(tree.path), *(import_paths(originals, tree.path) if originals.exists() else ())]
        # The tree is thrown away, so its many processes may as well share their bytecode.
        old = Installation(processes, folder, port, paths, PYTHONDONTWRITEBYTECODE="")
        past = History(old, tmp_path, release.features, servers)
        past.write()
        every_role_ran_the_tree(old, imports, release.roles)
    # The tree has gone, so nothing below can run it.
    it_holds_some_of_everything(past)

    paths = import_paths(ORIGINALS, tmp_path / "site")
    new = Installation(processes, folder, port, paths, CASINO_TRUSTED_CHAINS=",".join(past.trusted_chains))
    assert "Backed up the database" in new.run("setup")
    new.serve()
    it_reads_the_same(past)
    keys_replay(past)
    for feature in past.features:
        feature.check_at_rest(new)
    assert past.answers.changes() == []  # so no coin, nonce or round has moved
    it_audits_clean(new, past)  # now too, since playing on rewrites what is kept of the open rounds
    credentials_work(new, past)

    new.work()
    for feature in past.features:
        feature.resume(new)
    open_rounds_play_on(past)
    for feature in past.features:
        feature.play_on(new)
    # The comparison that found nothing above does see a payout.
    assert any(change.startswith("waiting: wallet.balance was") for change in past.answers.changes(only="waiting"))
    limits_bind(past)
    new_bets_settle(past)
    rounds = revealed_rounds(past)
    each_is_paid_once_as_verify_says(past, rounds)
    history_was_only_added_to(past, rounds)
    a_checkpoint_follows_the_old_ones(new, past, rounds)
    exports_verify(new, past, tmp_path)
    the_old_key_has_every_right_and_reads_all_history(new, past, rounds)
    old_rounds_are_in_the_report_and_the_leaderboard(new, past, rounds)
    for feature in past.features:
        feature.check_at_the_end(new, rounds)
    it_audits_clean(new, past)
    no_alarm_was_raised(new)
    assert not re.search("Traceback|ERROR", old.output + new.output)


def note_imports(tree):
    """Each of the tree's packages leaves a file named for the process that imports it."""
    (notes := tree.path / "imports").mkdir()
    for package in PACKAGES:
        with (tree.path / package / "__init__.py").open("a") as source:
            source.write(f"\nopen({str(notes / package)!r} + '.%d' % __import__('os').getpid(), 'w').close()\n")
    return notes


def every_role_ran_the_tree(old, imports, roles):
    """By its arguments, because the web's forks share those, and import nothing for themselves."""
    proved = {
        arguments
        for pid, arguments in old.stopped.items()
        if all((imports / f"{package}.{pid}").exists() for package in PACKAGES)
    }
    assert proved == set(old.stopped.values())
    assert tuple(sorted(arguments.split()[0] for arguments in proved)) == roles


def it_holds_some_of_everything(past):
    """Or the checks that go through it could pass by finding nothing."""
    rounds = [round_ for name in PLAYERS for round_ in past.rounds[name]]
    still_open = Counter((each["status"], each["game"]) for each in rounds if each["status"] != "settled")
    assert still_open == Counter(
        [("awaiting_pick", game) for game in ("golden-tiger", "wild-west-riches", "money-wheel")]
        + [("awaiting_spins", game) for game in SLOTS]
        + [("pending", game) for game in ("bingo", "respin-wheel", "fruit-fiesta")]
        + [("awaiting_table", game) for game in ("respin-wheel", "top-slot-wheel")]
    )
    signed = [round_ for name in PLAYERS for round_ in past.rounds[name] if (name, round_["id"]) in past.receipts]
    assert {each["game"] for each in signed if each["fairness"]["server_seed"]} == set(BETS)
    assert {each["game"] for each in signed if each["table_spin"]} == set(WHEELS)
    assert {each["finished_by"] for each in signed} == {None, "support", "expiry"}
    assert len(signed) < len(rounds) - still_open.total()
    assert len(past.checkpoints) >= 2
    assert [each["pending"]["amount"] for each in past.answers["limited", "limits"]["results"] if each["pending"]] == [
        9000
    ]


def it_reads_the_same(past):
    assert past.answers.changes() == []
    slugs = [game["slug"] for game in past.games]
    listed = [game for game in past.callers["anyone"].everything("games") if game["slug"] in slugs]
    assert list(differences(past.games, listed, "games")) == []


def keys_replay(past):
    for each in past.keyed:
        caller = past.callers[each.who]
        again = caller.post(each.path, each.body, key=each.key)
        if each.path == "rounds":
            made = past.answers[each.who, f"rounds/{each.made}"]
            other = another_bet_than(each.body)
        else:
            balance = past.answers["operator", each.path.removesuffix("/credits")]["balance"]
            made = {"id": each.made, "amount": each.body["amount"], "balance": balance}
            other = each.body | {"amount": 1}
        assert again.status == (202 if made.get("status") == "pending" else 201), again.body
        assert list(differences(made, again.body, each.path)) == []
        assert caller.post(each.path, other, key=each.key).refusal == (422, "idempotency_key_reused")


def another_bet_than(bet):
    if "free_rounds" in bet:
        return bet_on(bet["game"])
    if "stake" in bet:
        return bet | {"stake": 2 * bet["stake"]}
    return bet | {"bets": {spot: 2 * stake for spot, stake in bet["bets"].items()}}


def credentials_work(new, past):
    """Old tokens and the operator's key have done so already, in reading."""
    anyone, operator = past.callers["anyone"], past.callers["operator"]
    for name in REGISTERED:
        token = anyone.post("sessions", {"username": name, "password": PASSWORD})["token"]
        assert Caller(token, server=new.url).get("me")["id"] == past.callers[name].id
    assert anyone.post("sessions", {"username": "regular", "password": "another one"}).status == 401
    assert past.signed_out.get("me").status == 401
    enrolled = operator.post("operator/players", {"external_id": "credited", "date_of_birth": ADULT})
    assert (enrolled.status, enrolled["id"]) == (200, past.callers["credited"].id)
    credit = operator.post(f"operator/players/{enrolled['id']}/credits", {"amount": 30, "reason": "Gift"})
    assert credit["balance"] == past.answers["credited", "wallet"]["balance"] + 30
    assert past.staff.is_signed_in
    assert Staff(new.url, *past.staff_sign_in).is_signed_in


def open_rounds_play_on(past):
    for name in past.players:
        player, won = past.callers[name], 0
        if still_open := [each for each in past.rounds[name] if each["status"] != "settled"]:
            for round_ in still_open:
                settled = finish(player, round_)
                assert round_["table_spin"] or settled["finished_by"] is None
                won += settled["payout"]
            wallet = player.get("wallet")
            assert wallet["in_play"] == 0
            if name not in past.opening_balances:  # an operator's own wallet is also being paid older wins
                assert wallet["balance"] == past.answers[name, "wallet"]["balance"] + won


def finish(player, round_):
    """A live bet is left to its table, since a pick would race the clock."""
    return reaching(player, round_["id"], "settled") if round_["table_spin"] else play_out(player, round_["id"])


def limits_bind(past):
    limited = past.callers["limited"]
    assert limited.bet(110).refusal == (403, "limit_reached")
    play_out(limited, limited.bet(100)["id"])
    assert limited.bet(10).refusal == (403, "limit_reached")
    assert past.callers["excluded"].bet().refusal == (403, "self_excluded")


def new_bets_settle(past):
    player = past.callers["regular"]
    live, seeds = bet_live(player, bet_on("money-wheel")), past.answers["regular", "seeds"]
    for nonce, game in enumerate(BETS, seeds["nonce"]):
        placed = player.post("rounds", bet_on(game))
        assert placed.status in (201, 202), placed.body
        fairness = play_out(player, placed["id"])["fairness"]
        assert (fairness["server_seed_hash"], fairness["nonce"]) == (seeds["server_seed_hash"], nonce)
    finish(player, live)


def revealed_rounds(past):
    """Every player's, old and new."""
    for name in past.players:
        rotation, promised = past.callers[name].post("seeds/rotate"), past.answers[name, "seeds"]
        assert rotation["revealed"]["server_seed_hash"] == promised["server_seed_hash"]
        assert rotation["current"]["server_seed_hash"] == promised["next_server_seed_hash"]

    def revealed():  # a table's seed follows its last payout
        rounds = {name: past.callers[name].everything("rounds") for name in past.players}
        return all(round_["fairness"]["server_seed"] for each in rounds.values() for round_ in each) and rounds

    return eventually(revealed)


def each_is_paid_once_as_verify_says(past, rounds):
    for name in past.players:
        player, due = past.callers[name], []
        for round_ in rounds[name]:
            outcome = past.callers["anyone"].post("verify", to_verify(round_))["outcome"]
            assert (round_["outcome"], round_["payout"]) == (outcome, outcome["payout"])
            paid_for = 0 if round_["free_rounds"] else round_["stake"]
            due += [(round_["id"], "stake", -paid_for), (round_["id"], "payout", outcome["payout"])]
        entries = player.everything("wallet/entries")
        moved = [(each["round"], each["kind"], each["amount"]) for each in entries if each["round"]]
        assert sorted(moved) == sorted(each for each in due if each[2])
        assert player.balance == past.opening_balances.get(name, 0) + sum(each["amount"] for each in entries)


def history_was_only_added_to(past, rounds):
    found = []
    for name in past.players:
        player, entries = past.callers[name], past.entries[name]
        found += differences(entries, player.everything("wallet/entries")[-len(entries) :], f"{name}: entries")
        now = {round_["id"]: round_ for round_ in rounds[name]}
        for round_ in past.rounds[name]:
            path = f"rounds/{round_['id']}"
            events = past.answers[name, f"{path}/events"]["results"]
            found += differences(events, player.everything(f"{path}/events")[: len(events)], f"{path}/events")
            if round_["status"] == "settled":
                lasting = {field: round_[field] for field in ("seq", "outcome", "payout", "settled_at")}
                found += differences(lasting, now[round_["id"]], path)
    assert found == []


def a_checkpoint_follows_the_old_ones(new, past, rounds):
    new.run("checkpoint")
    chain = past.callers["anyone"].everything("checkpoints")
    assert len(chain) > len(past.checkpoints)
    assert list(differences(past.checkpoints, chain[-len(past.checkpoints) :], "checkpoints")) == []
    for later, earlier in pairwise(chain):
        assert (later["number"], later["previous"]) == (earlier["number"] + 1, earlier["hash"])
    assert {each["public_key"] for each in chain} == {past.public_key}
    assert sum(each["rounds"] for each in chain) == sum(map(len, rounds.values()))
    for (name, round_id), receipt in past.receipts.items():
        assert list(differences(receipt, past.callers[name].get(f"rounds/{round_id}/receipt").body, round_id)) == []


def exports_verify(new, past, files):
    """Of solo play, of live bets, and of bonuses that one release began and the other finished."""
    of_features = [name for name in ("gold", "sweeps", "owed", "beacon") if name in past.players]
    old_exports = [past.answers[name, "rounds/export"] for name in ("regular", "live", *of_features)]
    new_exports = [
        past.callers[name].get("rounds/export").body for name in ("regular", "live", "spinning", *of_features)
    ]
    chains = [f"--chain={chain}" for chain in past.trusted_chains]
    assert all(round_["receipt"] for export in new_exports for round_ in export["rounds"])
    exports, commands = old_exports + new_exports, []
    for number, export in enumerate(exports):
        (file := files / f"export-{number}.json").write_text(json.dumps(export))
        commands.append(["verify", file, "--public-key", past.public_key, *chains])
    for export, printed in zip(exports, new.run_together(*commands), strict=True):
        revealed = sum(bool(round_["fairness"]["server_seed"]) for round_ in export["rounds"])
        assert f"Rounds: {revealed} verified" in printed


def the_old_key_has_every_right_and_reads_all_history(new, past, rounds):
    operator, player = Operator(past.callers["operator"].token, server=new.url), past.callers["credited"]
    assert operator.credit(player.id, 1, route="debits")["currency"] == "COIN"
    assert operator.session(player.id).balance == operator.balances(player.id)["COIN"]
    assert requests.get(f"{new.url}/metrics", headers={"Authorization": f"Bearer {operator.token}"}, timeout=30).ok
    items, _ = operator.feed()
    settled = [item["id"] for item in items if item["type"] == "round.settled"]
    ours = [name for name in past.players if past.operators[name] == "operator"]
    assert sorted(settled) == sorted(round_["id"] for name in ours for round_ in rounds[name])
    gifts = {entry["id"] for name in ours for entry in past.entries[name] if not entry["round"]}
    assert gifts < {item["id"] for item in items if item["type"] == "transfer.made"}


def old_rounds_are_in_the_report_and_the_leaderboard(new, past, rounds):
    operator = Operator(past.callers["operator"].token, server=new.url)
    ours = {past.callers[name].id: rounds[name] for name in past.players if past.operators[name] == "operator"}
    staked = {player: sum(each["stake"] for each in own if not each["free_rounds"]) for player, own in ours.items()}
    listed = {each["id"] for each in operator.everything("operator/players") if each["status"] == "active"}
    leaders = eventually(lambda: operator.get("operator/leaderboard?by=staked").body.get("results"))
    assert {each["player"]: each["score"] for each in leaders} == {
        player: total for player, total in staked.items() if total and player in listed
    }
    assert sum(each["staked"] for each in operator.everything("operator/reports/games")) == sum(staked.values())


def it_audits_clean(new, past):
    audit, _ = new.run_together(["audit", "--json"], ["rebuild", "--check"])
    report, rounds = json.loads(audit), sum(len(past.callers[name].everything("rounds")) for name in past.players)
    assert (report["findings"], report["rounds"], report["wallets"]) == ([], rounds, past.wallets)


def no_alarm_was_raised(new):
    """The workers found nothing either: above all, they did not take the upgrade for a restore.

    One finding is right. A spin that waits for its beacon throughout the upgrade is late.
    """
    alarms = "SELECT code, detail FROM verification_findingrow UNION SELECT code, detail FROM core_incident"
    with new.database() as database:
        assert [(code, detail) for code, detail in database.execute(alarms) if code != "beacon_late"] == []


def test_a_commit_that_the_clone_lacks_is_named():
    with pytest.raises(UsageError, match="The commit 0000000 is not in the history"), commits.unpacked("0000000"):
        pass
