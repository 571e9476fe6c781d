"""Starts the heavy servers, which `make test-services` has installed."""

import multiprocessing
import os
import sys
import uuid
from concurrent.futures import ProcessPoolExecutor

import java_peer
import pytest
from launch import HERE, INSTALLED

import paimon_go

sys.path.append(str(HERE.parent / "tests_py"))
pytest.register_assert_rewrite("jdbc_suite", "peer_suite", "store_suite")

# No test may look for credentials beyond this machine.
os.environ.update(AWS_EC2_METADATA_DISABLED="true", ALIBABA_CLOUD_ECS_METADATA_DISABLED="true", NO_GCE_CHECK="true")
os.environ["AZURE_TOKEN_CREDENTIALS"] = "EnvironmentCredential"
# This machine's own settings may name real servers.
for variable in ("HIVE_CONF_DIR", "HADOOP_CONF_DIR", "HADOOP_HOME"):
    os.environ.pop(variable, None)

# Spark would otherwise listen on the address of this machine's name, and serve a web page on all of them.
ON_LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
# The tables are tiny, so compiling a query costs more than running it.
FOR_SMALL_TABLES = {
    "spark.driver.extraJavaOptions": "-Duser.timezone=UTC -XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.ui.showConsoleProgress": "false",
}


class Spark:
    """Spark SQL in one database, which `catalog` reaches too."""

    def __init__(self, session, warehouse):
        self.session, self.catalog, self.database = session, paimon_go.Catalog(warehouse), f"db{uuid.uuid4().hex}"
        self.sql(f"CREATE DATABASE paimon.{self.database}")
        self.sql(f"USE paimon.{self.database}")

    def sql(self, *statements):
        """Runs some statements, and returns the rows of the last as dicts."""
        for statement in statements:
            rows = self.session.sql(statement).collect()
        return [row.asDict(recursive=True) for row in rows]

    def read(self, name, options):
        """The rows of a table under Paimon's dynamic options, as dicts."""
        rows = self.session.read.format("paimon").options(**options).table(name).collect()
        return [row.asDict(recursive=True) for row in rows]

    def table(self, name="t"):
        """The table as we open it."""
        return self.catalog.get_table(f"{self.database}.{name}")


@pytest.fixture(scope="session")
def spark_session(tmp_path_factory):
    """The one Spark of all tests, and its warehouse."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    from pyspark.sql import SparkSession

    home = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.driver.extraClassPath": f"{INSTALLED}/jars-spark/*",
        "spark.local.dir": str(home / "scratch"),
        "spark.sql.warehouse.dir": str(home / "unused"),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.extensions": "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions",
        "spark.sql.catalog.paimon": "org.apache.paimon.spark.SparkCatalog",
        "spark.sql.catalog.paimon.warehouse": str(home / "warehouse"),
        # We change its tables behind its back.
        "spark.sql.catalog.paimon.cache-enabled": "false",
    }
    session = (
        SparkSession.builder.master("local[1]").config(map=settings | ON_LOOPBACK | FOR_SMALL_TABLES).getOrCreate()
    )
    session.sparkContext.setLogLevel("ERROR")
    yield session, home / "warehouse"
    session.stop()


@pytest.fixture
def spark(spark_session):
    """Spark, in a database of this test's own."""
    return Spark(*spark_session)


@pytest.fixture(scope="session")
def java_peers():
    """The JVMs in which Java Paimon runs as a client."""
    peers = java_peer.Peers()
    yield peers
    peers.kill()


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """One S3 server for all tests. Each keeps to a prefix of its own."""
    import s3_servers

    with s3_servers.running(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    from kdc import Kdc

    with Kdc(tmp_path_factory.mktemp("kdc")) as kdc:
        yield kdc


@pytest.fixture(scope="module")
def in_realm(kdc):
    """Calls a function in a process that started with Kerberos's variables, since Go reads them only once."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("KRB5_CONFIG", str(kdc.conf))
            patch.setenv("KRB5CCNAME", f"FILE:{kdc.directory}/cache")
            pool.submit(os.getpid).result()
        yield lambda *call: pool.submit(*call).result()


@pytest.fixture
def keytab(kdc):
    return {"security.kerberos.login.keytab": str(kdc.keytab("alice")), "security.kerberos.login.principal": "alice"}
