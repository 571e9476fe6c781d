"""The JDBC catalog and its lock in PostgreSQL, MySQL and SQLite, beside Java."""

import contextlib
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from urllib.parse import quote

import pytest
import sql_servers
from java_peer import Peer
from launch import HERE, INSTALLED
from peer_suite import SCHEMA, LockSuite, Site, SQLiteSite, append, ids, stalled_holder
from sql_servers import PASSWORD, POSTGRESQL, USER, Database

import paimon_go
from jdbc_suite import JdbcSuite, SQLite, properties

DRIVERS = [f"{INSTALLED}/jars-jdbc/*"]
# Otherwise Java takes a table in another database of MySQL's for its own.
OWN_DATABASE = {"jdbc.nullDatabaseMeansCurrent": "true"}


def site_of(database, home):
    options = {"metastore": "jdbc", "warehouse": str(home / "lake"), **database.options}
    kind = SQLiteSite if isinstance(database, SQLite) else Site
    return kind(options, jars=DRIVERS, java_options=OWN_DATABASE, locks=database.locks)


class WithJava(LockSuite):
    @pytest.fixture
    def site(self, database, tmp_path):
        return site_of(database, tmp_path)

    def test_java_writes_the_same_rows_and_follows_a_rename(self, site, java, database):
        java("create", "db.theirs", partition_keys=["part"], primary_keys=["id", "part"], options={"bucket": "2"})
        catalog = site.catalog()
        append(catalog.create_table("db.ours", SCHEMA, ["id", "part"], ["part"], options={"bucket": 2}), 1)
        assert properties(database, "ours") == properties(database, "theirs") != {}
        catalog.rename_table("db.ours", "db.renamed")
        java("rename", "db.renamed", to="db.again")
        assert java("read", "db.again") == ids(catalog.get_table("db.again")) == [1]
        java("create_view", "db.v")
        with pytest.raises(paimon_go.Unsupported, match="is a view"):
            catalog.get_table("db.v")


class TestSQLite(WithJava):
    @pytest.fixture
    def database(self, tmp_path):
        return SQLite(tmp_path / "catalog.db")


class OnAServer(WithJava, JdbcSuite):
    @pytest.fixture
    def database(self, server):
        return Database(server)

    def test_the_go_tests(self, database):
        uri = f"{database.uri}?user={USER}&password={quote(PASSWORD)}"
        command = ["go", "test", "-count=1", "./gocore/internal/jdbc"]
        subprocess.run(command, cwd=HERE.parent, env=os.environ | {"PAIMON_GO_JDBC_URI": uri}, check=True)

    def test_credentials(self, database, tmp_path):
        def databases(uri, **more):
            return paimon_go.Catalog(tmp_path, {"metastore": "jdbc", "uri": uri, **more}).list_databases()

        assert databases(database.uri.replace("//", f"//{USER}:{quote(PASSWORD, safe='')}@")) == []
        with pytest.raises(paimon_go.StorageError, match=r"authentication failed|Access denied") as refused:
            databases(f"{database.uri}?user={USER}&password=hunter2")
        assert "hunter2" not in str(refused.value)

    def test_tls(self, server, options, database):
        def reach(mode, authority, host="127.0.0.1"):
            uri = f"{database.uri.replace('127.0.0.1', host)}?sslmode={mode}&sslrootcert={server.home}/{authority}.crt"
            return paimon_go.Catalog(options | {"uri": uri}).list_databases()

        assert reach("disable", "client") == reach("verify-full", "server") == []
        assert reach("verify-ca", "server", "localhost") == []
        with pytest.raises(paimon_go.StorageError, match="localhost"):
            reach("verify-full", "server", "localhost")
        for mode in ["verify-ca", "verify-full"]:
            with pytest.raises(paimon_go.StorageError, match="unknown authority"):
                reach(mode, "client")

    def test_a_client_certificate_with_a_key_in_der(self, server, options, tmp_path):
        server.sql(self.user_with_certificate)
        key = tmp_path / "client.pk8"
        convert = ["pkcs8", "-topk8", "-nocrypt", "-outform", "DER", "-in", server.home / "client.key", "-out", key]
        sql_servers.run(POSTGRESQL / "openssl", *convert)
        options |= {"jdbc.user": "client", "jdbc.password": ""}
        with pytest.raises(paimon_go.StorageError, match=r"certificate|Access denied"):
            paimon_go.Catalog(options).list_databases()
        files = {"jdbc.sslcert": str(server.home / "client.crt"), "jdbc.sslkey": str(key)}
        assert paimon_go.Catalog(options | files).list_databases() == []

    def test_a_connection_that_the_server_has_closed_is_replaced(self, server, table):
        server.end_our_sessions()
        append(table, 3)
        assert ids(table) == [1, 2, 3]

    @pytest.mark.parametrize("is_delivered", [True, False])
    def test_a_lost_commit_parts_no_table_from_its_files(self, server, options, catalog, table, is_delivered):
        with sql_servers.cutting_commits(server.port, is_delivered) as port:
            uri = options["uri"].replace(f":{server.port}/", f":{port}/") + "?sslmode=disable"
            unlucky = paimon_go.Catalog(options | {"uri": uri})
            for change in [lambda: unlucky.rename_table("db.t", "db.u"), lambda: unlucky.create_table("db.v", SCHEMA)]:
                with contextlib.nullcontext() if is_delivered else pytest.raises(paimon_go.CommitStateUnknown):
                    change()
            assert catalog.list_tables("db") == (["u", "v"] if is_delivered else ["t"])
            name = catalog.list_tables()[0]
            assert ids(catalog.get_table(name)) == [1, 2]
            with contextlib.nullcontext() if is_delivered else pytest.raises(paimon_go.CommitStateUnknown):
                unlucky.drop_table(name)
        assert paimon_go.Catalog(catalog.warehouse).table_exists(name) == catalog.table_exists(name) != is_delivered

    def test_a_lock_name_that_is_too_long(self, options):
        catalog = paimon_go.Catalog(options | {"lock-key-max-length": "12"})
        with pytest.raises(paimon_go.InvalidArgument, match="lock-key-max-length"):
            catalog.create_table("db.a_long_name", SCHEMA)
        assert catalog.list_tables() == []

    def test_a_holder_that_stalls_loses_the_lock_and_no_commit(self, locking, name):
        table = locking.catalog().create_table(name, SCHEMA)
        briefly = locking.having({"lock-acquire-timeout": "4 s"})
        with stalled_holder(locking, briefly.catalog().get_table(name)) as holder:
            append(table, 1)
            latest = table.latest_snapshot_id
            os.kill(holder.pid, signal.SIGCONT)
            while holder.is_alive() and table.latest_snapshot_id == latest:
                time.sleep(0.05)
        first, *theirs = ids(table)
        assert (first, theirs) == (1, list(range(1000, 1000 + len(theirs))))


