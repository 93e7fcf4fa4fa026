import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from uuid import uuid4

import pytest

from tests.support.api import ADULT, Caller
from tests.support.migrated_folders import copy_template
from tests.support.processes import bare_environment, eventually, run

pytestmark = pytest.mark.slow

MAY_BE_LOST = "Self-exclusions, limits and blocks that were set since"


def test_a_backup_restores_into_a_new_folder_with_retired_seeds_and_keys_that_rotate(processes, folder):
    settings = {"CASINO_RATE_LIMITS": "off", "CASINO_SIMULATED_ROUNDS": 1000}
    old, new = (bare_environment(CASINO_DATA=folder / name, **settings) for name in ("old", "new"))
    up, url = processes.up(env=old)
    operator = Caller(run("operator-key", "crm", env=old).stdout.strip(), server=url)
    of_player = (
        f"operator/players/{operator.post('operator/players', {'external_id': 'a', 'date_of_birth': ADULT})['id']}"
    )
    operator.post(f"{of_player}/credits", {"amount": 10**7, "reason": str(uuid4())})
    player = Caller(operator.post(f"{of_player}/sessions")["token"], server=url)
    while (bonus := player.bet(50, "fruit-fiesta", wait=10))["status"] == "settled":
        pass
    second_id = operator.post("operator/players", {"external_id": "b", "date_of_birth": ADULT})["id"]
    excluded = Caller(operator.post(f"operator/players/{second_id}/sessions")["token"], server=url)
    first_key = re.search(r"Public key: (\w+)", run("checkpoint", env=old).stdout)[1]
    file = folder / "backup.tar"
    assert run("backup", file, env=old).returncode == 0
    assert file.stat().st_mode & 0o777 == 0o600
    assert "already there" in run("backup", file, env=old).stderr
    assert "Stop them first" in run("rotate-keys", env=old).stderr

    def finish():
        player.post(f"rounds/{bonus['id']}/pick", {"choice": 1}, wait=10)
        return player.post(f"rounds/{bonus['id']}/spins", {"through": 100}, wait=10)

    finished = finish()
    shown = {player.post("seeds/rotate")["revealed"]["server_seed_hash"] for _ in range(2)}
    excluded.post("self-exclusion", {"days": 30})
    up.terminate(), up.wait()

    assert "already holds a casino" in run("restore", file, env=old).stderr
    (folder / "cut.tar").write_bytes(file.read_bytes()[:20_000])
    assert "not a whole backup" in run("restore", folder / "cut.tar", env=new).stderr
    restored = run("restore", file, env=new)
    assert restored.returncode == 0, restored.stderr
    assert MAY_BE_LOST not in restored.stdout + restored.stderr
    second_key = re.search(r"public key: (\w+)", run("rotate-keys", env=new).stdout)[1]
    assert (run("audit", env=new).returncode, first_key == second_key) == (0, False)

    _, player.server = processes.up(env=new)
    excluded.server = player.server
    assert excluded.get("me")["status"] == "self_excluded"
    assert player.bet(wait=10)["fairness"]["server_seed_hash"] not in shown
    assert player.get("seeds")["next_server_seed_hash"] not in shown
    assert player.post(f"rounds/{bonus['id']}/pick", {"choice": 1}).refusal == (409, "already_chosen")
    eventually(lambda: player.get(f"rounds/{bonus['id']}")["fairness"]["server_seed"])
    again = player.get(f"rounds/{bonus['id']}")
    assert (finished["finished_by"], again["finished_by"], again["status"]) == (None, "support", "settled")
    run("checkpoint", env=new)
    assert run("audit", env=new).returncode == 0
    (folder / "rounds.json").write_text(json.dumps(player.get("rounds/export").body))
    assert (
        run("verify", folder / "rounds.json", f"--public-key={first_key}", f"--public-key={second_key}").returncode == 0
    )


def copy_folder(source, target):
    subprocess.run(["cp", "--archive", source, target], check=True)


def test_a_data_folder_that_is_put_back_keeps_an_exclusion_which_a_staging_copy_never_gets(processes, folder):
    live, copy, staging, moved = (folder / name for name in ("live", "copy", "staging", "moved"))
    environment = bare_environment(CASINO_DATA=live)
    live.mkdir(mode=0o711), copy_template(live)

    def set_up(data):
        done = run("setup", env=bare_environment(CASINO_DATA=data))
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    @contextmanager
    def serving():
        up, url = processes.up("--no-workers", env=environment)
        yield url
        up.terminate(), up.wait()

    with serving() as url:
        account = {"username": "ana", "password": "a long enough password", "date_of_birth": ADULT}
        player = Caller(Caller(None, server=url).post("players", account)["token"], server=url)
    copy_folder(live, copy), copy_folder(live, staging)
    with serving() as player.server:
        assert player.bet().status == 202
        player.post("self-exclusion", {"days": 30})
    shutil.rmtree(live), copy_folder(copy, live)

    said = set_up(live)
    assert ("Players with new seeds: 1." in said, "lost a self-exclusion" in said, MAY_BE_LOST in said) == (
        True,
        True,
        False,
    )
    with serving() as player.server:
        assert player.bet().refusal == (403, "self_excluded")
    said = set_up(staging)
    assert ("Players with new seeds: 1." in said, "lost a self-exclusion" in said, MAY_BE_LOST in said) == (
        True,
        False,
        True,
    )
    live.rename(moved)
    assert "new seeds" not in set_up(moved)
