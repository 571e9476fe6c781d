"""Loads the Go library: on first use, and again in a forked child."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import threading

from .._errors import StorageError, Unsupported

_PATH = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "libpaimon.so")
_HANDLE = ctypes.c_int64
_POINTER = ctypes.c_void_p
_MFD_CLOEXEC = 1


class Library:
    """One loaded copy, with the functions of cabi/paimon.h. ctypes releases the GIL around each."""

    def __init__(self, path: str, forks: int) -> None:
        try:
            loaded = ctypes.CDLL(path)
        except OSError as error:
            raise Unsupported(
                f"cannot load the native library: {error}; install paimon_go again, or run `make lib` in a checkout"
            ) from None
        self.pid = os.getpid()
        self.forks = forks
        self.environment: dict[object, object] | None = None
        """The environment as Go was last told it."""
        self.flushes_at_exit = False

        text, int32, declare = ctypes.c_char_p, ctypes.c_int32, ctypes.CFUNCTYPE
        self.start = declare(_HANDLE, text, _HANDLE, text, _POINTER)(("paimon_start", loaded))
        self.wait = declare(text, _HANDLE, int32)(("paimon_wait", loaded))
        self.feed = declare(None, _HANDLE, _POINTER)(("paimon_feed", loaded))
        self.cancel = declare(None, _HANDLE)(("paimon_cancel", loaded))
        self.export = declare(ctypes.c_int, _HANDLE, _POINTER)(("paimon_export", loaded))
        self.release = declare(None, _HANDLE)(("paimon_release", loaded))
        # This one keeps the GIL, and needs nothing of Go's.
        shield = ctypes.PYFUNCTYPE(ctypes.py_object, _POINTER, ctypes.py_object)(("paimon_shield", loaded))
        self.shielded = functools.partial(shield, ctypes.cast(ctypes.pythonapi.PyObject_CallNoArgs, _POINTER))
        """Calls a function for native code that would abort if Python's exit ended the thread meanwhile."""


_current: Library | None = None
lock = threading.RLock()
"""Held while the library is loaded or configured."""


def _renew_lock() -> None:
    # The thread that held it does not exist in the child.
    global lock
    lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


def current() -> Library:
    """Return the copy of the library that works in this process."""
    global _current
    if _current is None or _current.pid != os.getpid():
        with lock:
            if _current is None:
                _current = Library(_PATH, forks=0)
            elif _current.pid != os.getpid():
                _current = _fresh_copy(_current.forks + 1)
    return _current


def _fresh_copy(forks: int) -> Library:
    """Load the library again: the inherited Go runtime lost its threads in the fork, and cannot be restarted."""
    if sys.platform != "linux":
        raise Unsupported(
            "paimon_go was used before this process was forked, which works only on Linux; "
            'start workers with multiprocessing.get_context("spawn")'
        )
    # From the C library, because builds of Python for old systems, such as conda's, have no os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"libpaimon", _MFD_CLOEXEC)
    if descriptor < 0:
        raise StorageError(f"cannot load the native library again after a fork: {os.strerror(ctypes.get_errno())}")
    with open(descriptor, "wb") as copy, open(_PATH, "rb") as original:
        while os.sendfile(copy.fileno(), original.fileno(), None, 1 << 30):
            pass
        # The loader knows a library by its path, so each generation of children spells the path differently.
        return Library(f"/proc/self/fd/{'./' * forks}{copy.fileno()}", forks)
