"""A C++ pipeline's warm loop, beside TensorFlow's generated classes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.generated import GENERATED, both_libraries, tensorflow_folder
from benchmarks.harness import Row


def rows() -> Iterator[Row]:
    if (root := tensorflow_folder()) is None:
        return
    ours, theirs = both_libraries(Path(__file__).with_suffix(".cc"), root)
    for size, columns in ("4 KiB", 512), ("1 MiB", 1 << 17):
        yield Row(
            f"Refill a {size} tensor, take its span and serialize it into a buffer, 100 times",
            partial(ours.refill, 100, columns),
            GENERATED,
            partial(theirs.refill, 100, columns),
        )
