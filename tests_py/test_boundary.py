"""The boundary between Python and Go: errors, warnings, signals and rows, driven by the library's debug operations."""

import ctypes
import gc
import pickle
import time

import pyarrow as pa
import pytest

import paimon_go
from paimon_go._boundary import _library, _native, _reader
from paimon_go._boundary._native import call

pytestmark = pytest.mark.debug_build

TEXT = pa.schema([("text", pa.string())])
KINDS = [
    "NotFound", "InvalidArgument", "Corrupt", "Unsupported", "AlreadyExists", "CommitConflict", "StorageError",
    "CommitStateUnknown",
]  # fmt: skip

# Sends Ctrl-C once the main thread is inside a call, and prints how the call ended.
INTERRUPTED = """
import os, signal, threading, time, warnings
import pyarrow as pa
import paimon_go
from paimon_go._boundary import _native, _reader
from paimon_go._boundary._native import call

def interrupted(work):
    call("debug.read")
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            work()
        except BaseException as error:
            print(type(error).__name__, *(warning.message for warning in caught))
    call("debug.read")
"""
FOREVER = 10**9


def reader(**script):
    return _reader.to_reader(TEXT, _native.to_batches(lambda: call("debug.stream", None, script)))


@pytest.mark.parametrize("kind", KINDS)
def test_errors_keep_their_class_in_calls_streams_and_pickles(kind):
    wanted = getattr(paimon_go, kind)
    with pytest.raises(wanted, match="forced") as caught:
        call("debug.read", None, {"fail": kind})
    assert type(caught.value) is wanted
    assert isinstance(caught.value, paimon_go.PaimonError)
    assert isinstance(caught.value, LookupError if kind == "NotFound" else ValueError)
    assert repr(pickle.loads(pickle.dumps(caught.value))) == repr(caught.value)

    rows = reader(fail=kind)
    assert rows.read_next_batch().num_rows == 1
    for _ in range(2):
        with pytest.raises(wanted, match="forced"):
            rows.read_next_batch()


def test_storage_errors_are_os_errors():
    assert issubclass(paimon_go.CommitStateUnknown, paimon_go.StorageError)
    assert issubclass(paimon_go.StorageError, OSError)


def test_a_failed_c_stream_never_looks_finished():
    rows = _native._import(call("debug.stream", None, {"panic": True}))
    assert rows.read_next_batch().num_rows == 1
    for _ in range(2):
        with pytest.raises(pa.ArrowInvalid, match="forced"):
            rows.read_next_batch()


def test_warnings_point_at_the_caller():
    with pytest.warns(paimon_go.PaimonWarning, match="mind") as caught:
        call("debug.read", None, {"warn": "mind the call"})
        reader(warn="mind the stream").read_all()
    assert [warning.filename for warning in caught] == [__file__] * 2


def test_bad_handles_and_operations_are_errors(orders):
    library = _library.current()
    for number in 0, -1, 2**40:
        assert library.wait(number, 0) is None
        assert library.export(number, (ctypes.c_uint64 * 5)()) != 0
        library.cancel(number)
        library.feed(number, None)
        library.release(number)
    with pytest.raises(paimon_go.InvalidArgument, match="not a live"):
        call("catalog.list_databases", orders._handle)
    with pytest.raises(paimon_go.InvalidArgument, match="no operation"):
        call("table.absent", orders._handle)


def test_rows_cross_both_ways_without_a_copy():
    sent = pa.concat_tables([pa.table({"n": range(1000), "nested": [[{"a": "b"}]] * 1000})] * 3)
    back = _native.to_table(call("debug.echo", rows=sent.to_reader()))
    assert back == sent
    assert back["n"].chunk(0).buffers()[1].address == sent["n"].chunk(0).buffers()[1].address


def test_an_exception_in_the_callers_rows_arrives_unchanged_and_frees_them():
    def batches():
        yield from (pa.record_batch({"text": ["a"] * 1000}) for _ in range(3))
        raise ZeroDivisionError

    gc.collect()
    before = pa.total_allocated_bytes()
    with pytest.raises(ZeroDivisionError):
        call("debug.echo", rows=pa.RecordBatchReader.from_batches(TEXT, batches()))
    deadline = time.monotonic() + 30
    while pa.total_allocated_bytes() > before:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_changes_to_the_environment_reach_go(monkeypatch):
    def seen():
        return call("debug.environment", None, {"name": "AWS_PROFILE"})

    for zone, offset in ("Asia/Tokyo", 9 * 3600), ("XYZ+3", -3 * 3600), (":America/New_York", -5 * 3600), ("", 0):
        monkeypatch.setenv("TZ", zone)
        monkeypatch.setenv("AWS_PROFILE", zone)
        assert seen() == {"value": zone, "utc_offset": offset}
    monkeypatch.setenv("AWS_PROFILE", "set")
    assert seen()["value"] == "set"
    monkeypatch.delenv("AWS_PROFILE")
    assert seen()["value"] == ""