class TestPostgreSQL(OnAServer):
    user_with_certificate = "CREATE USER client"

    @pytest.fixture(scope="class")
    @classmethod
    def server(cls):
        with sql_servers.running(sql_servers.PostgreSQL) as server:
            yield server

    def test_a_schema_and_a_second_host(self, options, database):
        database.sql("CREATE SCHEMA mine")
        (closed,) = sql_servers.free_ports(1)
        uri = database.uri.replace("//", f"//127.0.0.1:{closed},") + "?currentSchema=mine&targetServerType=primary"
        paimon_go.Catalog(options | {"uri": uri}).create_table("db.t", SCHEMA)
        assert database.sql("SELECT table_name FROM mine.paimon_tables") == [["t"]]

    @pytest.mark.parametrize("zone", ["Asia/Kathmandu", "America/Los_Angeles"])
    def test_the_lock_holds_and_expires_whatever_javas_time_zone(self, locking, name, zone):
        table = locking.catalog().create_table(name, SCHEMA)
        peer = Peer(DRIVERS, [f"-Duser.timezone={zone}"])
        java = locking.having({"lock-acquire-timeout": "5 s"}).through(peer)
        with ThreadPoolExecutor(1) as pool:
            try:
                java("databases")
                with stalled_holder(locking, table):
                    waiting = pool.submit(java, "lock", name)
                    assert wait([waiting], timeout=1).not_done
                waiting.result(timeout=60)
            finally:
                peer.kill()
        with pytest.raises(paimon_go.StorageError, match="another client has held the lock"):
            append(locking.having({"lock-acquire-timeout": "200 ms"}).catalog().get_table(name), 1)
        append(table, 2)
        assert ids(table)[0] == 2


class TestMySQL(OnAServer):
    user_with_certificate = "CREATE USER client REQUIRE X509; GRANT SELECT ON *.* TO client"

    @pytest.fixture(scope="class")
    @classmethod
    def server(cls):
        with sql_servers.running(sql_servers.MySQL) as server:
            yield server

    @pytest.fixture
    def site(self, database, tmp_path):
        # At the default of four bytes a character, Java cannot create its own tables.
        database.sql(f"ALTER DATABASE {database.name} CHARACTER SET utf8mb3")
        return site_of(database, tmp_path)

    def test_java_takes_the_tables_that_we_make_under_the_default_character_set(self, database, java_peers, tmp_path):
        site = site_of(database, tmp_path)
        site.catalog().create_table("db.t", SCHEMA)
        site.through(site.peers(java_peers, 1)[0])("create", "db.u", options={"write-only": "true"})
        assert site.catalog().list_tables("db") == ["t", "u"]

    def test_a_name_that_mysql_takes_for_another_drops_nothing(self, catalog):
        catalog.create_table("db.cafe", SCHEMA)
        with pytest.raises(paimon_go.Unsupported, match="cannot tell"):
            catalog.drop_table("db.café")
        assert catalog.list_tables() == ["db.cafe"]

    def test_the_url_may_ask_for_its_database_to_be_created(self, server, options, database):
        uri = f"{database.uri}`new?createDatabaseIfNotExist=true&useSSL=false&serverTimezone=UTC"
        paimon_go.Catalog(options | {"uri": uri}).create_table("db.t", SCHEMA)
        assert server.sql("SELECT table_name FROM paimon_tables", f"{database.name}`new") == [["t"]]
