"""Makes a pyarrow reader of Python's batches that is safe to hand to native code."""

from __future__ import annotations

import copy
import functools
import itertools
from collections.abc import Iterator

import pyarrow as pa

from .._errors import InvalidArgument, PaimonError
from . import _library


class _RepeatingFailure:
    """An iterator that repeats its failure, where a generator would go on to look finished."""

    def __init__(self, batches: Iterator[pa.RecordBatch]) -> None:
        self._batches = batches
        self._failure: PaimonError | None = None

    def __iter__(self) -> _RepeatingFailure:
        return self

    def __next__(self) -> pa.RecordBatch:
        if self._failure is not None:
            raise copy.copy(self._failure)
        try:
            return next(self._batches)
        except StopIteration:
            raise
        except PaimonError as error:
            self._failure = copy.copy(error)  # A copy has no traceback, which would keep the stream open.
            raise
        except BaseException as error:
            self._failure = InvalidArgument(f"this reader was ended by {type(error).__name__}; make a new one")
            raise


class _Shielded:
    """Has all the Python code of an iterator run under the library's shield: each step, and what its end sets off."""

    __slots__ = ("__call__", "__del__")

    def __init__(self, batches: Iterator[pa.RecordBatch]) -> None:
        shielded, held = _library.current().shielded, [batches]
        self.__call__ = functools.partial(shielded, lambda: next(held[0]))
        self.__del__ = functools.partial(shielded, held.clear)


def to_reader(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader:
    """Return a reader of batches that, once it has failed, never looks finished. A daemon thread may use it."""
    steps = itertools.starmap(_Shielded(_RepeatingFailure(batches)), itertools.repeat(()))
    return pa.RecordBatchReader.from_batches(schema, steps)
