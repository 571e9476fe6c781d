"""Blobs as streams: their descriptors, and the files that those open as."""

from __future__ import annotations

import base64
import io
from typing import Any, NamedTuple

import pyarrow as pa

from . import _arguments
from ._arguments import Location
from ._boundary import _native
from ._boundary._opened import OpenedTable
from ._errors import InvalidArgument

_BUFFER_BYTES = 1 << 20
# A longer read is made in several calls, so that it is not held twice.
_CALL_BYTES = 16 << 20


class BlobLocation(NamedTuple):
    """What a blob's descriptor says.

    Attributes:
        uri: The file that holds the blob.
        offset: Where in that it begins.
        length: Its size in bytes, or None if it ends where the file does.
    """

    uri: str
    offset: int
    length: int | None


def blob_descriptor(location: Location, offset: int = 0, length: int | None = None) -> bytes:
    """Return the descriptor of a file, or of a part of one, as a BLOB column takes it. The file is not opened.

    Args:
        location: A path or a URL.
        offset: Where the blob begins.
        length: Its size in bytes. None means up to the end of the file.
    """
    if length is not None and _arguments.whole_number("length", length) < 0:
        raise InvalidArgument(f"length is {length}; it must be 0 or more, or None")
    arguments = {
        "location": _arguments.location("location", location),
        "offset": _arguments.whole_number("offset", offset),
        "length": -1 if length is None else _arguments.whole_number("length", length),
    }
    return base64.b64decode(_native.call("blob.descriptor", None, arguments))


def blob_location(descriptor: bytes | pa.BinaryScalar) -> BlobLocation:
    """Return what a descriptor says, without following it."""
    uri, offset, length = _native.call("blob.parse", None, {"descriptor": _encoded(descriptor)})
    return BlobLocation(uri, offset, None if length < 0 else length)


def _encoded(descriptor: object) -> str:
    given = descriptor.as_py() if isinstance(descriptor, pa.Scalar) else descriptor
    if not isinstance(given, (bytes, bytearray, memoryview)):
        raise _arguments.wrong_type("descriptor", "bytes", given)
    return base64.b64encode(given).decode()


class _BlobFile(io.RawIOBase):
    """A blob's bytes. It holds no file open between reads."""

    def __init__(self, handle: _native.Handle, size: int) -> None:
        self._handle, self._size, self._position = handle, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError(f"a blob has no position {position}")
        self._position = position
        return position

    def readinto(self, buffer: Any, /) -> int:
        target = memoryview(buffer).cast("B")
        piece = self._next(len(target))
        target[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        whole = io.BytesIO()
        while piece := self._next(_CALL_BYTES):
            whole.write(piece)
        return whole.getvalue()

    def _next(self, most: int) -> memoryview:
        size = min(most, _CALL_BYTES, self._size - self._position)
        if size <= 0:
            return memoryview(b"")
        rows = _native.to_table(_native.call("blob.read", self._handle, {"position": self._position, "size": size}))
        self._position += size
        return memoryview(rows.column(0)[0].as_buffer()).cast("B")


class Blobs(OpenedTable):
    """The methods of `Table` for blobs."""

    def open_blob(self, descriptor: bytes | pa.BinaryScalar) -> io.BufferedReader:
        """Open a blob as a seekable binary file, which is read with the table's credentials as it is needed.

        Args:
            descriptor: A value of a BLOB column, read with the option ``blob-as-descriptor=true``.

        Raises:
            NotFound: The blob's file is gone, as it is once its snapshot has expired.
            Unsupported: The descriptor points outside the table, and outside ``blob.allowed-locations``.
        """
        opened = self._call("table.open_blob", descriptor=_encoded(descriptor))
        return io.BufferedReader(_BlobFile(opened["handle"], opened["size"]), _BUFFER_BYTES)
