"""Where the servers and Java's jars are installed, and what starting any of them takes.

PAIMON_GO_SERVICES and PAIMON_GO_INTEROP may name other directories than build/services and build/interop.
"""

import os
import socket
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).parent
BUILD = HERE.parent / "build"
INSTALLED = Path(os.environ.get("PAIMON_GO_SERVICES", BUILD / "services"))
PAIMON_JARS = Path(os.environ.get("PAIMON_GO_INTEROP", BUILD / "interop")) / "jars-2.0.0"
JAVA_FLAGS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
JAVA = ["java", *JAVA_FLAGS]


def javac(source, classpath, directory):
    flags = [f"-J{flag}" for flag in JAVA_FLAGS]
    subprocess.run(["javac", *flags, "-nowarn", "-proc:none", "-cp", classpath, "-d", directory, source], check=True)


def save_site(path, settings):
    """Writes a file of Hadoop's or Hive's settings."""
    lines = [f"<property><name>{key}</name><value>{value}</value></property>\n" for key, value in settings.items()]
    path.write_text(f"<configuration>\n{''.join(lines)}</configuration>\n")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def await_start(process, is_ready, log=None):
    """Fails with the end of the log if the process ends first, or takes five minutes."""
    deadline = time.monotonic() + 300
    while not is_ready():
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-4000:] if log else process.args
        time.sleep(0.1)
