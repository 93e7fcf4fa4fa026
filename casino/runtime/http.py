"""Calling our own server, directly: a proxy in the environment would not reach it."""

import json
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: Any


def call(method: str, url: str, body: object = None, headers: Mapping[str, str] | None = None) -> Reply:
    parts = urlsplit(url)
    all_headers = {"Content-Type": "application/json", **(headers or {})}
    with closing(HTTPConnection(parts.netloc, timeout=30)) as connection:
        connection.request(
            method,
            parts._replace(scheme="", netloc="").geturl(),
            None if body is None else json.dumps(body),
            all_headers,
        )
        response = connection.getresponse()
        return Reply(response.status, json.loads(response.read() or "null"))


def is_ready(url: str) -> bool:
    with suppress(OSError):
        return call("GET", f"{url}/readyz?exclude=redis").status == 200
    return False
