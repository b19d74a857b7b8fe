"""What PyIceberg does to a table, step by step, for ForeignWritersTest to read."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog import Catalog
from pyiceberg.table import Table
from pyiceberg.types import DoubleType, LongType, StringType

COLUMNS = pa.schema(
    [
        pa.field("id", pa.int64(), nullable=False),
        ("region", pa.string()),
        ("n", pa.int32()),
        ("f", pa.float32()),
        ("ok", pa.bool_()),
        ("price", pa.decimal128(9, 2)),
        ("huge", pa.decimal128(38, 10)),
        ("day", pa.date32()),
        ("at", pa.time64("us")),
        ("local", pa.timestamp("us")),
        ("ts", pa.timestamp("us", "UTC")),
        ("raw", pa.binary()),
        ("code", pa.binary(2)),
        ("key", pa.uuid()),
        ("tags", pa.list_(pa.string())),
        ("attrs", pa.map_(pa.string(), pa.int32())),
        ("shop", pa.struct([("city", pa.string()), ("since", pa.date32())])),
    ]
)

FULL = {
    "region": "Łódź / a=b",
    "n": -(2**31),
    "f": 0.1,
    "ok": True,
    "price": Decimal("-12.50"),
    "huge": Decimal("1234567890123456789012345678.0123456789"),
    "day": date(1500, 2, 28),
    "at": time(23, 59, 59, 999999),
    "local": datetime(1969, 12, 31, 23, 59, 59, 1),
    "ts": datetime(2026, 3, 1, 10, 0, 0, 123456, UTC),
    "raw": b"\x00\xff",
    "code": b"ab",
    "key": UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7").bytes,
    "tags": ["a", None, ""],
    "attrs": [("a", 1), ("b", None)],
    "shop": {"city": "Leeds", "since": date(2020, 1, 1)},
}


def rows(table: Table, *values: dict[str, Any]) -> pa.Table:
    return pa.Table.from_pylist(list(values), table.schema().as_arrow())


def create(catalog: Catalog, name: str) -> None:
    table = catalog.create_table(name, COLUMNS)
    empty = {"id": 3, "region": "", "f": float("nan"), "raw": b"", "tags": [], "attrs": [], "shop": {}}
    table.append(rows(table, {"id": 1} | FULL, {"id": 2}, empty, {"id": 4} | FULL))


def add_plain_file(catalog: Catalog, name: str) -> None:
    """A file with no field ids, whose columns are found through the table's name mapping."""
    table = catalog.load_table(name)
    path = table.location().removeprefix("file://") + "/data/plain.parquet"
    columns = pa.schema([COLUMNS.field(column) for column in ("shop", "n", "id", "tags", "attrs", "region", "ts")])
    pq.write_table(pa.Table.from_pylist([{"id": 5} | FULL], columns), path)
    # The check fails on a table with a UUID column.
    table.add_files([f"file://{path}"], check_duplicate_files=False)


def add_arrow_types(catalog: Catalog, name: str) -> None:
    """Arrow's types that Iceberg does not have, with the bounds that add_files takes from the footer."""
    june = datetime(2024, 6, 1, 12, 0, 0, 5000, UTC)
    columns = {
        "id": (pa.int64(), pa.int8(), [1, 2]),
        "tiny": (pa.int32(), pa.uint8(), [255, 0]),
        "ip": (pa.int64(), pa.uint32(), [3232235777, 5]),
        "ms": (pa.timestamp("us", "UTC"), pa.timestamp("ms", "UTC"), [june, june.replace(year=1960)]),
        "s": (pa.timestamp("us"), pa.timestamp("s"), [datetime(2024, 6, 1), None]),
        "f": (pa.float64(), pa.float32(), [0.1, float("nan")]),
        "price": (pa.decimal128(12, 2), pa.decimal128(4, 2), [Decimal("-1.50"), Decimal("99.99")]),
        "ips": (pa.list_(pa.int64()), pa.list_(pa.uint32()), [[4294967295, None], []]),
    }
    table = catalog.create_table(name, pa.schema([(column, kind) for column, (kind, _, _) in columns.items()]))
    path = table.location().removeprefix("file://") + "/arrow.parquet"
    stored = pa.table({column: pa.array(values, kind) for column, (_, kind, values) in columns.items()})
    pq.write_table(stored, path, row_group_size=1)
    table.add_files([f"file://{path}"])


def evolve(catalog: Catalog, name: str) -> None:
    table = catalog.load_table(name)
    with table.update_schema() as schema:
        schema.rename_column("ok", "paid")
        schema.rename_column("shop.city", "town")
        schema.update_column("n", LongType())
        schema.update_column("f", DoubleType())
        schema.delete_column("code")
        schema.move_first("region")
    with table.update_schema() as schema:
        schema.add_column("code", StringType())
    with table.update_spec() as spec:
        spec.add_identity("region")
    new = {"id": 6, "region": "Łódź / a=b", "n": 2**40, "f": 1e300, "code": "new", "shop": {"town": "York"}}
    table.append(rows(table, new, {"id": 7, "paid": False}))


def delete_and_overwrite(catalog: Catalog, name: str) -> None:
    table = catalog.load_table(name)
    table.delete("id = 4")
    table.overwrite(rows(table, {"id": 7, "region": "north"}), overwrite_filter="id = 7")
