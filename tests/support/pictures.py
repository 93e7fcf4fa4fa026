"""Small pictures, for a brand's logo."""

import base64
import io

from PIL import Image


def picture(kind="PNG", size=(120, 40)):
    saved = io.BytesIO()
    Image.new("RGB", size, "#0a7d5c").save(saved, kind)
    return saved.getvalue()


def data_url(content, content_type="image/png"):
    return f"data:{content_type};base64,{base64.b64encode(content).decode()}"
