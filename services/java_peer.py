"""Java Paimon in a process of its own, as a client of any catalog and store. Peer.java lists the operations."""

import functools
import hashlib
import json
import os
import subprocess

from launch import BUILD, HERE, JAVA, PAIMON_JARS, javac


class JavaError(Exception):
    """Holds Java's stack trace."""


@functools.cache
def classes():
    source = HERE / "Peer.java"
    directory = BUILD / "peer" / hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    if not (directory / "Peer.class").exists():
        javac(source, f"{PAIMON_JARS}/*", directory)
    return directory


class Peer:
    """One JVM: peer(catalog_options, "append", "db.t", ids=[1, 2]). Jars may also be directories of configuration."""

    def __init__(self, jars=(), flags=()):
        classpath = os.pathsep.join(map(str, [classes(), f"{PAIMON_JARS}/*", *jars]))
        self.process = subprocess.Popen(
            [*JAVA, "-Duser.timezone=UTC", *flags, "-cp", classpath, "Peer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, options, op, name="", /, **arguments):
        # We change its tables behind its back.
        request = {"catalog": {**options, "cache-enabled": "false"}, "op": op, "name": name, **arguments}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline() or '{"error": "the JVM has ended"}')
        if "error" in answer:
            raise JavaError(answer["error"])
        return answer["ok"]

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Peers:
    """Keeps the JVMs of the latest class path running, since each takes seconds to warm up."""

    def __init__(self):
        self.setup, self.running = None, []

    def get(self, count, jars=(), flags=()):
        if self.setup != (list(jars), list(flags)):
            self.kill()
        self.setup = (list(jars), list(flags))
        self.running = [peer for peer in self.running if peer.process.poll() is None]
        self.running += [Peer(jars, flags) for _ in range(count - len(self.running))]
        return self.running[:count]

    def kill(self):
        for peer in self.running:
            if peer.process.poll() is None:
                peer.kill()
