"""Starts the real Hive metastores on 127.0.0.1, and asks them what they hold without going through our client."""

import contextlib
import socket
import struct
import subprocess

import sql_servers
from launch import HERE, INSTALLED, JAVA, PAIMON_JARS, await_start, is_listening, javac

from s3_servers import free_ports

HIVE2, HIVE4 = INSTALLED / "jars-hive2", INSTALLED / "hive4"
CLIENT_OF_4 = ["hive-standalone-metastore-common", "hive-storage-api", "libthrift"]
# In seconds. Java never renews a lock, so a commit of its must take less.
LOCK_TIMEOUT = 15

BOOL, I16, I32, I64, STRING, STRUCT, MAP, SET, LIST = 2, 6, 8, 10, 11, 12, 13, 14, 15
NUMBERS = {BOOL: ">?", 3: ">b", 4: ">d", I16: ">h", I32: ">i", I64: ">q"}


class Short(int):
    """A number that Thrift sends in 16 bits."""


class Long(int):
    """A number that Thrift sends in 64 bits."""


def kind_of(value):
    """A dict is a struct if its keys are field numbers, and otherwise a map."""
    if isinstance(value, dict):
        return STRUCT if any(isinstance(key, int) for key in value) else MAP
    return {bool: BOOL, Short: I16, int: I32, Long: I64, str: STRING, list: LIST}[type(value)]


def encode(value):
    kind = kind_of(value)
    if kind in NUMBERS:
        return struct.pack(NUMBERS[kind], value)
    if kind == STRING:
        return encode(len(value.encode())) + value.encode()
    if kind == LIST:
        return struct.pack(">bi", kind_of(value[0]) if value else STRUCT, len(value)) + b"".join(map(encode, value))
    if kind == MAP:
        pairs = b"".join(encode(key) + encode(item) for key, item in value.items())
        return struct.pack(">bbi", STRING, STRING, len(value)) + pairs
    return b"".join(struct.pack(">bh", kind_of(item), number) + encode(item) for number, item in value.items()) + b"\0"


def decode(stream, kind):
    if kind in NUMBERS:
        return struct.unpack(NUMBERS[kind], stream.read(struct.calcsize(NUMBERS[kind])))[0]
    if kind == STRING:
        return stream.read(decode(stream, I32)).decode()
    if kind == MAP:
        key, item, size = struct.unpack(">bbi", stream.read(6))
        return {decode(stream, key): decode(stream, item) for _ in range(size)}
    if kind in (SET, LIST):
        item, size = struct.unpack(">bi", stream.read(5))
        return [decode(stream, item) for _ in range(size)]
    fields = {}
    while kind := stream.read(1)[0]:
        number = decode(stream, I16)
        fields[number] = decode(stream, kind)
    return fields


