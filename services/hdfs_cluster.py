"""A real HDFS cluster on 127.0.0.1. hdfs/HdfsServer.java lists the orders that it takes."""

import base64
import contextlib
import json
import os
import socket
import subprocess
import uuid
from pathlib import Path

from launch import HERE, INSTALLED, JAVA, PAIMON_JARS, save_site

from conformance import StoreWarehouse

SERVER = {
    "dfs.replication": "1",
    "dfs.block.access.token.enable": "true",
    "dfs.namenode.fs-limits.min-block-size": "512",
    "dfs.namenode.redundancy.considerLoad": "false",
    "dfs.ls.limit": "100",
    "dfs.datanode.scan.period.hours": "-1",
    # Java's client would otherwise wait 400 ms for many a file to close, and as long after a failover.
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "2",
    "dfs.client.block.write.locateFollowingBlock.retries": "14",
    "dfs.client.failover.sleep.base.millis": "50",
}


class Cluster:
    """Calling it gives an order: cluster("read", "/path"). Files are read and written by Java's client."""

    def __init__(self, port, home):
        self.port, self.home = port, home

    def __call__(self, *order):
        with socket.create_connection(("127.0.0.1", self.port)) as connection, connection.makefile("rb") as answers:
            connection.sendall(json.dumps([str(word) for word in order]).encode() + b"\n")
            answer = json.loads(answers.readline())
        assert "error" not in answer, answer["error"]
        return answer["ok"]

    def options(self, settings=()):
        """Writes a client's configuration files, and returns the option that names them."""
        ports = self("name nodes")
        hdfs = {
            "dfs.nameservices": "lake",
            "dfs.ha.namenodes.lake": "a,b",
            # The one that is standing by comes first.
            "dfs.namenode.rpc-address.lake.a": f"127.0.0.1:{ports[1]}",
            "dfs.namenode.rpc-address.lake.b": f"127.0.0.1:{ports[0]}",
            "dfs.client.failover.proxy.provider.lake": (
                "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
            ),
            **{key: value for key, value in SERVER.items() if key.startswith(("dfs.client.", "dfs.replication"))},
        }
        directory = self.home / f"conf-{uuid.uuid4().hex}"
        directory.mkdir()
        save_site(directory / "core-site.xml", {"fs.defaultFS": "hdfs://lake", **dict(settings)})
        save_site(directory / "hdfs-site.xml", hdfs)
        return {"hadoop-conf-dir": str(directory), "hadoop-conf-loader": "option"}


@contextlib.contextmanager
def running(home: Path, data_nodes=1, settings=(), java_flags=()):
    arguments = [f"{key}={value}" for key, value in (SERVER | dict(settings)).items()]
    classpath = f"{PAIMON_JARS}/*{os.pathsep}{INSTALLED}/jars-hdfs/*"
    command = [*JAVA, *java_flags, f"-Djava.io.tmpdir={home}", "-cp", classpath]
    command += [HERE / "hdfs/HdfsServer.java", home / "data", str(data_nodes), *arguments]
    # Paths hold any letters, and the server is no client of anybody's cluster.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HADOOP_")}
    environment["LC_ALL"] = "C.UTF-8"
    log = home / "server.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, cwd=home, env=environment
        ) as process,
    ):
        port = process.stdout.readline()
        assert port, log.read_text()
        yield Cluster(int(port), home)


class HdfsWarehouse(StoreWarehouse):
    """A copy of a local directory."""

    def __init__(self, cluster, options, root):
        super().__init__(root)
        self.cluster, self.options, self.path = cluster, options, f"/{uuid.uuid4().hex}"
        self.location = f"hdfs://lake{self.path}"
        cluster("upload", self.path, root)

    def listing(self):
        return self.cluster("listing", self.path)

    def read(self, path):
        return base64.b64decode(self.cluster("read", f"{self.path}/{path}"))

    def write(self, path, data):
        self.cluster("write", f"{self.path}/{path}", base64.b64encode(data).decode())

    def remove(self, path):
        assert self.cluster("remove", f"{self.path}/{path}")
