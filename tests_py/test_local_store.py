"""File systems that refuse a write, or lack a call. A seccomp filter on a child process stands in for them."""

import platform
import sys

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"), reason="needs seccomp"
)

PRELUDE = """
import ctypes, errno, pathlib, platform, struct, sys
from concurrent.futures import ThreadPoolExecutor
import pyarrow as pa
import paimon_go

NUMBERS = {"x86_64": dict(linkat=265, renameat2=316, seccomp=317), "aarch64": dict(linkat=37, renameat2=276, seccomp=277)}

def fail(call, code):
    number = NUMBERS[platform.machine()]
    rules = [(0x20, 0, 0, 0), (0x15, 0, 1, number[call]), (6, 0, 0, 0x50000 | code), (6, 0, 0, 0x7FFF0000)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    libc, no_new_privileges, all_threads = ctypes.CDLL(None), 38, 1
    libc.prctl(no_new_privileges, 1, 0, 0, 0)
    assert libc.syscall(number["seccomp"], 1, all_threads, struct.pack("HP", 4, ctypes.addressof(program))) == 0

def files():
    return {path for path in pathlib.Path(sys.argv[1]).rglob("*") if path.is_file()}

def refusals():
    before = files()
    for work in lambda: table.append(ROW), lambda: table.create_tag("a"), lambda: catalog.create_table("db.u", ROW.schema):
        try:
            work()
        except paimon_go.PaimonError as error:
            print(type(error).__name__, "hard links" in str(error), files() == before)

ROW = pa.table({"x": [1]})
catalog = paimon_go.Catalog(sys.argv[1])
table = catalog.create_table("db.t", ROW.schema)
table.append(ROW)
"""  # noqa: E501


def test_without_hard_links_racing_writers_lose_nothing(run_python, tmp_path):
    script = """
fail("linkat", errno.EPERM)
with ThreadPoolExecutor(4) as pool:
    ids = list(pool.map(lambda _: paimon_go.Table(table.location).append(ROW), range(20)))
print(len(set(ids)), table.scan().count(), table.remove_orphan_files("now").num_rows)
"""
    assert run_python(PRELUDE + script, tmp_path) == "20 21 0\n"


def test_without_any_atomic_way_to_name_a_file_writes_are_refused(run_python, tmp_path):
    script = 'fail("linkat", errno.EOPNOTSUPP); fail("renameat2", errno.EINVAL); refusals()'
    assert run_python(PRELUDE + script, tmp_path).splitlines() == ["Unsupported True True"] * 3


def test_only_a_failure_that_is_in_doubt_leaves_the_commit_unknown(run_python, tmp_path):
    script = 'fail("linkat", errno.ENOSPC); refusals(); fail("linkat", errno.EIO); refusals()'
    printed = run_python(PRELUDE + script, tmp_path).splitlines()
    assert printed[:4] == [*["StorageError False True"] * 3, "CommitStateUnknown False False"]
