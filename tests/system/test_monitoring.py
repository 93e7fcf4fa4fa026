"""The alert rules and the dashboard in deploy/monitoring, in promtool and in a real Prometheus."""

import json
import math
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
import requests
import yaml

from benchmarks.stand_ins.deployment import DEPLOY, deployed, from_debian
from casino.runtime import ports
from tests.support.api import Caller, new_player
from tests.support.audit import audit_what_is_new
from tests.support.brands import Operator
from tests.support.docs import page_text
from tests.support.processes import eventually
from tests.support.wallet import OwnWallet

ALERTS = DEPLOY / "monitoring" / "alerts.yml"
RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
CASES = yaml.safe_load(Path(__file__).with_name("alert_cases.yml").read_text())


def test_the_rules_are_those_of_the_docs_table():
    assert re.findall(r"^\| `(Evenhand\w+)`", page_text("operations.md"), re.MULTILINE) == list(RULES) == list(CASES)


@pytest.mark.slow
def test_each_alert_fires_when_it_should_and_only_then(tmp_path):
    def as_test(alert, case):
        series = [{"series": name, "values": str(values)} for name, values in case["series"].items()]
        firing = f'count(ALERTS{{alertname="{alert}", alertstate="firing"}}) or vector(0)'
        check = {"expr": firing, "eval_time": "20m", "exp_samples": [{"labels": "{}", "value": int(case["fires"])}]}
        return {"name": alert, "interval": "1m", "input_series": series, "promql_expr_test": [check]}

    tests = [as_test(alert, case) for alert, cases in CASES.items() for case in cases]
    (file := tmp_path / "tests.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": tests}))
    promtool = from_debian("usr/bin/promtool", "prometheus")
    done = subprocess.run([*promtool, "test", "rules", file], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def prometheus(casino, processes, tmp_path):
    """Start a web process and a Prometheus that scrapes it. Return the first's address, and a function that queries."""
    web, port = processes.web(CASINO_METRICS_TOKEN="for-prometheus"), ports.any_free()
    (token := tmp_path / "token").write_text("for-prometheus\n")
    places = {"casino.example.com": f"'{urlsplit(web).netloc}'", "https": "http", "15s": "500ms"}
    places |= {"/etc/prometheus/evenhand-token": token, "alerts.yml": ALERTS}
    (tmp_path / "prometheus.yml").write_text(deployed("monitoring/prometheus.yml", places))
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}"]
    processes.start(*flags, program=from_debian("usr/bin/prometheus", "prometheus"))

    def has_figures(expression):
        with suppress(requests.ConnectionError, json.JSONDecodeError):  # while it starts
            asked = urlencode({"query": expression.replace("$__rate_interval", "1m")})
            answer = Caller(server=f"http://127.0.0.1:{port}").get(f"query?{asked}")
            assert answer.status == 200, answer.body
            return any(math.isfinite(float(each["value"][1])) for each in answer["data"]["result"])
        return False

    return web, has_figures


@pytest.mark.slow
def test_every_panel_has_figures_and_every_rule_reads_a_metric_that_exists(prometheus, processes):
    web, has_figures = prometheus
    dashboard = json.loads((DEPLOY / "monitoring" / "grafana-dashboard.json").read_text())
    waiting = {target["expr"] for panel in dashboard["panels"] for target in panel["targets"]}
    waiting |= {name for rule in RULES.values() for name in re.findall(r"casino_\w+", rule["expr"])}
    player = Caller(new_player().token, server=web)
    processes.worker()

    def play_and_ask():
        assert player.bet(10, wait=10).status == 201
        audit_what_is_new()
        waiting.difference_update(list(filter(has_figures, waiting)))
        return not waiting

    with OwnWallet():
        Operator.of("hooked", webhook={"url": f"{web}/healthz"})
        with suppress(AssertionError):
            eventually(play_and_ask, seconds=40)
    assert waiting == set()
    assert (has_figures("casino_ready == 1"), has_figures("casino_no_such_metric")) == (True, False)
