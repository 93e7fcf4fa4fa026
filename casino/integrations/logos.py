"""A brand's logo, as the data URL that its file holds."""

import base64
import binascii
import hashlib
import io
import re

from casino.core.documents import Unreadable
from casino.players.models import Logo

MOST_KIBIBYTES = 256
MOST_PIXELS_A_SIDE = 2048
FORMATS = ("PNG", "JPEG", "WEBP")  # not SVG, which can hold a script

_DATA_URL = re.compile(r"data:[^,;]{0,100};base64,(.*)", re.DOTALL)


def from_data_url(url: str) -> Logo:
    """Return the logo in a data URL, unsaved and with no brand. Raise `Unreadable` if it cannot be a logo."""
    if not (parts := _DATA_URL.fullmatch(url)):
        raise Unreadable("Must be a data URL that begins like data:image/png;base64, and holds the picture itself.")
    try:
        return from_bytes(base64.b64decode("".join(parts[1].split()), validate=True))
    except (binascii.Error, ValueError):
        raise Unreadable("What follows the comma must be Base64.") from None


def from_bytes(content: bytes) -> Logo:
    """Return a picture as a logo, unsaved and with no brand. Its content decides its type, whatever it was called."""
    from PIL import Image  # here, because few processes ever need it

    if len(content) > MOST_KIBIBYTES << 10:
        raise Unreadable(f"A logo may have at most {MOST_KIBIBYTES} KiB.")
    too_large = Unreadable(f"A logo may be at most {MOST_PIXELS_A_SIDE:,} pixels wide and high.")
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if max(image.size) > MOST_PIXELS_A_SIDE:
                raise too_large
            image.load()
            # A camera's JPEG can hold a second picture, for which the library has another type.
            content_type = "image/jpeg" if image.format == "MPO" else Image.MIME[image.format or ""]
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise Unreadable("A logo must be a whole PNG, JPEG or WebP picture.") from None
    return Logo(content_type=content_type, content=content, digest=hashlib.sha256(content).hexdigest())


def as_data_url(logo: Logo) -> str:
    return f"data:{logo.content_type};base64,{base64.b64encode(logo.content).decode()}"
