"""Record files and columns."""

from __future__ import annotations

import gzip
import multiprocessing
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import DATA, optional, upb
from tfnative.records import Dense, Ragged

BATCH_SIZE = 1024
FEATURES: dict[str, Dense | Ragged] = {
    "blob": Dense("bytes"),
    "embedding": Dense("float32", (16,)),
    "label": Dense("int64"),
    "tokens": Ragged("int64"),
    "weight": Dense("float32", default=1.0),
}
TENTH = "tfnative, a tenth of the input"


def label_sum(batches: Iterable[Any]) -> int:
    """Every reader decodes all the features; this shows that each read all the records."""
    return sum(int(np.asarray(batch["label"]).sum()) for batch in batches)


def ours(path: Path, features: dict[str, Dense | Ragged] | None = FEATURES) -> int:
    return label_sum(tfn.records.batches(path, features, batch_size=BATCH_SIZE))


def tf_data(tf: Any, path: Path, compression: str = "") -> Callable[[], int]:
    features = {
        "blob": tf.io.FixedLenFeature((), tf.string),
        "embedding": tf.io.FixedLenFeature((16,), tf.float32),
        "label": tf.io.FixedLenFeature((), tf.int64),
        "tokens": tf.io.RaggedFeature(tf.int64),
        "weight": tf.io.FixedLenFeature((), tf.float32, 1.0),
    }
    dataset = (
        tf.data.TFRecordDataset(str(path), compression)
        .batch(BATCH_SIZE)
        .map(lambda batch: tf.io.parse_example(batch, features), tf.data.AUTOTUNE)
        .prefetch(tf.data.AUTOTUNE)
    )
    return lambda: label_sum(dataset)


def has_tfrecord() -> bool:
    return optional("tfrecord") is not None


def tfrecord_package(path: Path) -> int:
    """It gives one record at a time, and checks no CRC."""
    package = optional("tfrecord")
    return sum(record["label"].item() for record in package.tfrecord_loader(str(path), None))


def batch_rows(folder: Path) -> Iterator[Row]:
    sample = (DATA / "examples.tfrecord").read_bytes()
    path, packed, tenth = folder / "all", folder / "all.gz", folder / "tenth"
    path.write_bytes(sample * 1000)
    packed.write_bytes(gzip.compress(sample * 1000, 1))
    tenth.write_bytes(sample * 100)
    work, run = "`batches`, 200,000 Examples", partial(ours, path)
    if tf := optional("tensorflow"):
        peer = "tf.data with batched `parse_example`"
        floor: dict[str, Any] = {"floor_name": "reading the file", "floor": path.read_bytes}
        yield Row(work, run, peer, tf_data(tf, path), 1 / 3, rounds=5, **floor)
        yield Row(f"{work}, inferred", partial(ours, path, None), peer, tf_data(tf, path), rounds=5)
        yield Row(
            f"{work}, gzip", partial(ours, packed), peer, tf_data(tf, packed, "GZIP"), rounds=3
        )
    # That package cannot share a process with TensorFlow: both define tensorflow.Example.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        if worker.submit(has_tfrecord).result():
            yield Row(
                work,
                run,
                "the `tfrecord` package (its memory is not seen)",
                lambda: worker.submit(tfrecord_package, path).result(),
                1 / 20,
                rounds=3,
            )
    yield Row(work, run, TENTH, partial(ours, tenth), 12, lambda all, part: all == 10 * part)


def column_rows() -> Iterator[Row]:
    data = (DATA / "graph.pb").read_bytes()
    graph, tenfold = tfn.parse(data, tfn.GraphDef), tfn.parse(data * 10, tfn.GraphDef)
    theirs = upb("GraphDef").FromString(data)
    ops = partial(tfn.column, graph, "node.op")
    work = '`column(graph, "node.op")`'
    yield Row(work, ops, "upb", lambda: [node.op for node in theirs.node], 1 / 2)
    more_ops = partial(tfn.column, tenfold, "node.op")
    yield Row(f"{work}, ten graphs", more_ops, TENTH, ops, 12, lambda all, part: all == 10 * part)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from batch_rows(Path(folder))
    yield from column_rows()
