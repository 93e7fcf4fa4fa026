"""Web origins."""

import re

_ORIGIN = re.compile(r"(https?)://([a-z0-9-]+(?:\.[a-z0-9-]+)*)(?::([1-9][0-9]{0,4}))?([/?#].*)?", re.ASCII | re.I)
_USUAL_PORTS = {"http": "80", "https": "443"}


def split(url: str) -> tuple[str, str] | None:
    """Its origin, as a browser spells it, and the rest. None unless every browser would read it that way."""
    if not (match := _ORIGIN.fullmatch(url)) or int(match[3] or 0) > 65535:
        return None
    scheme, host, port = match[1].lower(), match[2].lower(), match[3]
    return f"{scheme}://{host}" + f":{port}" * (port not in (None, _USUAL_PORTS[scheme])), match[4] or ""
