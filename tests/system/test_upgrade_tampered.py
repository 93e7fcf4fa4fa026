"""An upgrade rewrites history into a new layout. It must not launder tampering, and it must survive being cut off."""

import json

import pytest

from benchmarks.harness import commits
from casino.runtime import ports
from tests.support.api import ADULT, Caller
from tests.support.upgrade.installation import Installation

FORGE_A_PAYOUT = """UPDATE rounds_roundevent SET data = '{"payout":999}' WHERE round = %s AND seq = 4"""
# Each statement is run on a round of its own, in the tables of version 0.1.0.
TAMPERING = (
    "UPDATE rounds_roundevent SET data = replace(data, '\"cursor\":', '\"cursor\":1') WHERE round = %s AND seq = 2",
    "UPDATE rounds_roundevent SET data = replace(data, '\"stake\":100', '\"stake\":10') WHERE round = %s AND seq = 1",
    FORGE_A_PAYOUT,
    "UPDATE rounds_roundevent SET data = '{' WHERE round = %s AND seq = 1",
    "UPDATE rounds_roundevent SET hash = repeat('a', 64) WHERE round = %s AND seq = 2",
    "UPDATE rounds_roundevent SET hash = upper(hash) WHERE round = %s AND seq = 3",
    "UPDATE rounds_roundevent SET at = now() WHERE round = %s AND seq = 3",
    "UPDATE rounds_roundevent SET at = 'infinity' WHERE round = %s AND seq = 3",
    "UPDATE rounds_roundevent SET actor = 'support' WHERE round = %s AND seq = 2",
    "DELETE FROM rounds_roundevent WHERE round = %s AND seq = 3",
    "DELETE FROM rounds_roundevent WHERE round = %s",
    "DELETE FROM rounds_round WHERE id = %s",
    "UPDATE rounds_round SET payout = 999 WHERE id = %s",
    "UPDATE rounds_round SET failures = 1 WHERE id = %s",
    "UPDATE rounds_round SET head = 'forged' WHERE id = %s",
    "UPDATE rounds_round SET server_seed_hash = repeat('b', 64) WHERE id = %s",
    "UPDATE ledger_transfer SET amount = 10 WHERE round = %s AND kind = 'stake'",
)
# Each slice of a copy ends by leaving its place in a comment. This ends the connection there, the first time.
CUT_OFF_THE_COPY = """
    CREATE SCHEMA saboteur;
    CREATE SEQUENCE saboteur.attempts;
    CREATE FUNCTION saboteur.cut_off() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
    BEGIN
        IF current_query() LIKE '%rounds_round_old%' THEN
            IF nextval('saboteur.attempts') = 1 THEN
                PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5);
            END IF;
        END IF;
    END $$;
    GRANT USAGE ON SCHEMA saboteur TO PUBLIC;
    GRANT SELECT ON saboteur.attempts TO PUBLIC;
    CREATE EVENT TRIGGER cut_off ON ddl_command_end WHEN TAG IN ('COMMENT') EXECUTE FUNCTION saboteur.cut_off()
"""


def findings_by_tampering(installation, tampered):
    """Return the code of each finding about a round, with the statement that was run on that round."""
    report = json.loads(installation.run("audit", "--json", expected_status=1))
    return {(tampered[each["round"]], each["code"]) for each in report["findings"] if each["round"]}


@pytest.mark.slow
def test_every_finding_outlasts_an_upgrade_that_was_cut_off_and_run_again(processes, folder):
    port = ports.any_free()
    with commits.unpacked("4aafcbb") as tree:
        old = Installation(processes, folder, port, [str(tree.path)], PYTHONDONTWRITEBYTECODE="")
        up, worker = old.serve(), old.work()
        account = {"username": "victim", "password": "a long password", "date_of_birth": ADULT}
        player = Caller(Caller(server=old.url).post("players", account)["token"], server=old.url)
        rounds = [player.post("rounds", {"game": "bingo", "stake": 100}, wait=10) for _ in range(len(TAMPERING) + 2)]
        assert {each["status"] for each in rounds} == {"settled"}
        tampered = dict(zip((each["id"] for each in rounds[2:]), TAMPERING, strict=True))
        old.run("checkpoint")
        old.stop(worker)
        with old.database() as database:
            database.execute("SET session_replication_role = replica")
            for round_id, statement in tampered.items():
                assert database.execute(statement, [round_id]).rowcount
            database.execute("COMMENT ON TABLE rounds_roundevent IS 'An administrator wrote this'")
            database.execute(CUT_OFF_THE_COPY)
        before = findings_by_tampering(old, tampered)
        old.stop(up)
    assert {statement for statement, _ in before} == set(TAMPERING)

    new = Installation(processes, folder, port)
    new.run("setup", expected_status=2)
    new.run("setup")
    # Version 0.1.0 also blamed the honest row of a round whose events were forged. Its other findings remain.
    assert findings_by_tampering(new, tampered) == before - {(FORGE_A_PAYOUT, "round_row_mismatch")}
    assert (FORGE_A_PAYOUT, "payout_mismatch") in before
