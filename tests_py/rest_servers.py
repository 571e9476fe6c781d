"""REST catalog servers on 127.0.0.1 for the tests: our own small one, and in interop/ that of Paimon."""

import contextlib
import http.client
import json
import subprocess
import time
import urllib.parse

TOKEN = "test-bearer-token"


def exchange(uri, method, path, body=None, headers=None):
    """Sends one request, and returns the answer's status and body."""
    with contextlib.closing(http.client.HTTPConnection(urllib.parse.urlsplit(uri).netloc, timeout=60)) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()


class Server:
    """A running server. Tests share it, so each keeps to a database of its own."""

    def __init__(self, uri):
        self.uri = uri
        self.options = {"metastore": "rest", "uri": uri, "warehouse": "wh", "token.provider": "bear", "token": TOKEN}

    def ask(self, method, path, body=None):
        """Makes a call of the protocol, such as ask("GET", "databases"), and returns its answer."""
        data = None if body is None else json.dumps(body)
        status, answer = exchange(self.uri, method, f"/v1/paimon/{path}", data, {"Authorization": f"Bearer {TOKEN}"})
        assert status == 200, answer
        return json.loads(answer or "null")

    def steer(self, action, table, **body):
        status, answer = exchange(self.uri, "POST", f"/admin/{action}/{table}", json.dumps(body))
        assert status == 200, answer

    def restrict(self, table, filters=(), masks=None, *, raw=False):
        """Sets the row filters and column masks, as Paimon's JSON objects, in place of any before.

        Paimon's server parses them and spells them anew, unless they are raw.
        """
        spelled = {column: json.dumps(mask) for column, mask in (masks or {}).items()}
        action = "restrict-raw" if raw else "restrict"
        self.steer(action, table, filter=[json.dumps(one) for one in filters], columnMasking=spelled)

    def allow_columns(self, table, columns):
        self.steer("columns", table, columns=columns)

    def forbid(self, table):
        self.steer("forbid", table)

    def vend(self, table, storage_options, seconds):
        """Hands out these storage options for a table, good for so many seconds from now."""
        self.steer("token", table, token=storage_options, expiresAtMillis=int((time.time() + seconds) * 1000))


@contextlib.contextmanager
def running(*command, cwd=None):
    """Starts a server that prints its URL, and ends when its input does."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
        uri = process.stdout.readline().strip()
        assert uri.startswith("http://127.0.0.1:"), "the REST server did not start"
        yield Server(uri)
