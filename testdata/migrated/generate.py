"""Rebuilds this folder: a file of each format that Paimon did not write, and what Java reads from it as other types.

    python generate.py CLASSPATH

CLASSPATH holds Paimon 2.1.1, a Hadoop client and slf4j. answers.tsv leaves out the pairs of types that Java refuses.
"""

import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

HERE = Path(__file__).parent
# Each column has its Arrow type, its Avro type, and two values. A third is null.
COLUMNS = {
    "boolean": (pa.bool_(), "boolean", True, False),
    "tinyint": (pa.int8(), None, 1, -128),
    "smallint": (pa.int16(), None, 1, -300),
    "int": (pa.int32(), "int", 1, -16777217),
    "bigint": (pa.int64(), "long", 1, -(2**53) - 1),
    "small_bigint": (pa.int64(), "long", 1, -100),
    "float": (pa.float32(), "float", 0.1, -3e10),
    "double": (pa.float64(), "double", 0.1, -2.5),
    "decimal": (
        pa.decimal128(7, 2),
        {"type": "bytes", "logicalType": "decimal", "precision": 7, "scale": 2},
        Decimal("1.50"),
        Decimal("-100.00"),
    ),
    "digits": (pa.string(), "string", "12", "-7"),
    "fractions": (pa.string(), "string", "1.25", "-3e2"),
    "days": (pa.string(), "string", "2024-02-29", "1969-12-31"),
    "moments": (pa.string(), "string", "2024-02-29 01:02:03.5", "1969-12-31 00:00:00"),
    "date": (pa.date32(), {"type": "int", "logicalType": "date"}, date(2024, 2, 29), date(1969, 12, 31)),
    "timestamp": (pa.timestamp("us"), None, datetime(2024, 2, 29, 1, 2, 3, 500000), datetime(1969, 12, 31, 12, 0)),
}
UNSIGNED = {f"uint{bits}": pa.array([1, 2**bits - 1, None], f"uint{bits}") for bits in (8, 16, 32, 64)}
TYPES = [
    "BOOLEAN",
    "TINYINT",
    "SMALLINT",
    "INT",
    "BIGINT",
    "FLOAT",
    "DOUBLE",
    "DECIMAL(12,1)",
    "DECIMAL(30,4)",
    "STRING",
    "DATE",
    "TIMESTAMP(6)",
]


def main(classpath: str) -> None:
    arrays = {name: pa.array([*values, None], arrow) for name, (arrow, _, *values) in COLUMNS.items()}
    pyarrow.orc.write_table(pa.table(arrays), HERE / "columns.orc", compression="zstd")
    pyarrow.parquet.write_table(pa.table(arrays | UNSIGNED), HERE / "columns.parquet", store_schema=False)
    in_avro = {name: avro for name, (_, avro, *_) in COLUMNS.items() if avro}
    fields = [{"name": name, "type": ["null", avro]} for name, avro in in_avro.items()]
    with (HERE / "columns.avro").open("wb") as out:
        fastavro.writer(out, {"type": "record", "name": "r", "fields": fields}, pa.table(arrays).to_pylist())

    files = {"columns.orc": [*arrays], "columns.parquet": [*arrays, *UNSIGNED], "columns.avro": [*in_avro]}
    asked = "".join(f"{file}\t{name}\t{sql}\n" for file, names in files.items() for name in names for sql in TYPES)
    command = ["java", "-Duser.timezone=UTC", "-cp", classpath, "ReadAs.java"]
    answers = subprocess.run(command, input=asked, cwd=HERE, text=True, stdout=subprocess.PIPE, check=True).stdout
    (HERE / "answers.tsv").write_text("".join(f"{line}\n" for line in answers.splitlines() if "\trefused" not in line))


if __name__ == "__main__":
    main(sys.argv[1])
