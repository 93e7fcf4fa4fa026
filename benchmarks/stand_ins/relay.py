"""A drand relay on this machine, with a chain and a key of its own. The tests use it too."""

import json
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from py_arkworks_bls12381 import G2Point, Scalar

from games.tables import drand


class Relay(ThreadingHTTPServer):
    """A `prompt` one has each beacon once it is due, and any other has them all."""

    def __init__(self, secret: int, *, prompt: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self._prompt, self._secret = f"http://127.0.0.1:{self.server_port}", prompt, Scalar(secret)
        key = (G2Point() * self._secret).to_compressed_bytes().hex()
        self.chain = replace(drand.QUICKNET, public_key=key, beacon_id="ours")
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def signature(self, round_: int) -> str | None:
        return (drand.message_of(round_) * self._secret).to_compressed_bytes().hex()

    def answer(self, round_: int) -> object:
        is_early = self._prompt and time.time() < self.chain.due_at(round_).timestamp()
        return None if is_early or not (signed := self.signature(round_)) else {"round": round_, "signature": signed}


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        chain, (_, named, *route) = self.server.chain, self.path.split("/")
        info = {"public_key": chain.public_key, "period": chain.period, "genesis_time": chain.genesis_time}
        info |= {"groupHash": chain.group_hash, "schemeID": drand.SCHEME, "metadata": {"beaconID": chain.beacon_id}}
        body = None if named != chain.hash else info if route == ["info"] else self.server.answer(int(route[1]))
        self.send_response(200 if body else 404)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_: Any) -> None:
        pass
