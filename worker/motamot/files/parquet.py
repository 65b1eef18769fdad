"""Parquet, read by pyarrow, a few thousand rows at a time."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from motamot.errors import MotamotError, SettingsError
from motamot.files.layout import Layout
from motamot.files.source import InputFile
from motamot.files.table import BATCH_BYTES, BATCH_ROWS, Cells, private_columns
from motamot.records.settings import FileSettings

# A long text that repeats takes no room in the file, so its size says nothing of a row's.
_READ_ROWS = 64


def read_parquet(file: InputFile, settings: FileSettings, *, whole: bool) -> Iterator[Cells]:
    """Reads only the text, id and time, unless `whole`."""
    try:
        # Without a buffer pyarrow loads a row group at once, and one may be the whole file.
        parquet = pq.ParquetFile(file.seekable(), buffer_size=1 << 20, pre_buffer=False)
        schema = parquet.schema_arrow
        layout = Layout.of(schema.names, settings, file.name)
        if pa.types.is_nested(schema.types[layout.text]):
            raise SettingsError(
                f"{file.name}: the column {layout.names[layout.text]!r} holds lists or structs, "
                "not text. Name another with --text-field"
            )
        needed = {at for at in (layout.text, layout.id, layout.time) if at is not None}
        needed.update(
            layout.names.index(name) for some in private_columns(layout.names) for name in some
        )
        wanted = list(range(len(schema))) if whole else sorted(needed)
        names = None if whole else [schema.names[at] for at in wanted]
        types = dict(zip(layout.names, schema.types, strict=True))
        done = 0
        for batch in _joined(parquet.iter_batches(_READ_ROWS, columns=names, use_threads=False)):
            batch.validate(full=True)
            done += len(batch)
            column = partial(_column, dict(zip(wanted, batch.columns, strict=False)))
            share = done / parquet.metadata.num_rows
            yield Cells(layout, len(batch), column, share_read=share, types=types)
    except (pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise MotamotError(f"{file.name} is not a readable Parquet file: {cause}") from None


def _joined(batches: Iterator[Any]) -> Iterator[Any]:
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += batch.get_total_buffer_size()
        if size > BATCH_BYTES or len(waiting) * _READ_ROWS >= BATCH_ROWS:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _column(columns: dict[int, Any], at: int) -> list[Any]:
    column = columns[at]
    if pa.types.is_timestamp(column.type) and column.type.unit == "ns":
        # Python's datetime stops at microseconds.
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    values: list[Any] = column.to_pylist()
    return values
