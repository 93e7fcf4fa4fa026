"""Web origins, spelt as a browser spells them in its `Origin` header."""

import re

import idna

_URL = re.compile(r"(https?)://([^/?#:]+)(?::([1-9][0-9]{0,4}))?([/?#].*)?", re.ASCII | re.I)
_HOST = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)*")  # all that a Content-Security-Policy can name
_USUAL_PORTS = {"http": "80", "https": "443"}


def split(url: str) -> tuple[str, str] | None:
    """Return a URL's origin and the rest of the URL, or None unless every browser would read the URL that way.

    The host is put in lower case, and an international name in Punycode. The scheme's usual port is left out.
    """
    if not (match := _URL.fullmatch(url)) or int(match[3] or 0) > 65535:
        return None
    scheme, host, port = match[1].lower(), _host_in_ascii(match[2]), match[3]
    if not _HOST.fullmatch(host):
        return None
    origin = f"{scheme}://{host}" if port in (None, _USUAL_PORTS[scheme]) else f"{scheme}://{host}:{port}"
    return origin, match[4] or ""


def problem_with(text: str) -> str:
    """Return why this text is not an origin, or "" if it is one."""
    if parts := split(text):
        return "" if parts[1] in ("", "/") else "It must have no path or query."
    if not text.lower().startswith(("http://", "https://")):
        return "It must begin with https:// or http://."
    if "*" in text:
        return "It must have no wildcard."
    return "Its host must be a valid domain name or an IPv4 address, and its port a number from 1 to 65535."


def _host_in_ascii(host: str) -> str:
    """Return "" for an international name that is not valid."""
    try:
        return host.lower() if host.isascii() else idna.encode(host, uts46=True).decode()
    except UnicodeError:
        return ""
