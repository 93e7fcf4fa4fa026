"""docker-compose.yml without a Docker engine: Compose itself reads it, and its services run as plain processes.

Only what stands for a container's own network and disk is replaced: host names, ports and paths.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from psycopg import sql

from casino.runtime import downloads, ports
from casino.runtime.embedded import shared
from casino.runtime.servers import Postgres
from tests.support.api import ADULT, Caller
from tests.support.folders import ROOT
from tests.support.processes import bare_environment, eventually, run

pytestmark = pytest.mark.slow

PASSWORDS = {"CASINO_DB_PASSWORD": "forTheApplication1", "CASINO_DB_OWNER_PASSWORD": "forTheOwner2"}
ROLES = ("setup", "web", "worker", "beat")


def read_file(*flags, passwords=PASSWORDS):
    compose, environment = downloads.programs(["docker-compose"]) / "docker-compose", bare_environment()
    del environment["CASINO_SIMULATED_ROUNDS"], environment["CASINO_HASH_CHAIN_SPINS"]
    arguments = ["--file", ROOT / "docker-compose.yml", *flags, "config", "--format=json"]
    return run(*arguments, program=[compose], env=environment | passwords)


def configured_services(*flags):
    done = read_file(*flags)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]


@pytest.fixture(scope="module")
def services():
    return configured_services()


def test_the_file_is_valid_and_workers_can_be_scaled(services):
    assert set(services) == {"postgres", "redis", "setup", "web", "worker", "beat"}
    assert {name for name, service in services.items() if "healthcheck" not in service} == {"setup"}
    assert {name for name, service in services.items() if "ports" in service} == {"web"}
    assert "container_name" not in services["worker"]
    assert {name for name in services if "DATABASE_OWNER_URL" in services[name].get("environment", {})} == {"setup"}


def test_every_setting_in_an_env_file_reaches_every_role(tmp_path):
    settings = set(re.findall(r"CASINO_[A-Z_]+", (ROOT / "casino" / "settings.py").read_text()))
    settings -= {"CASINO_HEARTBEAT_FILE", "CASINO_ANCHOR_FOLDER"}  # which name places inside a container
    (tmp_path / ".env").write_text("".join(f"{name}=given\n" for name in settings))
    configured = configured_services("--env-file", tmp_path / ".env")
    for role in ROLES:
        assert {name for name, value in configured[role]["environment"].items() if value == "given"} == settings


@pytest.mark.parametrize("missing", PASSWORDS)
def test_the_database_has_no_default_password(missing):
    refused = read_file(passwords=PASSWORDS | {missing: ""})
    assert (refused.returncode != 0, missing in refused.stderr, "set it in .env" in refused.stderr) == (True,) * 3


def test_postgresql_has_room_for_parallel_queries(services):
    assert int(services["postgres"]["shm_size"]) == 2**30


def test_every_role_keeps_the_anchor_in_a_volume_or_in_a_folder_of_the_hosts(services, tmp_path):
    def anchors(configured):
        return [
            (mount["type"], mount["source"], mount.get("read_only", False))
            for role in ROLES
            for mount in configured[role]["volumes"]
            if mount["target"] == configured[role]["environment"]["CASINO_ANCHOR_FOLDER"]
        ]

    (tmp_path / ".env").write_text(f"CASINO_ANCHOR_FOLDER={tmp_path}\n")
    assert anchors(services) == [("volume", "anchor", False)] * 4
    assert anchors(configured_services("--env-file", tmp_path / ".env")) == [("bind", str(tmp_path), False)] * 4


def test_the_image_copies_what_exists_and_runs_the_web_role_as_a_user(services):
    instructions = [line.split(maxsplit=1) for line in (ROOT / "Dockerfile").read_text().splitlines() if line]
    copied = [source for word, rest in instructions if word == "COPY" for source in rest.split()[:-1]]
    assert all((ROOT / source).exists() for source in copied)
    assert {"casino", "games", "ledger", "verification"} <= set(copied)
    assert dict(instructions)["USER"] == "casino"
    assert json.loads(dict(instructions)["CMD"]) == services["web"]["command"]


@pytest.mark.outside_ci
def test_its_commands_and_environment_play_a_round(services, folder, processes):
    postgres, web_port, redis_port = Postgres(folder / "postgres"), ports.any_free(), ports.any_free()

    def here(text, container):
        places = {"postgres:5432": f"127.0.0.1:{postgres.port}", "redis:6379": f"127.0.0.1:{redis_port}"}
        places |= {"5432": postgres.port, "6379": redis_port, "8000": web_port, "0.0.0.0": "127.0.0.1"}
        places |= {"/data": folder / "secrets", "/anchor": folder / "anchor", "/tmp/": folder / f"{container}-"}
        return re.sub("|".join(map(re.escape, places)), lambda match: str(places[match[0]]), text)

    def inside(name, command, container=None):
        variables = services[name].get("environment", {})
        path = os.pathsep.join([str(Path(sys.executable).parent), str(downloads.programs()), os.defpath])
        environment = {"PATH": path} | {
            key: here(value, container or name) for key, value in variables.items() if value
        }
        return {"program": [here(word, name) for word in command], "env": environment}

    def is_healthy(name, container=None):
        kind, *words = services[name]["healthcheck"]["test"]
        check = inside(name, ["sh", "-c", *words] if kind == "CMD-SHELL" else words, container)
        return subprocess.run(check["program"], env=check["env"], capture_output=True).returncode == 0

    with shared(postgres.data, [postgres]), processes:
        # What the postgres image does with its environment: one superuser, who owns one database.
        image = services["postgres"]["environment"]
        owner, database = sql.Identifier(image["POSTGRES_USER"]), sql.Identifier(image["POSTGRES_DB"])
        with psycopg.connect(postgres.url(postgres.SUPERUSER, "postgres"), autocommit=True) as connection:
            connection.execute("DROP DATABASE casino")
            connection.execute("DROP ROLE casino, casino_owner")
            connection.execute(
                sql.SQL("CREATE ROLE {} SUPERUSER LOGIN PASSWORD {}").format(owner, image["POSTGRES_PASSWORD"])
            )
            connection.execute(sql.SQL("CREATE DATABASE {} OWNER {}").format(database, owner))

        assert not any(map(is_healthy, ("redis", "web", "worker", "beat")))
        processes.start(**inside("redis", [*services["redis"]["command"], "--bind", "127.0.0.1"]))
        eventually(lambda: is_healthy("postgres") and is_healthy("redis"))
        (folder / "anchor").mkdir(), (folder / "secrets").mkdir()
        (folder / "secrets" / "anchor-earlier.json").write_text("{}")  # where version 0.1.0 kept it
        assert run(**inside("setup", services["setup"]["command"])).returncode == 0
        assert [file.parent.name for file in folder.glob("*/anchor-earlier.json")] == ["anchor"]
        containers = {"web": "web", "worker-1": "worker", "worker-2": "worker", "beat": "beat"}
        for container, name in containers.items():
            processes.start(**inside(name, services[name]["command"], container))
        eventually(lambda: all(is_healthy(name, container) for container, name in containers.items()))

        url = f"http://127.0.0.1:{web_port}"
        account = {"username": "ada", "password": "a long password", "date_of_birth": ADULT}
        assert Caller(Caller(server=url).post("players", account)["token"], server=url).bet(wait=10).status == 201
        assert "Rounds replayed: 1." in run(**inside("web", ["casino", "audit"])).stdout
        assert "casino.W001" not in run(**inside("web", ["casino", "check", "--deploy"])).stderr
