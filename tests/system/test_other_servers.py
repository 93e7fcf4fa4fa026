"""PostgreSQL and Redis as other people run them: old, read-only, full, behind TLS, or in cluster mode."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
import requests
from django.db import OperationalError, connection
from redis import Redis

from benchmarks.stand_ins.deployment import self_signed
from casino.core import connections, deployment, notifications, redis
from casino.core.failures import refusal_for
from casino.core.models import LogEntry
from casino.runtime import downloads, folders, ports
from casino.runtime.http import is_ready
from casino.runtime.servers import Postgres
from chaos import disk
from tests.support.api import ADULT, Caller, new_player
from tests.support.processes import bare_environment, eventually, run
from tests.support.streams import Events

pytestmark = pytest.mark.slow


@pytest.fixture
def set_on_server(superuser):
    def set_(name, value):
        superuser(f"ALTER SYSTEM SET {name} = {value}"), superuser("SELECT pg_reload_conf()")
        eventually(lambda: value == "DEFAULT" or superuser(f"SHOW {name}") == [(value,)])

    yield set_
    superuser("ALTER SYSTEM RESET ALL"), superuser("SELECT pg_reload_conf()")
    eventually(lambda: superuser("SELECT name FROM pg_settings WHERE sourcefile LIKE '%auto.conf'") == [])


@pytest.fixture
def start_redis(processes):
    def start(*flags, port_flag="--port"):
        port = ports.any_free()
        flags = ["--bind", ports.LOOPBACK, "--save", "", "--port", 0, port_flag, port, *flags]
        server = processes.start(*flags, program=[downloads.programs() / "valkey-server"])
        eventually(lambda: "Ready to accept" in server.output)
        return port

    return start


def deploy_check(**variables):
    return run("check", "--deploy", env=os.environ | variables).stderr


def test_a_read_only_database_is_named_and_play_goes_on_once_it_is_writable(casino, processes, set_on_server):
    worker, player = processes.worker(), new_player(server=processes.web())
    assert player.bet(wait=10).status == 201
    set_on_server("default_transaction_read_only", "on")
    for answer in (player.bet(key="k"), player.post("seeds/rotate"), player.get("/readyz?exclude=redis")):
        assert (answer.refusal, "read-only" in answer["detail"]) == ((503, "unavailable"), True)
    assert (player.get("wallet").status, "casino.E003" in deploy_check()) == (200, True)
    set_on_server("default_transaction_read_only", "DEFAULT")
    eventually(lambda: player.bet(key="k", wait=10).status == 201)
    assert (player.get("/readyz").status, "ERROR" in worker.output + processes.last.output) == (200, False)


def test_up_names_a_full_disk_and_outlasts_postgresql_dying_on_it(processes, folder):
    with disk.mounted(folder) as is_mounted, processes:
        if not is_mounted:
            pytest.skip("Only root can mount a disk to fill")
        up, url = processes.up(env=bare_environment(CASINO_DATA=folder))
        account = {"username": "ada", "password": "a long password", "date_of_birth": ADULT}
        player = Caller(Caller(server=url).post("players", account)["token"], server=url)
        with disk.full(folder):
            eventually(lambda: "disk is full" in player.bet(10, wait=2).body.get("detail", ""))
            assert "disk is full" in player.get("/readyz")["detail"]
            (server := Postgres(folder).process()).kill()
            eventually(lambda: "will be tried until it is. The disk is full." in up.output)
        eventually(lambda: player.bet(10, wait=10).status == 201)
        assert (up.poll(), Postgres(folder).process() != server) == (None, True)


def test_no_query_of_a_web_process_waits_without_end(casino, monkeypatch):
    monkeypatch.setattr(connections.Connection, "longest_wait", 0.2)
    with pytest.raises(OperationalError) as silence:
        connection.cursor().execute("SELECT pg_sleep(5)")
    assert refusal_for(silence.value).status == 503
    monkeypatch.undo()
    assert Caller().get("games").status == 200


def test_postgresql_14_is_refused(folder, monkeypatch, valkey):
    old = downloads.programs(["postgresql 14.*"])
    monkeypatch.setattr(downloads, "programs", lambda: old)
    server, cluster = Postgres(folder), folder / Postgres.name
    cluster.mkdir(mode=0o700)
    if user := folders.database_user():
        os.chown(cluster, user.pw_uid, user.pw_gid)
    made = run(
        cluster,
        "--username=postgres",
        "--no-sync",
        "-EUTF8",
        program=[old / "initdb"],
        cwd=cluster,
        **server._identity(),
    )
    assert made.returncode == 0, made.stderr
    server.ensure_running()
    try:
        refused = run("setup", env=os.environ | server.environment())
        assert (refused.returncode, refused.stderr) == (2, "This is PostgreSQL 14, and 15 or later is needed.\n")
        assert "casino.E001" in deploy_check(**server.environment())
    finally:
        server.stop()


@pytest.mark.parametrize("setting", ["fsync", "full_page_writes"])
def test_setup_and_the_check_name_a_setting_that_could_lose_bets(casino, set_on_server, setting):
    set_on_server(setting, "off")
    done = run("setup")
    assert (done.returncode, f"has {setting} off" in done.stderr) == (0, True)
    assert f"(casino.E004) PostgreSQL has {setting} off" in deploy_check()


def test_the_check_names_roles_timeouts_eviction_and_clocks(casino, postgres, start_redis, monkeypatch):
    assert "casino." not in deploy_check()
    port = start_redis("--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru")
    found = deploy_check(DATABASE_URL=postgres.url(postgres.SUPERUSER), REDIS_URL=f"redis://{ports.LOOPBACK}:{port}")
    assert all(words in found for words in ("is a superuser", "has no lock_timeout", "evicts keys (allkeys-lru)"))
    real = time.time
    monkeypatch.setattr(deployment.time, "time", lambda: real() + 30)
    assert [each.id for each in (*deployment.check_postgresql(), *deployment.check_redis())] == ["casino.W004"] * 2


def test_the_check_names_an_encoding_and_an_old_redis(casino, postgres, superuser, monkeypatch):
    superuser("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    try:
        found = deploy_check(DATABASE_URL=postgres.url(postgres.SUPERUSER).rpartition("/")[0] + "/latin")
    finally:
        superuser("DROP DATABASE latin WITH (FORCE)")
    assert "(casino.E002) The database is in LATIN1" in found
    monkeypatch.setattr(deployment, "OLDEST_REDIS", 99)
    assert [each.id for each in deployment.check_redis()] == ["casino.W007"]


def test_a_url_need_not_name_its_user(casino, postgres):
    password = folders.secret(postgres.data, "password of casino")
    given = {"DATABASE_URL": f"postgresql://{ports.LOOPBACK}:{postgres.port}/casino", "PGUSER": "casino"}
    done = run("setup", env=os.environ | given | {"PGPASSWORD": password})
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("ending", ["/0?socket_timeout=2", "?db=3"])
def test_workers_read_a_redis_url_as_the_web_does(casino, processes, start_redis, monkeypatch, ending):
    port = start_redis("--requirepass", password := "a;b/c@d")
    monkeypatch.setenv("REDIS_URL", url := f"redis://:{quote(password, safe=';')}@{ports.LOOPBACK}:{port}{ending}")
    worker = processes.worker()
    assert new_player(server=processes.web()).bet(wait=10).status == 201
    with closing(Redis.from_url(url)) as client:
        eventually(lambda: client.exists("_kombu.binding.play"))
    assert worker.output == ""


def test_every_channel_belongs_to_one_database_number(casino, processes, start_redis, monkeypatch):
    address = f"redis://{ports.LOOPBACK}:{start_redis()}"
    monkeypatch.setenv("REDIS_URL", f"{address}/5")
    with closing(Redis.from_url(f"{address}/0")) as neighbour, neighbour.pubsub() as overheard:
        overheard.psubscribe("*")
        processes.worker([]), processes.start("beat")
        player = new_player(server=processes.web())
        stream = Events(player.server, player.token)
        assert stream.until("round", id=player.bet(wait=10)["id"], status="settled")
        used = set(neighbour.pubsub_channels())
        while len({name.split(b":")[2] for name in used} & {b"control.pidbox", b"player", b"results", b"table"}) < 4:
            if (message := overheard.get_message(timeout=30))["type"] == "pmessage":
                used.add(message["channel"])
        assert neighbour.pubsub_numpat() == 1  # the test's own, so Celery listens on no pattern
    assert {name[:9] for name in used} == {b"casino:5:"}
    assert notifications.table_channel("wheel") == "casino:0:table:wheel"


@pytest.mark.parametrize(
    ("rights", "withheld"),
    [
        ("&casino:* +@all", None),
        ("+@all", "use channels"),
        ("&casino:* +@all -subscribe", "use channels"),
        ("&casino:* +@all -publish", "use channels"),
        ("&casino:* +@all -@scripting", "run scripts"),
        ("&casino:* +@all -evalsha", "run scripts"),
        ("&casino:* +@all -set", "write keys"),
    ],
)
def test_readyz_and_the_check_name_what_a_redis_user_may_not_do(anyone, start_redis, monkeypatch, rights, withheld):
    port = start_redis("--user", "ours", "on", ">secret", "~*", *rights.split())
    with closing(Redis(ports.LOOPBACK, port, username="ours", password="secret", protocol=2)) as restricted:
        monkeypatch.setattr(redis, "client", lambda: restricted)
        ready, found = anyone.get("/readyz"), [(each.id, each.msg) for each in deployment.check_redis()]
    if withheld:
        problem = f"Redis does not let our user {withheld}."
        assert (ready.status, problem in ready["detail"], found) == (503, True, [("casino.W006", problem)])
    else:
        assert (ready.status, found) == (200, [])


def test_an_archiver_of_wal_is_not_taken_for_a_standby(anyone, postgres, superuser, processes, set_on_server, tmp_path):
    def findings():
        return [each.id for each in deployment.check_postgresql()]

    (archive := tmp_path / "wal").mkdir()
    source = f"--dbname={postgres.url(postgres.SUPERUSER)}"
    processes.start(source, f"--directory={archive}", "--no-loop", program=[downloads.programs() / "pg_receivewal"])
    eventually(lambda: superuser("SELECT application_name FROM pg_stat_replication") == [("pg_receivewal",)])
    assert (anyone.get("/readyz").status, findings()) == (200, [])

    set_on_server("synchronous_standby_names", "standby")
    eventually(lambda: "0 of the 1 that synchronous_standby_names requires" in str(anyone.get("/readyz").body))
    assert findings() == ["casino.E005"]

    # Any name will now do, but this sender has flushed nothing, so PostgreSQL still keeps every commit waiting.
    superuser("ALTER SYSTEM SET synchronous_standby_names = '*'"), superuser("SELECT pg_reload_conf()")
    with ThreadPoolExecutor() as pool:
        commit = pool.submit(new_player)
        try:
            eventually(lambda: "does not acknowledge" in str(anyone.get("/readyz").body))
            assert findings() == ["casino.E005"]
        finally:
            set_on_server("synchronous_standby_names", "DEFAULT")
        commit.result()
    assert anyone.get("/readyz").status == 200


def test_an_option_that_redis_does_not_have_is_refused_at_start(casino):
    refused = run("web", env=os.environ | {"REDIS_URL": "redis://127.0.0.1/0?colour=red"})
    assert (refused.returncode, "REDIS_URL has an option" in refused.stderr, "colour" in refused.stderr) == (
        2,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("name", "options", "is_trusted"),
    [
        ("IP:127.0.0.1", "?ssl_ca_certs={}", True),
        ("IP:127.0.0.1", "", False),
        ("DNS:another.example", "?ssl_ca_certs={}", False),
        ("DNS:another.example", "?ssl_cert_reqs=none", True),
    ],
)
def test_celery_checks_redis_certificate_unless_told_not_to(start_redis, tmp_path, name, options, is_trusted):
    certificate = self_signed(tmp_path, name)
    flags = ["--tls-cert-file", certificate, "--tls-key-file", tmp_path / "key.pem", "--tls-auth-clients", "no"]
    url = f"rediss://:secret@{ports.LOOPBACK}:{start_redis(*flags, '--requirepass', 'secret', port_flag='--tls-port')}"
    program = [sys.executable, "-c", "from casino.celery import app; app.connection_for_read().connect()"]
    done = subprocess.run(
        program, env=os.environ | {"REDIS_URL": url + options.format(certificate)}, capture_output=True, text=True
    )
    assert (done.returncode == 0, "CERTIFICATE_VERIFY_FAILED" in done.stderr) == (is_trusted, not is_trusted)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--maxmemory", "1"], "Redis is full."), (["--cluster-enabled", "yes", "--cluster-port", "{}"], "cluster mode")],
)
def test_play_and_the_audit_go_on_by_polling_and_say_why(casino, processes, start_redis, monkeypatch, flags, cause):
    port = start_redis(*(flag.format(ports.any_free()) for flag in flags))
    monkeypatch.setenv("REDIS_URL", f"redis://{ports.LOOPBACK}:{port}")
    worker, beat = processes.worker([]), processes.start("beat")
    player = new_player(server=processes.web())
    assert [player.bet(wait=10).status for _ in range(3)] == [201] * 3
    eventually(lambda: not LogEntry.objects.exists())
    assert (cause in player.get("/readyz")["detail"], player.get("/readyz?exclude=redis").status) == (True, 200)
    eventually(lambda: cause in worker.output and cause in beat.output)
    assert (cause in deploy_check(), worker.poll(), worker.output.count("\n") < 30) == (True, None, True)


def test_an_error_in_mid_download_cuts_it_and_is_logged(processes, player, tmp_path):
    (tmp_path / "faulty.py").write_text(
        "from casino.asgi import application\nfrom verification.exports import writer\nwriter.BeaconChain = None\n"
    )
    url = f"http://{ports.LOOPBACK}:{(port := ports.any_free())}"
    program = [sys.executable, "-m", "uvicorn", "--lifespan=off"]
    server = processes.start(f"--port={port}", "faulty:application", program=program)
    eventually(lambda: is_ready(url))
    player.server = url
    with pytest.raises((requests.RequestException, ValueError)):
        player.get("rounds/export")
    eventually(lambda: '"message":"A streamed answer was cut short"' in server.output)
    assert '"error":"AttributeError: ' in server.output
