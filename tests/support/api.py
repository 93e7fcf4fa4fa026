"""Calling the API as a client does, in this process or over HTTP."""

import json
from dataclasses import dataclass
from uuid import uuid4

import requests
from django.test import Client

from casino.core import clock
from casino.players.operator_keys import issue_operator_key

ADULT = "1990-01-01"


@dataclass
class Answer:
    status: int
    headers: object
    body: object

    def __getitem__(self, name):
        return self.body[name]

    @property
    def refusal(self):
        assert self.headers["Content-Type"] == "application/problem+json", self.body
        assert self.body["detail"]
        return self.status, self.body["code"]


@dataclass
class Caller:
    token: str | None = None
    id: str | None = None
    server: str | None = None
    certificate: str | bool = True

    def send(self, method, path, body=None, headers=None):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (headers or {})
        path = path if path.startswith(("/", "http")) else f"/api/v1/{path}"
        if self.server:
            with requests.Session() as session:
                session.trust_env, session.verify = False, self.certificate
                response = session.request(method, self.server + path, data=data, headers=headers, timeout=30)
        else:
            response = Client().generic(method, path, data, "application/json", headers=headers)
        return Answer(response.status_code, response.headers, json.loads(response.content or "null"))

    def get(self, path, headers=None):
        return self.send("GET", path, headers=headers)

    def post(self, path, body=None, *, key=None, wait=0):
        headers = {"Idempotency-Key": key or str(uuid4())} | ({} if wait is None else {"Prefer": f"wait={wait}"})
        return self.send("POST", path, body, headers)

    def put(self, path, body):
        return self.send("PUT", path, body)

    def bet(self, stake=100, game="bingo", *, key=None, wait=0, **more):
        return self.post("rounds", {"game": game, "stake": stake, **more}, key=key, wait=wait)

    def everything(self, path):
        results = []
        while path:
            page = self.get(path.removeprefix(self.server or ""))
            results, path = results + page["results"], page["next"]
        return results

    @property
    def balance(self):
        return self.get("wallet")["balance"]


def new_player(username=None, server=None):
    account = {"username": username or uuid4().hex, "password": "a long password", "date_of_birth": ADULT}
    registered = Caller().post("players", account)
    assert registered.status == 201, registered.body
    return Caller(registered["token"], registered["id"], server)


def new_operator():
    return Caller(issue_operator_key(name="tests", staff="tests", now=clock.now()))
