"""Parquet files, as rows of the values that JSON has."""

from collections.abc import Iterator
from typing import Any

import pyarrow
import pyarrow.parquet
from pydantic_core import to_jsonable_python

from ...core.errors import InputError
from ...core.reading import MAX_BYTES, File, too_large

_ROWS_AT_ONCE = 1024
_PANDAS_INDEX = "__index_level_"


def read_parquet(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place, and its values by column. Dates and decimals become text."""
    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(file.content))
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        if sum(group.total_byte_size for group in groups) > MAX_BYTES:
            raise too_large(f"{file.name}, unpacked,")
        columns = [name for name in table.schema_arrow.names if not name.startswith(_PANDAS_INDEX)]
        size = number = 0
        for batch in table.iter_batches(_ROWS_AT_ONCE, columns=columns):
            size += batch.nbytes  # a repeated value counts only once in the sizes above
            if size > MAX_BYTES:
                raise too_large(f"{file.name}, unpacked,")
            for row in to_jsonable_python(batch.to_pylist(maps_as_pydicts="strict")):
                number += 1
                yield f"{file.name}, row {number}", row
    except (pyarrow.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise InputError(f"{file.name} cannot be read as Parquet: {error}") from error
