"""Record files in the shapes of well-known data sets, with made-up values."""

from __future__ import annotations

import random
from pathlib import Path
from typing import Any

import numpy as np

from tfnative import records
from tfnative.records import Dense

# As in Criteo's logs: counts, and hashed categories of which a few values are most of the rows.
CLICKS = {
    "label": Dense("int64"),
    **{f"I{number}": Dense("float32") for number in range(1, 14)},
    **{f"C{number}": Dense("bytes") for number in range(1, 27)},
}
IMAGES = {
    "image/encoded": Dense("bytes"),
    "image/height": Dense("int64"),
    "image/width": Dense("int64"),
    "label": Dense("int64"),
}


def _write(path: Path, columns: dict[str, Any]) -> None:
    with records.Writer(path) as writer:
        writer.write_batch(columns)


def write_clicks(path: Path, count: int) -> None:
    source = np.random.default_rng(0)
    columns: dict[str, Any] = {"label": source.random(count) < 0.25}
    for number in range(1, 14):
        columns[f"I{number}"] = np.log1p(source.geometric(0.05, count))
    for number, kinds in enumerate(np.geomspace(3, 10**7, 26).astype(int), 1):
        hashes = (source.zipf(1.1, count) % kinds + number) * 2654435761 % 2**32
        columns[f"C{number}"] = [b"%08x" % value for value in hashes.tolist()]
    _write(path, columns)


def shuffle_click_keys(path: Path, original: Path) -> None:
    """Each record has an order of its own, as when libprotobuf writes it."""
    source = random.Random(0)
    with records.Writer(path) as writer:
        for record in records.read(original):
            # In a click's record, the map's length takes two bytes, and each entry's one.
            head, rest, entries = record[:3], record[3:], []
            while rest:
                entries.append(rest[: 2 + rest[1]])
                rest = rest[len(entries[-1]) :]
            source.shuffle(entries)
            writer.write(head + b"".join(entries))


def write_images(path: Path, count: int) -> None:
    """Random bytes stand for JPEG files, which are as hard to compress."""
    source = np.random.default_rng(0)
    columns = {
        "image/encoded": [source.bytes(size) for size in source.integers(50_000, 150_000, count)],
        "image/height": source.integers(200, 600, count),
        "image/width": source.integers(200, 600, count),
        "label": source.integers(0, 1000, count),
    }
    _write(path, columns)


def write_wide(path: Path, width: int, values: int) -> None:
    table = np.arange(values).reshape(-1, width)
    _write(path, {f"f{index}": table[:, index] for index in range(width)})