def test_a_panic_is_an_error(run_python):
    assert run_python("""
        import paimon_go
        from paimon_go._boundary._native import call, to_batches
        script = {"panic": True}
        for work in (lambda: call("debug.read", None, script),
                     lambda: list(to_batches(lambda: call("debug.stream", None, script)))):
            try:
                work()
            except paimon_go.InternalError as error:
                print("forced" in str(error))
        print(paimon_go.demo_table().latest_snapshot_id)
    """).split() == ["True", "True", "6"]


def test_ctrl_c_ends_a_call_and_a_stream_even_if_storage_is_stuck(run_python):
    printed = run_python(
        INTERRUPTED
        + f"""
for stubborn in False, True:
    script = {{"stall": {FOREVER}, "stubborn": stubborn}}
    interrupted(lambda: call("debug.read", None, script))
    batches = _native.to_batches(lambda: call("debug.stream", None, script))
    rows = _reader.to_reader(pa.schema([("text", pa.string())]), batches)
    interrupted(rows.read_all)
    try:
        rows.read_all()
    except paimon_go.InvalidArgument:
        print("failed")
"""
    )
    assert printed.split() == ["KeyboardInterrupt", "KeyboardInterrupt", "failed"] * 2


def test_ctrl_c_reports_what_became_of_a_change(run_python):
    stopped, completed, unknown = run_python(
        INTERRUPTED
        + f"""
interrupted(lambda: call("debug.change", None, {{"stall": {FOREVER}}}))
interrupted(lambda: call("debug.change", None, {{"stall": 600, "stubborn": True}}))
interrupted(lambda: call("debug.change", None, {{"stall": 600, "stubborn": True, "fail": "CommitStateUnknown"}}))
"""
    ).splitlines()
    assert stopped == "KeyboardInterrupt"
    assert completed.startswith("KeyboardInterrupt") and completed.endswith("completed with the result done")
    assert unknown == "CommitStateUnknown"


def test_another_thread_runs_during_a_call(run_python):
    # With so long a switch interval, the main thread can run only if the call lets go of the GIL.
    printed = run_python(f"""
        import sys, threading, time
        from paimon_go._boundary._native import call
        call("debug.read")
        sys.setswitchinterval(1000)
        threading.Thread(target=call, args=("debug.read", None, {{"stall": {FOREVER}}}), daemon=True).start()
        time.sleep(0.05)
        print(call("debug.change"))
    """)
    assert printed == "done\n"


def test_signal_handlers_installed_later_get_their_own_stack(run_python):
    # The C library's signal() sets no SA_ONSTACK. Go aborts if such a handler runs while the thread is in Go.
    printed = run_python("""
        import ctypes, signal, sys
        from paimon_go._boundary._native import call
        call("debug.read")
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGUSR1, libc.getpid)
        call("debug.read")
        action = (ctypes.c_int32 * 64)()
        libc.sigaction(signal.SIGUSR1, None, action)
        flags, on_stack = (action[34], 0x08000000) if sys.platform == "linux" else (action[3], 1)
        print(bool(flags & on_stack))
    """)
    assert printed == "True\n"


def test_a_fault_is_an_error_even_after_a_library_has_reset_its_handler(run_python):
    printed = run_python("""
        import signal, paimon_go
        from paimon_go._boundary._native import call
        call("debug.read")
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        try:
            call("debug.read", None, {"fault": True})
        except paimon_go.InternalError as error:
            print("nil pointer" in str(error))
    """)
    assert printed == "True\n"


def test_importing_loads_nothing_until_it_is_used(run_python):
    printed = run_python("""
        import sys
        import paimon_go, paimon_go.pytest_plugin
        print("pyarrow" in sys.modules)
        paimon_go.Table, paimon_go.Catalog
        library = sys.modules["paimon_go._boundary._library"]
        print(library._current, {"pandas", "polars", "duckdb", "ray"} & set(sys.modules))
    """)
    assert printed.splitlines() == ["False", "None set()"]
