"""Record files, and a column of a message."""

from __future__ import annotations

import gzip
import multiprocessing
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks import example_sets
from benchmarks.example_sets import CLICKS, IMAGES
from benchmarks.harness import Row
from benchmarks.peers import DATA, optional, upb
from tfnative.records import Dense, Ragged

BATCH_SIZE = 1024
Forms = Mapping[str, Dense | Ragged]
FEATURES: Forms = {
    "blob": Dense("bytes"),
    "embedding": Dense("float32", (16,)),
    "label": Dense("int64"),
    "tokens": Ragged("int64"),
    "weight": Dense("float32", default=1.0),
}
TF_DATA = "tf.data with batched `parse_example`"
TENTH = "tfnative, a tenth of the input"


def label_sum(batches: Iterable[Any]) -> int:
    """Every reader decodes all the features; this shows that each read all the records."""
    return sum(int(np.asarray(batch["label"]).sum()) for batch in batches)


def ours(path: Path, features: Forms | None = FEATURES, batch_size: int = BATCH_SIZE) -> int:
    return label_sum(tfn.records.batches(path, features, batch_size=batch_size))


def as_arrow(path: Path, features: Forms = FEATURES) -> int:
    return label_sum(tfn.records.to_arrow(path, features))


def is_tenfold(whole: Any, part: Any) -> bool:
    return bool(whole == 10 * part)


def inflated_size(path: Path) -> int:
    """In pieces that stay in the cache, which is zlib's fastest way."""
    inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
    with path.open("rb", buffering=0) as file:
        return sum(
            len(inflater.decompress(piece)) for piece in iter(partial(file.read, 1 << 16), b"")
        )


def tf_form(tf: Any, form: Dense | Ragged) -> Any:
    dtype = tf.string if form.dtype.hasobject else tf.as_dtype(form.dtype)
    if isinstance(form, Ragged):
        return tf.io.RaggedFeature(dtype)
    default = None if form.default is None else form.default.tolist()
    return tf.io.FixedLenFeature(form.shape, dtype, default)


def tf_data(
    tf: Any,
    path: Path,
    compression: str = "",
    forms: Forms = FEATURES,
    batch_size: int = BATCH_SIZE,
) -> Callable[[], int]:
    features = {name: tf_form(tf, form) for name, form in forms.items()}
    dataset = (
        tf.data.TFRecordDataset(str(path), compression)
        .batch(batch_size)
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
        floor: dict[str, Any] = {"floor_name": "reading the file", "floor": path.read_bytes}
        yield Row(work, run, TF_DATA, tf_data(tf, path), 1 / 3, rounds=5, **floor)
        yield Row(
            f"{work}, inferred", partial(ours, path, None), TF_DATA, tf_data(tf, path), rounds=5
        )
        yield Row(
            f"{work}, gzip", partial(ours, packed), TF_DATA, tf_data(tf, packed, "GZIP"), rounds=3
        )
    yield Row(
        f"{work}, gzip",
        partial(ours, packed),
        "zlib, only inflating them",
        partial(inflated_size, packed),
        1.6,
        lambda labels, size: (labels, size) == (run(), path.stat().st_size),
        rounds=5,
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
    yield Row(work, run, TENTH, partial(ours, tenth), 12, is_tenfold)


def click_rows(folder: Path) -> Iterator[Row]:
    path, shuffled, tenth = folder / "clicks", folder / "shuffled", folder / "tenth"
    example_sets.write_clicks(path, 50_000)
    example_sets.shuffle_click_keys(shuffled, path)
    readers: list[tuple[str, Callable[[Path, Forms], int], float]] = [("`batches`", ours, 0.25)]
    if optional("pyarrow"):
        readers.append(("`to_arrow`", as_arrow, 0.15))
    example_sets.write_clicks(tenth, 5000)
    (tenfold := folder / "tenfold").write_bytes(tenth.read_bytes() * 10)
    for name, read, at_most in readers:
        work = f"{name}, 50,000 click-log Examples"
        if tf := optional("tensorflow"):
            for file, order in (path, ""), (shuffled, ", keys shuffled"):
                run, peer = partial(read, file, CLICKS), tf_data(tf, file, forms=CLICKS)
                label = f"{work}{order}, CPU time"
                yield Row(label, run, TF_DATA, peer, at_most, rounds=5, clock=time.process_time)
            yield Row(f"{work}{order}", run, TF_DATA, peer, rounds=5)
        whole, part = partial(read, tenfold, CLICKS), partial(read, tenth, CLICKS)
        yield Row(work, whole, TENTH, part, 12, is_tenfold)


def image_rows(path: Path) -> Iterator[Row]:
    if tf := optional("tensorflow"):
        example_sets.write_images(path, 1024)
        work = "`batches` of 64, 1,024 Examples with a 100 kB image"
        run, peer = partial(ours, path, IMAGES, 64), tf_data(tf, path, forms=IMAGES, batch_size=64)
        yield Row(f"{work}, CPU time", run, TF_DATA, peer, 0.35, rounds=5, clock=time.process_time)
        yield Row(work, run, TF_DATA, peer, rounds=5)


def column_rows() -> Iterator[Row]:
    data = (DATA / "graph.pb").read_bytes()
    graph, tenfold = tfn.parse(data, tfn.GraphDef), tfn.parse(data * 10, tfn.GraphDef)
    theirs = upb("GraphDef").FromString(data)
    ops = partial(tfn.column, graph, "node.op")
    work = '`column(graph, "node.op")`'
    yield Row(work, ops, "upb", lambda: [node.op for node in theirs.node], 1 / 2)
    more_ops = partial(tfn.column, tenfold, "node.op")
    yield Row(f"{work}, ten graphs", more_ops, TENTH, ops, 12, is_tenfold)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from batch_rows(Path(folder))
        yield from click_rows(Path(folder))
        yield from image_rows(Path(folder, "images"))
    yield from column_rows()