class Metastore:
    """A running server. Its entries are dicts by Thrift's field numbers."""

    def __init__(self, release, home):
        (self.port,) = free_ports(1)
        self.release, self.home, self.uri = release, home, f"thrift://127.0.0.1:{self.port}"
        # Paimon needs the HiveConf of 2.3, since Hive 4 has renamed its constants. Only the client is that of Hive 4.
        newer = [jar for name in CLIENT_OF_4 for jar in HIVE4.glob(f"lib/{name}-*.jar")]
        self.client_jars = [*newer, f"{HIVE2}/*", f"{HIVE4}/lib/*"] if release == 4 else [f"{HIVE2}/*"]

    def call(self, method, *arguments):
        with socket.create_connection(("127.0.0.1", self.port), timeout=120) as link, link.makefile("rwb") as stream:
            body = encode(dict(enumerate(arguments, 1))) if arguments else b"\0"
            stream.write(b"\x80\x01\x00\x01" + encode(method) + encode(0) + body)
            stream.flush()
            *_, reply = (decode(stream, kind) for kind in (I32, STRING, I32, STRUCT))
        assert set(reply) <= {0}, reply
        return reply.get(0)

    def entry(self, name):
        database, table = name.split(".")
        return self.call("get_table_req", {1: database, 2: table})[1]

    def columns(self, name):
        return [(column[1], column[2]) for column in self.entry(name)[7][1]]

    def partitions(self, name):
        """The location of each partition, by its values."""
        listed = self.call("get_partitions", *name.split("."), Short(-1))
        return {"/".join(partition[1]): partition[6][2] for partition in listed}

    def lock(self, name):
        """Takes the lock that Java takes, and returns its id."""
        database, table = name.split(".")
        granted = self.call("lock", {1: [{1: 3, 2: 2, 3: database, 4: table}], 3: "flink", 4: "worker"})
        assert granted[2] == 1
        return granted[1]

    def locks(self):
        return self.call("show_locks", {4: False}).get(1, [])

    @contextlib.contextmanager
    def housekeeping(self):
        """Has Hive 2.3 drop expired locks, which by default it does not. Hive 4 always does here."""
        (self.home / "housekeeping").touch()
        try:
            yield
        finally:
            (self.home / "housekeeping").unlink()

    def clear(self):
        """Drops every entry, and no file."""
        for database in self.call("get_all_databases"):
            for table in self.call("get_all_tables", database):
                self.call("drop_table", database, table, False)
            if database != "default":
                self.call("drop_database", database, False, True)


def properties(settings):
    return [f"-D{key}={value}" for key, value in settings.items()]


def command_for_2(server, _stack, more):
    classpath = f"{server.home}:{PAIMON_JARS}/*:{HIVE2}/*"
    javac(HERE / "hive" / "Hive2Server.java", classpath, server.home)
    settings = {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.metastore.schema.verification": "false",
    }
    return [*JAVA, "-cp", classpath, *properties(settings | more), "Hive2Server", str(server.port)]


def command_for_4(server, stack, more):
    # On Derby, clients that wait for one lock at the same time can leave Hive 4 stuck for good.
    database = sql_servers.Database(stack.enter_context(sql_servers.running(sql_servers.PostgreSQL)))
    settings = {
        "javax.jdo.option.ConnectionDriverName": "org.postgresql.Driver",
        "javax.jdo.option.ConnectionURL": f"{database.uri}?sslmode=disable",
        "javax.jdo.option.ConnectionUserName": sql_servers.USER,
        "javax.jdo.option.ConnectionPassword": sql_servers.PASSWORD,
        "metastore.log.dir": server.home,
        "metastore.thrift.bind.host": "127.0.0.1",
        "metastore.thrift.uris": server.uri,
        "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.txn.service.AcidHouseKeeperService",
        "metastore.acid.housekeeper.interval": "1s",
    }
    database.sql((HIVE4 / "scripts/metastore/upgrade/postgres/hive-schema-4.0.0.postgres.sql").read_text())
    classpath = f"{server.home}:{HIVE4}/conf:{HIVE4}/lib/*:{PAIMON_JARS}/*:{INSTALLED}/jars-hive4/*"
    java = ["env", f"METASTORE_HOME={HIVE4}", *JAVA, "-cp", classpath, *properties(settings | more)]
    return [*java, "org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", str(server.port)]


@contextlib.contextmanager
def running(release, home, settings=None):
    """A metastore of Hive 2 or 4, whose files and log lie in home. That is also on its class path."""
    server, log = Metastore(release, home), home / "server.log"
    common = {"hive.metastore.warehouse.dir": f"file:{home}/warehouse", "hive.txn.timeout": f"{LOCK_TIMEOUT}s"}
    with contextlib.ExitStack() as stack:
        command = {2: command_for_2, 4: command_for_4}[release](server, stack, common | (settings or {}))
        output = stack.enter_context(log.open("w"))
        process = stack.enter_context(subprocess.Popen(command, cwd=home, stdout=output, stderr=output))
        stack.callback(process.kill)
        await_start(process, lambda: is_listening(server.port), log)
        yield server
