"""A proxy on 127.0.0.1 that makes one chosen request to a REST server go wrong."""

import contextlib
import http.server
import threading

from rest_servers import exchange

# For each fault: how often the server gets the request, and the status that the client gets. That is the server's own
# if it is None, and the connection breaks if it is 0.
FAULTS = {
    "500 before": (0, 500),
    "500 after": (1, 500),
    "503 after": (1, 503),
    "hang up before": (0, 0),
    "hang up after": (1, 0),
    "sent twice": (2, None),
}


class Proxy(http.server.ThreadingHTTPServer):
    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target, self.uri = target, f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.fail(None, None)

    def fail(self, position, fault):
        """Has the request at some position from now on, counted from 0, meet a fault. `struck` then names it."""
        with self.lock:
            self.position, self.fault, self.seen, self.struck = position, fault, 0, None

    def fate(self, method, path):
        with self.lock:
            # A read that is repeated after a 503 or by the proxy shows nothing new, and the first costs a second.
            if method == "GET" and self.fault in ("503 after", "sent twice"):
                return 1, None
            self.seen += 1
            if self.seen - 1 != self.position:
                return 1, None
            self.struck = f"{method} {path}"
            return FAULTS[self.fault]


class Handler(http.server.BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        times, status = self.server.fate(self.command, self.path)
        for _ in range(times):
            answer = exchange(self.server.target, self.command, self.path, body, dict(self.headers))
        if status == 0:
            return
        status, body = answer if status is None else (status, b"")
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = forward

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def running(target):
    with Proxy(target) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
