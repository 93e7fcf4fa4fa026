"""Reading settings from environment variables, with an error that names the one at fault."""

import hashlib
import os
import re
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote, urlsplit

import limits
from limits import RateLimitItem
from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from casino.core import origins as web_origins
from casino.core.usage import UsageError


def items(name: str) -> list[str]:
    return [item.strip() for item in os.environ.get(name, "").split(",") if item.strip()]


def flag(name: str, *, default: bool = False) -> bool:
    text = os.environ.get(name, "").strip().lower()
    if text not in ("", "0", "off", "no", "false", "1", "on", "yes", "true"):
        raise UsageError(f"{name} must be on or off, not {text!r}.")
    return text in ("1", "on", "yes", "true") if text else default


def number(name: str, default: int, *, least: int = 1, most: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not (re.fullmatch(r"[0-9]{1,18}", text) and least <= int(text) <= most):
        raise UsageError(f"{name} must be a whole number from {least:,} to {most:,}, not {text!r}.")
    return int(text)


def one_of(name: str, default: str, *others: str) -> str:
    if (text := os.environ.get(name, "").strip().lower() or default) not in (default, *others):
        raise UsageError(f"{name} must be one of {', '.join((default, *others))}, not {text!r}.")
    return text


def rate(name: str, default: str) -> RateLimitItem:
    text = os.environ.get(name, "").strip() or default
    if not re.fullmatch(r"[1-9][0-9]{0,11}/(second|minute|hour|day)", text):
        raise UsageError(
            f"{name} must be a count for each second, minute, hour or day, such as {default}, not {text!r}."
        )
    return limits.parse(text)


def require_for_production(secrets: dict[str, list[str]]) -> None:
    """Nothing is generated or embedded in production, where a host's own folder could silently differ from the rest."""
    needed = ("DATABASE_URL", "REDIS_URL", "CASINO_ALLOWED_HOSTS", "CASINO_ANCHOR_FOLDER")
    problems = [f"{name} must be set." for name in needed if not os.environ.get(name, "").strip()]
    problems += [
        f"{name} must be a real secret of 50 characters or more, such as `openssl rand -hex 32` prints."
        for name, keys in secrets.items()
        if not keys or any(len(key) < 50 or len(set(key)) < 8 or "insecure" in key for key in keys)
    ]
    problems += ["CASINO_DEBUG must be off."] * flag("CASINO_DEBUG")
    if problems:
        raise UsageError("\n  ".join(["With CASINO_PRODUCTION on:", *problems]))


def origins(name: str) -> list[str]:
    """Return them as browsers send them. An app's own scheme, as in capacitor://localhost, is kept as it is written."""
    found = []
    for item in _matching(name, r"(?i)[a-z][a-z0-9+.-]*://[^/?#\s]+/?", "origins such as https://play.example.com"):
        if parts := web_origins.split(item):
            found.append(parts[0])
        elif item.isascii() and "*" not in item:
            found.append(item.removesuffix("/"))
        else:
            raise UsageError(f"{name} must list origins, not {item!r}. {web_origins.problem_with(item)}")
    return found


def digests(name: str, described: str) -> list[str]:
    return [key.lower() for key in _matching(name, "[0-9a-fA-F]{64}", f"{described} of 64 hex characters")]


def addresses(name: str) -> list[str]:
    return _matching(name, r"[^@\s]+@[^@\s]+", "email addresses")


def _matching(name: str, pattern: str, described: str) -> list[str]:
    for item in items(name):
        if not re.fullmatch(pattern, item):
            raise UsageError(f"{name} must list {described}, not {item!r}.")
    return items(name)


def smtp(name: str) -> tuple[str, int, str, str, bool, bool]:
    """Host, port, user, password, whether to use STARTTLS, and whether to connect with TLS."""
    ports = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
    with suppress(ValueError):
        url = urlsplit(os.environ.get(name) or "smtp://localhost")
        if url.scheme in ports and url.hostname:
            sign_in = unquote(url.username or ""), unquote(url.password or "")
            return (
                url.hostname,
                url.port or ports[url.scheme],
                *sign_in,
                url.scheme == "smtp+tls",
                url.scheme == "smtps",
            )
    raise UsageError(f"{name} must look like smtp+tls://USER:PASSWORD@HOST:587, or begin with smtp:// or smtps://.")


def database(name: str, **defaults: Any) -> dict[str, Any]:
    """Django's settings for a PostgreSQL URL, read by libpq itself so that all its parameters work."""
    url = os.environ.get(name) or "postgresql:///casino"
    try:
        given = conninfo_to_dict(url) if url.startswith(("postgres://", "postgresql://")) else {}
    except ProgrammingError:
        given = {}
    if not given.get("dbname"):
        raise UsageError(f"{name} must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE.")
    names = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host", "PORT": "port"}
    address = {setting: given.pop(parameter, "") for setting, parameter in names.items()}
    # Of several hosts, only the leader will do, and a dead one should not keep the others waiting for long.
    of_several = {"target_session_attrs": "read-write", "connect_timeout": 2} if "," in str(address["HOST"]) else {}
    options = {"connect_timeout": 5, **of_several, **defaults, **given}
    return {"ENGINE": "django.db.backends.postgresql", **address, "OPTIONS": options}


def archive_url(name: str) -> str:
    """Return the archive's URL, or an empty string if there is none."""
    url = os.environ.get(name, "").strip()
    if url and not re.fullmatch(r"file:///[^?#]+|s3://[a-z0-9][a-z0-9.-]+(/[^?#]*)?", url):
        raise UsageError(
            f"{name} must look like file:///var/lib/archive or s3://BUCKET/FOLDER. For S3, give the rest in "
            "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL."
        )
    if url:
        _require_extra(name, "pyarrow")
    return url


def sentry_dsn(name: str) -> str:
    """Return where errors are reported to, or an empty string if they are not reported."""
    if dsn := os.environ.get(name, "").strip():
        _require_extra(name, "sentry-sdk")
    return dsn


def _require_extra(name: str, package: str) -> None:
    """Refuse a setting that needs a package which the default install leaves out, unless the package is there."""
    if not find_spec(package.replace("-", "_")):
        raise UsageError(f"{name} needs {package}. Install it with: {sys.executable} -m pip install {package}")


def cookie_name(prefix: str, secret: str) -> str:
    return f"{prefix}_{hashlib.sha256(f'cookie name {secret}'.encode()).hexdigest()[:8]}"
