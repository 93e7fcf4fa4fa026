"""The site itself: its page, the requests that the page makes, and the endpoint for Evenhand's webhooks."""

import json
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from backend import Backend, Refused
from standardwebhooks import WebhookVerificationError

MOST_BODY_BYTES = 64 * 1024


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, backend: Backend, site_url: str, *arguments: Any) -> None:
        self._backend, self._site_url = backend, site_url
        super().__init__(*arguments, directory=str(Path(__file__).with_name("static")))

    def do_POST(self) -> None:
        try:
            body = self.rfile.read(min(max(int(self.headers.get("Content-Length", 0)), 0), MOST_BODY_BYTES))
            if self.path == "/hooks":
                self._backend.receive_webhook(body, dict(self.headers))
                self._answer(200, {})
            else:
                self._answer(200, self._act(self.path.removeprefix("/"), **json.loads(body)))
        except WebhookVerificationError:
            self._answer(401, {"error": "The signature is wrong."})
        except Refused as refusal:
            self._answer(409, {"error": str(refusal)})
        except (TypeError, ValueError, KeyError):
            self._answer(400, {"error": "The page sends no such request."})

    def _act(self, action: str, user: str, **asked: Any) -> dict[str, object]:
        backend = self._backend
        if action == "launch":
            return {"url": backend.launch(user, return_url=f"{self._site_url}/?back", **asked)}
        if action == "catch-up":
            return {"read": backend.catch_up(), **backend.account(user)}
        if action != "account":
            change: Any = {"credit": backend.credit, "debit": backend.debit, "free-rounds": backend.give_free_rounds}
            change[action](user, **asked)
        return backend.account(user)

    def _answer(self, status: int, content: object) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_: Any) -> None:
        """A line for each request would bury the addresses."""


def serve(backend: Backend, port: int) -> None:
    site_url = f"http://127.0.0.1:{port}"
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, backend, site_url))
    except OSError as error:
        sys.exit(f"The site cannot use port {port}: {error.strerror}. Choose another with --port.")
    with server:
        print(f"\nAcme's site is at {site_url}. Ctrl-C stops everything.", flush=True)
        server.serve_forever()
