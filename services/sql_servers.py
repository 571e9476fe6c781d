"""Starts PostgreSQL and MySQL on 127.0.0.1, with a password and with TLS, and asks them through their own clients."""

import contextlib
import os
import pwd
import re
import select
import shutil
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading
import uuid
from pathlib import Path

from launch import INSTALLED, await_start

from s3_servers import free_ports

POSTGRESQL, MYSQL = INSTALLED / "postgresql" / "bin", INSTALLED / "mysql" / "bin"
USER, PASSWORD = "paimon", "p@ss w&rd/%"


def run(*command, **named):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **named)
    assert done.returncode == 0, done.stderr
    return done.stdout


def make_certificate(home, name):
    """Signs itself, and names 127.0.0.1 but not localhost."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", home / f"{name}.key"]
    names = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    run(POSTGRESQL / "openssl", "req", "-x509", *key, *names, "-out", home / f"{name}.crt")


class Database:
    """A new, empty database. It has the members of jdbc_suite.SQLite."""

    def __init__(self, server):
        self.server, self.name = server, f"db{uuid.uuid4().hex[:12]}"
        server.sql(f"CREATE DATABASE {self.name}")
        self.uri = f"jdbc:{server.protocol}://127.0.0.1:{server.port}/{self.name}"
        self.options = {"uri": self.uri, "jdbc.user": USER, "jdbc.password": PASSWORD}

    def sql(self, statement):
        return self.server.sql(statement, self.name)

    def locks(self):
        return self.sql(self.server.list_locks)


class Server:
    def __init__(self, home):
        self.home, (self.port,) = home, free_ports(1)
        # PostgreSQL refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        self.owner = {"user": nobody.pw_uid, "group": nobody.pw_gid} if os.getuid() == 0 else {}
        for name in ["server", "client"]:
            make_certificate(home, name)
        (home / "password").write_text(PASSWORD)
        for path in [home, *home.iterdir()] if self.owner else []:
            shutil.chown(path, **self.owner)

    def sql(self, statement, database=None):
        return [line.split("\t") for line in self.ask(statement, database).splitlines()]

    def answers(self):
        with contextlib.suppress(AssertionError):
            return self.sql("SELECT 1")


class PostgreSQL(Server):
    protocol, stop = "postgresql", signal.SIGQUIT
    # Java's rows, and ours, which are not committed.
    list_locks = """SELECT lock_id FROM paimon_distributed_locks UNION ALL SELECT 'pending' FROM pg_stat_activity
        WHERE datname = current_database() AND state = 'idle in transaction' AND backend_xid IS NOT NULL"""

    def end_our_sessions(self):
        ours = "pg_stat_activity WHERE application_name = 'paimon_go'"
        assert self.sql(f"SELECT pg_terminate_backend(pid, 5000) FROM {ours}")

    def prepare(self):
        data = self.home / "data"
        login = ["--auth=scram-sha-256", f"--username={USER}", f"--pwfile={self.home}/password"]
        run(POSTGRESQL / "initdb", *login, "--no-sync", "-E", "UTF8", "--no-locale", data, cwd=self.home, **self.owner)
        rules = ["hostssl all client 127.0.0.1/32 cert", "host all all 127.0.0.1/32 scram-sha-256"]
        (data / "pg_hba.conf").write_text("\n".join(rules))
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        settings += ["fsync=off", "ssl=on"]
        settings += ["ssl_cert_file=../server.crt", "ssl_key_file=../server.key", "ssl_ca_file=../client.crt"]
        return [POSTGRESQL / "postgres", "-D", data, *(f"--{setting}" for setting in settings)]

    def ask(self, statement, database):
        place = f"host=127.0.0.1 port={self.port} user={USER} dbname={database or 'postgres'} sslmode=disable"
        environment = {"PGPASSWORD": PASSWORD, "PGCLIENTENCODING": "UTF8"}
        return run(POSTGRESQL / "psql", "-XAtqF", "\t", "-c", statement, place, env=environment)


class MySQL(Server):
    protocol, stop = "mysql", signal.SIGKILL
    list_locks = "SELECT lock_id FROM paimon_distributed_locks"

    def end_our_sessions(self):
        sessions = self.sql("SELECT id FROM information_schema.processlist WHERE command = 'Sleep' AND time < 10")
        self.sql("".join(f"KILL {number};" for (number,) in sessions))

    def prepare(self):
        server = [MYSQL / "mysqld", "--no-defaults", f"--datadir={self.home}/data", "--mysqlx=OFF", "--skip-log-bin"]
        server += ["--performance-schema=OFF", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF"]
        server += ["--ssl-cert=../server.crt", "--ssl-key=../server.key", "--ssl-ca=../client.crt"]
        server += ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.home}/socket"]
        run(*server, "--initialize-insecure", cwd=self.home, **self.owner)
        first = f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {USER} WITH GRANT OPTION;\n"
        (self.home / "first.sql").write_text(first)
        return [*server, f"--init-file={self.home}/first.sql"]

    def ask(self, statement, database):
        client = [MYSQL / "mysql", "--no-defaults", "--host=127.0.0.1", f"--port={self.port}", f"--user={USER}"]
        client += ["--default-character-set=utf8mb4", "--batch", "--raw", "--skip-column-names"]
        return run(*client, "--execute", statement, database or "mysql", env={"MYSQL_PWD": PASSWORD})


@contextlib.contextmanager
def running(kind):
    # The user nobody cannot enter pytest's directories.
    with tempfile.TemporaryDirectory() as directory:
        server, log = kind(Path(directory)), Path(directory, "server.log")
        command = server.prepare()
        with log.open("w") as output:
            process = subprocess.Popen(command, cwd=directory, stdout=output, stderr=output, **server.owner)
        try:
            await_start(process, server.answers, log)
            yield server
        finally:
            process.send_signal(server.stop)
            process.wait()


@contextlib.contextmanager
def cutting_commits(port, is_delivered):
    """Yields the port of a relay, which hangs up in place of the answer to each COMMIT."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server:
                while True:
                    source = select.select([self.request, server], [], [])[0][0]
                    data = source.recv(1 << 16)
                    is_last = source is self.request and re.search(rb"COMMIT\b", data)
                    if is_last and is_delivered:
                        server.sendall(data)
                        server.recv(1)
                    if is_last or not data:
                        return
                    (self.request if source is server else server).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()
