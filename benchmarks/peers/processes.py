"""Installs each peer in an environment of its own, and talks to its worker."""

from __future__ import annotations

import json
import select
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
REQUIREMENTS = {
    "pypaimon-rust": ["pypaimon-rust", "pyarrow"],
    "pypaimon": ["pypaimon"],
    "duckdb": ["duckdb", "pyarrow"],
    "deltalake": ["deltalake", "pyarrow"],
}
POM = HERE.parent.parent / "interop" / "pom.xml"
POMS = {"java": [POM], "java-s3": [POM, HERE / "s3a-pom.xml"]}
PEERS = ["pypaimon-rust", "duckdb", "java", "pypaimon"]


def command_of(peer: str, work: Path) -> list[str] | None:
    """Return the command that starts a peer's worker, or None if the peer does not install."""
    home = work / "peers" / peer
    if peer in POMS:
        fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={home}"]
        steps = [["mvn", "-q", "-f", str(pom), *fetch] for pom in POMS[peer]]
        steps.append(["javac", "-cp", f"{home}/*", "-d", str(home), str(HERE / "Worker.java")])
        command = ["java", "-XX:+UseParallelGC", "-cp", f"{home}/*:{home}", "Worker"]
    elif peer in REQUIREMENTS:
        python = str(home / "bin" / "python")
        steps = [[sys.executable, "-m", "venv", str(home)], [python, "-m", "pip", "-q", "install", *REQUIREMENTS[peer]]]
        command = [python, str(HERE / "worker.py")]
    else:
        return [sys.executable, str(HERE / "worker.py")]
    if not (home / "installed").exists():
        try:
            for step in steps:
                subprocess.run(step, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{peer} does not install, and is left out: {error}", file=sys.stderr)
            shutil.rmtree(home, ignore_errors=True)
            return None
        (home / "installed").touch()
    return command


class WorkerError(Exception):
    """A peer failed, took too long, or gave a wrong result."""


class Worker:
    """A process that does one job for one peer, again and again."""

    def __init__(self, command: list[str], peer: str, job_file: Path, patience: float) -> None:
        self._patience = patience
        self._process = subprocess.Popen(
            [*command, peer, str(job_file)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        hello = self._receive()
        self.ways: list[str] = hello["ways"]
        self.version: str = hello["version"]
        self._idle = self._memory("VmRSS")

    def _receive(self) -> dict[str, Any]:
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], self._patience)[0]:
            self.close()
            raise WorkerError(f"over {self._patience:.0f} s")
        reply: dict[str, Any] = json.loads(self._process.stdout.readline() or '{"error": "it crashed"}')
        if "error" in reply:
            raise WorkerError(reply["error"])
        return reply

    def run(self, way: str, *, keep: bool) -> dict[str, Any]:
        """Do the job once."""
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"way": way, "keep": keep}).encode() + b"\n")
        self._process.stdin.flush()
        return self._receive()

    def _memory(self, name: str) -> float:
        status = Path(f"/proc/{self._process.pid}/status")
        lines = status.read_text().splitlines() if status.exists() else []
        return next((int(line.split()[1]) / 1024 for line in lines if line.startswith(name)), float("nan"))

    def peak_megabytes(self) -> float:
        """The most memory that the process has held so far, above what it held when idle. Linux only."""
        return self._memory("VmHWM") - self._idle

    def close(self) -> None:
        """End the process."""
        self._process.kill()
        self._process.wait()
