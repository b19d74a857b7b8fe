"""Scans the tables of the warehouse that its argument names.

Each line of input is {"table": ..., "filter": ...}, and is answered by a line with the `rows` and the number of data
`files` planned, or with an `error`. Values are spelt as Engine.java lays down. With a "step", that function of
pyiceberg_steps.py first changes the table. A "snapshot" is the id of the one to scan.
"""

import base64
import json
import math
import sys
import traceback
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyiceberg_steps
from pyiceberg.catalog.sql import SqlCatalog


def plain(scalar: pa.Scalar) -> Any:
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(scalar.type):
        return {name: plain(field) for name, field in scalar.items() if field.is_valid}
    if pa.types.is_map(scalar.type):
        return {str(plain(entry[0])): plain(entry[1]) for entry in scalar.values}
    if isinstance(scalar, pa.ListScalar):
        return [plain(element) for element in scalar.values]
    if pa.types.is_timestamp(scalar.type):
        return timestamp(scalar)
    return primitive(scalar.as_py())


def timestamp(scalar: pa.TimestampScalar) -> str:
    """From the stored number, because Python's datetime has no nanoseconds."""
    digits = {"us": 6, "ns": 9}[scalar.type.unit]
    seconds, fraction = divmod(scalar.value, 10**digits)
    whole = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return f"{whole.isoformat()}.{fraction:0{digits}}{'Z' if scalar.type.tz else ''}"


def primitive(value: Any) -> Any:
    match value:
        case time():
            return value.isoformat(timespec="microseconds")
        case date() | UUID():
            return str(value)
        case Decimal():
            return f"{value:f}"
        case bytes():
            return base64.b64encode(value).decode()
        case float() if not math.isfinite(value):
            return json.dumps(value)
    return value


def answer(catalog: SqlCatalog, request: dict[str, str]) -> dict[str, Any]:
    try:
        if "step" in request:
            getattr(pyiceberg_steps, request["step"])(catalog, request["table"])
        snapshot = int(request["snapshot"]) if "snapshot" in request else None
        scan = catalog.load_table(request["table"]).scan(row_filter=request["filter"], snapshot_id=snapshot)
        batches = scan.to_arrow().to_batches()
        rows = [plain(row) for batch in batches for row in batch.to_struct_array()]
        return {"rows": rows, "files": len(list(scan.plan_files()))}
    except Exception:
        return {"error": traceback.format_exc()}


def main() -> None:
    catalog = None
    for line in sys.stdin.buffer:
        # Opened late, so that the endpoint and not PyIceberg makes the catalog's own tables.
        catalog = catalog or SqlCatalog("lake", uri=f"sqlite:///{sys.argv[1]}/catalog.db", warehouse=f"file://{sys.argv[1]}")
        print(json.dumps(answer(catalog, json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
