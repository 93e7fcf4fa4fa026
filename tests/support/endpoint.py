"""An operator's webhook endpoint, on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(ThreadingHTTPServer):
    """`status` is what it answers, or a function of the item. With None it says nothing until it is closed.

    `headers` are added to each answer, and `body` is a function of the item.
    """

    request_queue_size = 128

    def __init__(self, status=204):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.requests, self.taken, self.closing = status, [], [], threading.Event()
        self.headers, self.body = {}, lambda item: b""
        self.url = f"http://127.0.0.1:{self.server_port}/hooks"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.requests.append((self.path, body, dict(self.headers)))
        item = json.loads(body)
        if (status := server.status(item) if callable(server.status) else server.status) is None:
            server.closing.wait(60)
            return
        if status < 300:
            server.taken.append(item)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        for name, value in server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(server.body(item))

    def log_message(self, *_):
        pass
