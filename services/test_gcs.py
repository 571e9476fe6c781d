"""Tables on Google Cloud Storage, against fake-gcs-server."""

import functools
import http.client
import json
import os
import random
import subprocess
import threading
import uuid
from urllib.parse import quote, urlencode

import pyarrow as pa
import pytest
from launch import HERE, INSTALLED, await_start, is_listening

import paimon_go
from conformance import StoreWarehouse
from s3_servers import free_ports
from store_suite import StoreSuite


class Emulator:
    def __init__(self, port):
        self.port, self.uri, self.threads = port, f"http://127.0.0.1:{port}", threading.local()

    def ask(self, method, path, body=None):
        """Makes a call of the JSON API over this thread's connection, and returns the answer's body."""
        if not hasattr(self.threads, "connection"):
            self.threads.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        self.threads.connection.request(method, path, body)
        response = self.threads.connection.getresponse()
        answer = response.read()
        assert response.status < 300, answer
        return answer

    def create_bucket(self, name):
        self.ask("POST", "/storage/v1/b", json.dumps({"name": name}).encode())


@pytest.fixture(scope="module")
def emulator():
    (port,) = free_ports(1)
    server = Emulator(port)
    command = [INSTALLED / "fake-gcs-server" / "fake-gcs-server", "-scheme=http", "-host=127.0.0.1", f"-port={port}"]
    command += [f"-public-host=127.0.0.1:{port}", f"-external-url={server.uri}", "-backend=memory", "-log-level=error"]
    # Without an environment it has no topic to send events to, which is all that would make it contact Google.
    with subprocess.Popen(command, env={}) as process:
        try:
            await_start(process, lambda: is_listening(port))
            yield server
        finally:
            process.kill()


class GCSWarehouse(StoreWarehouse):
    """A bucket of its own, since the emulator looks through a whole one for each object."""

    secrets = ("test-access-token",)

    def __init__(self, emulator, root):
        super().__init__(root)
        bucket = uuid.uuid4().hex
        self.ask, self.objects, self.location = emulator.ask, f"/storage/v1/b/{bucket}/o", f"gs://{bucket}"
        self.options = {"fs.gs.storage.root.url": emulator.uri, "gcs.access-token": self.secrets[0]}
        emulator.create_bucket(bucket)
        self.upload()

    def listing(self):
        page = json.loads(self.ask("GET", self.objects))
        assert "nextPageToken" not in page
        return {item["name"]: int(item["size"]) for item in page.get("items", ())}

    def read(self, path):
        return self.ask("GET", f"{self.objects}/{quote(path, safe='')}?alt=media")

    def write(self, path, data):
        self.ask("POST", f"/upload{self.objects}?{urlencode({'uploadType': 'media', 'name': path})}", data)

    def remove(self, path):
        self.ask("DELETE", f"{self.objects}/{quote(path, safe='')}")


class TestGCS(StoreSuite):
    @pytest.fixture
    def place(self, emulator):
        return functools.partial(GCSWarehouse, emulator)

    def test_a_large_file_goes_up_in_chunks(self, catalog, warehouse):
        generator = random.Random(1)
        rows = pa.table({"id": range(120), "blob": [generator.randbytes(100_000) for _ in range(120)]})
        table = catalog.create_table("db.t", rows.schema).copy({"gs.outputstream.upload.chunk.size": "5m"})
        table.append(rows)
        assert max(warehouse.listing().values()) > 2 * 5 * 2**20
        assert table.scan().to_arrow().to_pydict() == rows.to_pydict()

    def test_the_emulator_is_found_as_by_googles_libraries(self, catalog, warehouse, emulator, monkeypatch):
        catalog.create_table("db.t", pa.schema({"id": pa.int32()})).append([{"id": 1}])
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", emulator.uri)
        assert paimon_go.Table(f"{warehouse.location}/db.db/t").scan().count() == 1


def test_the_contract_of_a_store(emulator):
    emulator.create_bucket("contract")
    command = ["go", "test", "-count=1", "-v", "-run=TestTheContractOnAnEmulator", "./tests_go/gcs"]
    environment = os.environ | {"PAIMON_GO_GCS_EMULATOR": emulator.uri}
    done = subprocess.run(command, cwd=HERE.parent, env=environment, capture_output=True, text=True)
    assert "--- PASS" in done.stdout, done.stdout + done.stderr
