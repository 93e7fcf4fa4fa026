import json
import re
import signal
import subprocess

import psutil
import pytest

from casino.runtime.servers import Postgres, Valkey
from tests.support.api import ADULT, Caller
from tests.support.processes import alive, bare_environment, command_of, eventually, kill_all, run


def register(url):
    account = {"username": "ada", "password": "a long password", "date_of_birth": ADULT}
    return Caller(Caller(server=url).post("players", account)["token"], server=url)


def port_of(url):
    return int(url.rpartition(":")[2])


def rounds_outside_the_hall(environment):
    """Count the rounds of every other game, because the demo's bots go on betting in the hall."""
    return int(
        run("shell", "-v0", "-c", "print(RoundRow.objects.exclude(game='bingo-hall').count())", env=environment).stdout
    )


@pytest.mark.slow
def test_one_command_runs_a_demo_and_ctrl_c_stops_it_keeping_everything(processes, folder):
    environment = bare_environment(CASINO_DATA=folder / "a folder, with spaces")
    up, url = processes.up("--demo", env=environment)
    assert re.search(r"as operator, with the password \w{20}", up.output)
    sign_ins = re.findall(r"^  (operator|support|auditor|player) +(\S+) +(\w{20})$", up.output, re.MULTILINE)
    assert len(sign_ins) == 4
    [curl] = re.findall(r"^  curl .*", up.output, re.MULTILINE)
    placed = json.loads(subprocess.check_output(f"{curl} -s --noproxy '*' -H 'Prefer: wait=10'", shell=True))
    assert placed["status"] == "settled"
    visitor = Caller(re.search(r"Bearer ([^']+)", curl)[1], server=url)
    assert visitor.post("seeds/rotate").status == 200, "a browser could not start its own seeds for the first spin"

    family = up.family()
    listening = [each for process in alive(family) for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert (folder / "a folder, with spaces" / "secrets.json").stat().st_mode & 0o777 == 0o600
    assert re.fullmatch(r"ok_\S+\n", run("operator-key", "crm", env=environment).stdout)
    rounds = rounds_outside_the_hall(environment)
    assert "already running" in run("up", "--port=1", env=environment).stderr
    heard = "from casino.core.heartbeat import alive; print(alive())"
    assert run("shell", "-v0", "-c", heard, env=environment).stdout == "{'play': 1, 'audit': 1, 'beat': 1}\n"
    assert not list(up.log.parent.glob("celerybeat*")), "beat kept a file in the folder that it was started in"

    up.send_signal(signal.SIGINT)
    assert up.wait(60) == 0
    eventually(lambda: not alive(family), seconds=5)
    assert not re.search("Traceback|WARNING|ERROR", up.output)

    again, _ = processes.up("--demo", env=environment, port=port_of(url))
    assert "with the password" not in again.output
    assert all(password in again.output for _, _, password in sign_ins)
    assert rounds_outside_the_hall(environment) == rounds > 301
    audited = json.loads(run("audit", "--json", env=environment).stdout)
    assert audited["rounds"] > rounds
    assert audited["findings"] == []
    waiting = "OpenRound.objects.exclude(status='settled').exclude(game='bingo-hall')"
    statuses = f"print(*sorted({waiting}.values_list('status', flat=True)))"
    assert run("shell", "-v0", "-c", statuses, env=environment).stdout.split() == [
        "awaiting_pick",
        *["awaiting_spins"] * 2,
    ]


@pytest.mark.slow
@pytest.mark.parametrize("victims", ["up alone", "everything", "all but the servers"])
def test_the_next_start_after_kill_9_keeps_all_data(processes, migrated_folder, victims):
    environment = bare_environment(CASINO_DATA=migrated_folder)
    up, url = processes.up(env=environment)
    player = register(url)
    placed = player.bet(wait=10)
    family = up.family()
    chosen = {"up alone": [up], "everything": family}.get(victims) or [
        each for each in family if "casino" in command_of(each)
    ]
    kill_all(chosen)

    again, _ = processes.up(env=environment, port=port_of(url))
    assert player.get(f"rounds/{placed['id']}").body == placed.body
    assert player.bet(wait=10).status == 201
    again.terminate()
    assert again.wait(60) == 0
    eventually(lambda: not alive(family), seconds=10)


@pytest.mark.slow
def test_a_killed_up_leaves_nothing_running(processes, migrated_folder):
    up, _ = processes.up(env=bare_environment(CASINO_DATA=migrated_folder))
    family = up.family()
    up.kill()
    eventually(lambda: not alive(family), seconds=30)


@pytest.mark.slow
def test_up_starts_again_whatever_dies(processes, migrated_folder):
    up, url = processes.up(env=bare_environment(CASINO_DATA=migrated_folder))
    player = register(url)
    victims = up.children()
    assert len(victims) == 5
    for process in victims:
        process.kill()
    eventually(lambda: up.output.count("again") >= 5)

    def plays():
        try:
            return player.bet(key="once", wait=10).status == 201
        except OSError:
            return False

    eventually(plays)


@pytest.mark.slow
@pytest.mark.outside_ci
def test_two_data_folders_run_side_by_side(processes, folder):
    first = register(processes.up(env=bare_environment(CASINO_DATA=folder / "first"))[1])
    environment = bare_environment(CASINO_DATA=folder / "second")
    second = register(processes.up("--no-workers", env=environment)[1])
    assert (first.bet(wait=10).status, second.bet(key="k", wait=1).status) == (201, 202)
    processes.start("worker", env=environment)
    assert second.bet(key="k", wait=10).status == 201


@pytest.mark.slow
def test_given_servers_replace_the_embedded_ones_and_one_role_can_serve(processes, folder, postgres, valkey, superuser):
    superuser("CREATE DATABASE one_role OWNER casino")
    environment = bare_environment(
        CASINO_DATA=folder, DATABASE_URL=postgres.url("casino", "one_role"), REDIS_URL=valkey.environment()["REDIS_URL"]
    )
    assert "Run `casino setup` first" in run("audit", env=environment).stderr
    _, url = processes.up(env=environment)
    assert register(url).bet(wait=10).status == 201
    assert not {"postgresql", "valkey"} & {path.name for path in folder.iterdir()}
    assert "casino.W001" in run("check", "--deploy", env=environment).stderr
    wrong_keys = run("worker", env=environment | {"CASINO_SEED_KEYS": "x" * 32})
    assert (wrong_keys.returncode, "encrypted with another key" in wrong_keys.stderr) == (2, True)


def test_a_command_starts_and_stops_the_servers_for_itself(folder):
    done = run("operator-key", "crm", env=bare_environment(CASINO_DATA=folder))
    assert re.fullmatch(r"ok_\S+\n", done.stdout)
    for server in (Postgres(folder), Valkey(folder)):
        assert not psutil.pid_exists(json.loads((folder / f"{server.name}.json").read_text())["pid"])


def test_a_server_is_stopped_though_its_record_has_been_deleted(folder):
    (valkey := Valkey(folder)).ensure_running()
    process = valkey.process()
    (folder / "valkey.json").unlink()
    valkey.stop()
    assert not process.is_running()
