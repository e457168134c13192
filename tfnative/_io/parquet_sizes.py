"""How many rows of a Parquet row group fit in a few MiB, once they are decoded."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

BATCH_SIZE = 8 << 20
_MOST_ROWS, _FEW_ROWS = 4096, 32
_LARGE_COLUMN = 64 << 20
_NUMBER_SIZE = 8


def _longest_word(batches: Any) -> int:
    """The longest value in a column's dictionary, which comes whole with its first value."""
    for batch in batches:
        waiting = [batch.column(0)]
        while waiting:
            array = waiting.pop()
            if hasattr(array, "dictionary"):
                if len(array.dictionary):
                    return _longest_of(array.dictionary)
            elif hasattr(array, "storage"):
                waiting.append(array.storage)
            elif hasattr(array, "values"):
                waiting.append(array.values)
            elif array.type.num_fields:
                waiting += array.flatten()
            elif batch.nbytes > 64 * len(batch):  # pyarrow has decoded it after all
                return int(batch.nbytes)
    return 0


def _longest_of(words: Any) -> int:
    if len(buffers := words.buffers()) < 3:
        return int(words.nbytes) // len(words)
    offsets = np.int64 if str(words.type).startswith("large_") else np.int32
    return int(np.diff(np.frombuffer(buffers[1], offsets, len(words) + 1)).max())


def rows_at_a_time(file: Any, group: int, reopen: Callable[..., Any]) -> int:
    """Give how many rows of a row group to read at once.

    `reopen` opens the file again, with the options that it is given.

    A value that repeats is stored once, so each row is taken to have the dictionary's longest. Rows
    may differ in size too, so a column that is large in all is read in few rows.
    """
    stored = file.metadata.row_group(group)
    row_size, most = 1.0, _MOST_ROWS
    for number in range(stored.num_columns):
        column, leaf = stored.column(number), file.schema.column(number)
        count, is_text = max(column.num_values, 1), column.physical_type == "BYTE_ARRAY"
        longest = max(column.total_uncompressed_size // count, leaf.length, _NUMBER_SIZE)
        if is_text and "DELTA_BYTE_ARRAY" in column.encodings:  # a value may repeat the one before
            most = _FEW_ROWS
        elif is_text and column.has_dictionary_page:
            if (bound := column.total_uncompressed_size) * count > BATCH_SIZE:
                coded = reopen(metadata=file.metadata, read_dictionary=[leaf.path])
                first = coded.reader.iter_batches(_FEW_ROWS, [group], [number], use_threads=False)
                bound = _longest_word(first)
            longest = max(longest, bound)
        whole = longest * count if leaf.max_repetition_level else column.total_uncompressed_size
        if (is_text or leaf.max_repetition_level) and whole > _LARGE_COLUMN:
            most = _FEW_ROWS
        row_size += longest * count / max(stored.num_rows, 1)
    return min(int(BATCH_SIZE / row_size) + 1, most)
