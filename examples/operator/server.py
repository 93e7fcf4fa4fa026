"""The site itself: its page, the requests that the page makes, and the endpoints that Evenhand calls."""

import json
import sys
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from backend import Backend, Refused
from standardwebhooks import WebhookVerificationError
from wallet import UNIT, Wallet

MOST_BODY_BYTES = 64 * 1024


@dataclass(frozen=True)
class Site:
    """Evenhand keeps its users' GC and SC. Their AC are in its own wallet, which takes a second brand."""

    url: str
    backend: Backend
    wallets_backend: Backend
    wallet: Wallet

    def act(self, action: str, user: str, **asked: Any) -> dict[str, object]:
        is_own = asked.get("currency") == "AC"
        backend, more = self.wallets_backend if is_own else self.backend, {}
        if action == "launch":
            token = self.wallet.new_token(user) if is_own else None
            return {"url": backend.launch(user, return_url=f"{self.url}/?back", wallet_token=token, **asked)}
        if action == "leaders":
            return {"leaders": backend.leaders(asked["currency"])}
        if action == "catch-up":
            more = {"read": backend.catch_up()}
        elif action == "credit" and is_own:
            self.wallet.deposit(user, asked["amount"] * UNIT // 100)
        elif action != "account":
            change: Any = {"credit": backend.credit, "debit": backend.debit, "free-rounds": backend.give_free_rounds}
            change[action](user, **asked)
        return {**self.backend.account(user), "own": self.wallet.balance(user) * 100 // UNIT, **more}


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, site: Site, *arguments: Any) -> None:
        self._site = site
        super().__init__(*arguments, directory=str(Path(__file__).with_name("static")))

    def do_POST(self) -> None:
        try:
            body = self.rfile.read(min(max(int(self.headers.get("Content-Length", 0)), 0), MOST_BODY_BYTES))
            if self.path == "/hooks":
                self._site.backend.receive_webhook(body, dict(self.headers))
                self._answer(200, {})
            elif self.path.startswith("/wallet/"):
                self._answer(200, self._site.wallet.answer(self.path, body, self.headers.get("X-Hub88-Signature", "")))
            else:
                self._answer(200, self._site.act(self.path.removeprefix("/"), **json.loads(body)))
        except WebhookVerificationError:
            self._answer(401, {"error": "The signature is wrong."})
        except Refused as refusal:
            self._answer(409, {"error": str(refusal)})
        except (TypeError, ValueError, KeyError):
            self._answer(400, {"error": "The page sends no such request."})

    def _answer(self, status: int, content: object) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_: Any) -> None:
        """A line for each request would bury the addresses."""


def serve(backend: Backend, wallets_backend: Backend, wallet: Wallet, port: int) -> None:
    site_url = f"http://127.0.0.1:{port}"
    try:
        server = ThreadingHTTPServer(
            ("127.0.0.1", port), partial(Handler, Site(site_url, backend, wallets_backend, wallet))
        )
    except OSError as error:
        sys.exit(f"The site cannot use port {port}: {error.strerror}. Choose another with --port.")
    with server:
        print(f"\nAcme's site is at {site_url}. Ctrl-C stops everything.", flush=True)
        server.serve_forever()
