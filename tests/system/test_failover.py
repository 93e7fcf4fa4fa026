"""The set-up of docs/failover.md under load: each leader is killed, one is cut off, and the database is put back."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

from benchmarks.stand_ins.deployment import Nginx, with_places
from casino.runtime import downloads, ports
from casino.runtime.http import is_ready
from tests.support.clusters import PASSWORD, PatroniCluster, SentinelCluster, as_database_user
from tests.support.docs import examples
from tests.support.processes import WITH_QUICK_PASSWORDS, eventually, run
from tests.support.sites import Bettors, production_environment

MOST_SECONDS_WITHOUT_PLAY = 30


@pytest.fixture
def site(folder, processes):
    with ExitStack() as stack:
        valkey = stack.enter_context(SentinelCluster(folder).running())
        postgres = stack.enter_context(PatroniCluster(folder).running())
        stack.callback((nginx := Nginx(folder, web_port := ports.any_free())).stop)
        nginx.ensure_running()
        env = production_environment(folder, nginx, DATABASE_URL=postgres.url("casino"), REDIS_URL=valkey.url)
        assert (done := run("setup", env=env | {"DATABASE_OWNER_URL": postgres.url("casino_owner")})).returncode == 0, (
            done
        )
        stack.enter_context(processes)

        def start():
            web = processes.start("web", "--port", web_port, env=env, program=WITH_QUICK_PASSWORDS)
            started = [web, processes.start("worker", env=env)]
            eventually(lambda: is_ready(f"http://{ports.LOOPBACK}:{web_port}"))
            return started

        started = start()
        postgres.synchronous_standby(), eventually(valkey.can_fail_over)
        yield SimpleNamespace(
            env=env, postgres=postgres, valkey=valkey, start=start, started=started, bettors=Bettors(nginx, 3)
        )


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_play_outlasts_each_leader_and_the_database_can_be_put_back(site):
    """These are steps of one test, because starting the clusters takes longer than most of the steps do."""
    assert run("check", "--deploy", env=site.env).stderr == ""
    take_base_backup, recover, accept = docs_steps()
    take_base_backup(site.postgres.leader())
    stream = site.bettors.stream()
    with site.bettors.playing():
        site.bettors.wait_for_new_rounds(10)
        kill_the_leader_of_valkey(site)
        kill_the_leader_of_postgresql(site)
        cut_off_the_leader_of_postgresql(site)
    site.bettors.require_nothing_lost_or_doubled()
    assert stream.until("round", id=max(site.bettors.acknowledged[0]), status="settled")
    assert [each.poll() for each in site.started] == [None, None]
    assert [line for each in site.started for line in each.output.splitlines() if '"ERROR"' in line] == []
    assert ask(site.postgres.leader(), "SELECT count(*) FROM seeds_retirement") == 0

    put_the_database_back(site, recover, accept)
    site.bettors.require_nothing_lost_or_doubled()
    assert ask(site.postgres.leader(), "SELECT count(*) FROM seeds_retirement WHERE finished_at IS NOT NULL") == 1
    assert (done := run("rebuild", "--check", env=site.env)).returncode == 0, done.stdout
    found = set(re.findall(r"\b[a-z]+_[a-z_]+\b", run("audit", env=site.env).stdout))
    assert found <= {"commits_lost", "checkpoint_missing"}


def kill_the_leader_of_valkey(site):
    leader, replica = site.valkey.nodes
    leader.stop()
    killed_at = time.monotonic()
    site.bettors.wait_for_new_rounds()
    report("Bets are settled again after Valkey's leader is killed", killed_at)

    def is_followed():
        workers = sum(client["cmd"] == "brpop" for client in replica.client.client_list())
        subscribed = replica.client.pubsub_channels("casino:0:player:*")
        return workers == 2 and subscribed and site.bettors.caller().get("/readyz").status == 200

    eventually(is_followed)
    report("The web process and both workers follow Valkey's new leader", killed_at)
    assert "casino.W009" in run("check", "--deploy", env=site.env).stderr
    leader.ensure_running()


def kill_the_leader_of_postgresql(site):
    (leader := site.postgres.leader()).stop()
    killed_at = time.monotonic()
    site.bettors.wait_for_new_rounds()
    report("Bets are settled again after PostgreSQL's leader is killed", killed_at)
    leader.ensure_running()
    assert site.postgres.synchronous_standby() is leader
    site.bettors.wait_for_new_rounds(5)


def cut_off_the_leader_of_postgresql(site):
    leader, standby = site.postgres.leader(), site.postgres.synchronous_standby()
    site.postgres.cut_off(leader)
    cut_at = time.monotonic()
    eventually(lambda: ask(leader, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"), seconds=10)
    while ask(standby, "SELECT pg_is_in_recovery()") is not False:
        not_promoted_at = time.monotonic()
        assert not_promoted_at < cut_at + 60
        time.sleep(0.3)
    site.bettors.wait_for_new_rounds()
    report("Bets are settled again after PostgreSQL's leader is cut off", cut_at)
    bets = [each for acknowledged in site.bettors.acknowledged for each in list(acknowledged.values())]
    assert [each for each in bets if each.first_sent_at > cut_at and each.answered_at < not_promoted_at - 1] == []
    assert ask(leader, "SELECT pg_is_in_recovery()") is not False
    site.postgres.heal(leader)
    assert site.postgres.synchronous_standby() is leader
    site.bettors.wait_for_new_rounds(5)


def put_the_database_back(site, recover, accept):
    """Recover to a moment after both failovers, at the second try, from a base backup that was taken before them."""
    leader, standby = site.postgres.leader(), site.postgres.synchronous_standby()
    too_early = ask(leader, "SELECT (max(created_at) - interval '30 seconds')::text FROM rounds_settledround")
    moment, player = ask(leader, "SELECT now()::text"), site.bettors.players[0]
    seeds, lost = player.get("seeds")["server_seed_hash"], player.bet(10, wait=10)
    assert lost.status == 201
    for each in site.started:
        each.terminate(), each.wait()
    last_segment = ask(leader, "SELECT pg_walfile_name(pg_switch_wal())")
    eventually((leader.data / "backups" / "wal" / f"{last_segment}.gz").exists)
    standby.shut_down(), leader.shut_down()

    recover(leader, MOMENT=too_early)
    fewer = ask(leader, "SELECT count(*) FROM rounds_settledround")
    recover(leader, MOMENT=moment)
    assert ask(leader, "SELECT count(*) FROM rounds_settledround") > fewer
    accept(leader, LEADER=leader.name)
    leader.ensure_running()
    assert site.postgres.leader() is leader
    (standby.home / "evenhand").rename(standby.home / "evenhand.before")
    standby.ensure_running()
    site.start()
    assert player.get(f"rounds/{lost['id']}").status == 404
    assert player.get("seeds")["server_seed_hash"] != seeds
    with site.bettors.playing():
        assert site.postgres.synchronous_standby() is standby
        site.bettors.wait_for_new_rounds(3)


def docs_steps():
    """Return a function for each of the scripts under "Point-in-time recovery", which runs it on a database host."""

    def on_host(script):
        def run_script(node, **variables):
            local = with_places(script, node.places)
            path = os.pathsep.join([str(downloads.programs()), str(Path(sys.executable).parent), os.defpath])
            env = {"PATH": path, "HOME": str(node.home), "LC_ALL": "C.UTF-8", "PGPASSWORD": PASSWORD, **variables}
            subprocess.run(as_database_user("bash", "-ec", local), env=env, cwd=node.home, check=True, timeout=150)

        return run_script

    return map(on_host, examples("failover.md", "sh", section="Point-in-time recovery"))


def ask(node, sql):
    """Return a query's one value, or None if the node does not answer."""
    with suppress(psycopg.OperationalError), psycopg.connect(node.url("postgres"), connect_timeout=2) as connection:
        return connection.execute(sql).fetchone()[0]
    return None


def report(what, since):
    print(f"{what}: {(seconds := time.monotonic() - since):.1f} s")
    assert seconds < MOST_SECONDS_WITHOUT_PLAY
