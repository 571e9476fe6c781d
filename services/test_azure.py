"""Tables on Azure, against Azurite. What it lacks, such as tokens and real directories, is in tests_go/azure."""

import os
import random
import socket
import subprocess
from datetime import timedelta
from pathlib import Path

import azurite
import pyarrow as pa
import pytest
import sql_servers
from launch import INSTALLED
from peer_suite import LOCKING, RaceSuite, Site

import paimon_go
from store_suite import KEEP_ONE, SCHEMA, StoreSuite, below, numbered, rows


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with azurite.running(INSTALLED, tmp_path_factory.mktemp("azurite")) as started:
        yield started


class TestAzure(StoreSuite):
    @pytest.fixture
    def place(self, server):
        placed = []

        def place(directory):
            placed.append(azurite.AzureWarehouse(server, directory))
            return placed[-1]

        yield place
        # Azurite looks through all of an account's blobs for each listing.
        for warehouse in placed:
            warehouse.drop()

    @pytest.fixture
    def catalog(self, warehouse):
        return paimon_go.Catalog(warehouse.location.replace("abfs://", "abfss://"), warehouse.options)

    def test_the_contract_of_a_store(self, server, warehouse):
        environment = os.environ | {"AZURITE_PORT": str(server.port), "AZURITE_ROOT": warehouse.location}
        command = ["go", "test", "-count=1", "-v", "-run", "TestAzuriteKeepsTheContract", "./tests_go/azure"]
        done = subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True)
        assert "--- PASS" in done.stdout, done.stdout + done.stderr

    def test_a_large_file_goes_up_in_blocks(self, server, catalog, warehouse):
        generator = random.Random(1)
        written = pa.table({"id": range(120), "blob": [generator.randbytes(100_000) for _ in range(120)]})
        table = catalog.create_table("db.t", written.schema).copy({"fs.azure.write.request.size": "5M"})
        table.append(written)
        (name,) = [path for path in warehouse.listing() if path.endswith(".parquet")]
        assert server.ask("GET", f"{warehouse.container}/{name}", comp="blocklist").count(b"<Block>") == 3
        assert table.scan().to_arrow().to_pydict() == written.to_pydict()

    def test_every_spelling_of_an_external_path_names_one_file(self, catalog, warehouse):
        far = f"wasbs://{warehouse.container}@{azurite.ACCOUNT}.blob.core.windows.net/far"
        options = {"data-file.external-paths": far, "data-file.external-paths.strategy": "round-robin"}
        table = catalog.create_table("db.t", SCHEMA, partition_keys=["part"], options=options)
        table.append(numbered(1, part="Acme Inc."))
        assert table.system_table("files").to_arrow()["file_path"][0].as_py().startswith(f"{far}/part=Acme Inc./")
        table.alter_options({"data-file.external-paths": f"{warehouse.location}/far"})
        orphans = table.remove_orphan_files(timedelta(milliseconds=1), dry_run=False, external_paths=True)
        assert (orphans.num_rows, rows(table)) == (0, [(1, "Acme Inc.")])

    def test_signatures_allow_what_they_say_until_they_expire(self, server, warehouse):
        def signed(*arguments):
            options = server.address | {"fs.azure.sas.fixed.token": azurite.signature(*arguments)}
            return paimon_go.Catalog(warehouse.location, options)

        table = signed().create_table("db.t", SCHEMA)
        for n in range(3):
            table.overwrite(numbered(n))
        assert table.expire_snapshots(**KEEP_ONE) == 2
        assert len(below(warehouse, "db.db/t/bucket-0")) == 1

        reader = signed("rl").get_table("db.t")
        assert rows(reader) == [(2, "a")]
        with pytest.raises(paimon_go.StorageError, match="the shared access signature lacks a permission"):
            reader.append(numbered(3))
        with pytest.raises(paimon_go.StorageError, match="may have expired") as refused:
            signed("rl", timedelta(hours=-1)).get_table("db.t")
        assert "sig=" not in str(refused.value)


class TestBesideWasb(RaceSuite):
    """Hadoop's wasb renames by a copy that replaces its target, so the writers share a lock."""

    @pytest.fixture(scope="class")
    @classmethod
    def postgresql(cls):
        with sql_servers.running(sql_servers.PostgreSQL) as started:
            yield started

    @pytest.fixture
    def site(self, server, postgresql, tmp_path):
        warehouse = azurite.AzureWarehouse(server, tmp_path)
        # wasb takes the account from the name of the host. This JVM knows no names but those in the file.
        host = f"{azurite.ACCOUNT}.blob.test"
        hosts = tmp_path / "hosts"
        hosts.write_text(f"127.0.0.1 localhost {socket.gethostname()} {host}\n")
        java_options = {
            "warehouse": f"wasb://{warehouse.container}@{host}:{server.port}/warehouse",
            f"hadoop.fs.azure.account.key.{host}:{server.port}": azurite.KEY,
            "hadoop.fs.azure.skip.metrics": "true",
        }
        options = server.options | LOCKING | {"warehouse": f"{warehouse.location}/warehouse"}
        options |= {"metastore": "jdbc", **sql_servers.Database(postgresql).options}
        jars = [f"{INSTALLED}/jars-azure/*", f"{INSTALLED}/jars-jdbc/*"]
        return Site(options, jars, [f"-Djdk.net.hosts.file={hosts}"], java_options)
