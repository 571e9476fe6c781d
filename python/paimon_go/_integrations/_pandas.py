"""Converts rows to pandas without changing a value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .. import _arguments
from .._boundary import _authorized

if TYPE_CHECKING:
    import pandas

    from .._scan import Scan


def to_frame(scan: Scan) -> pandas.DataFrame:
    """Read a scan. Left to itself, pyarrow makes floats of any integers that have a null among them."""
    pd = _arguments.optional_module("pandas", extra="pandas")
    nullable = {
        pa.bool_(): pd.BooleanDtype(),
        pa.int8(): pd.Int8Dtype(),
        pa.int16(): pd.Int16Dtype(),
        pa.int32(): pd.Int32Dtype(),
        pa.int64(): pd.Int64Dtype(),
    }

    def dtype_of(kind: pa.DataType) -> Any:
        return pd.ArrowDtype(kind) if pa.types.is_nested(kind) else nullable.get(kind)

    return _authorized.noted_frame(scan.to_arrow().to_pandas(types_mapper=dtype_of), scan.schema)
