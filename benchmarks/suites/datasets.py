"""Records as a dataset: writing columns, reading by index, and Arrow."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Row
from benchmarks.peers import DATA, optional, upb
from benchmarks.suites.records import FEATURES, TENTH, as_arrow, is_tenfold, label_sum
from tfnative import records

COUNT, BATCH_SIZE, SHARDS = 200_000, 256, 100
SAME_OFFSETS = "upb with the same offsets"


def write(path: Path, columns: dict[str, Any]) -> Path:
    with records.Writer(path) as writer:
        writer.write_batch(columns)
    return path


def write_with_upb(tf: Any, path: Path, columns: dict[str, Any]) -> Path:
    """One message is reused, and the columns become lists first, which is its fastest way."""
    message = upb("Example")()
    feature = message.features.feature
    blob, embedding = feature["blob"].bytes_list.value, feature["embedding"].float_list.value
    label, tokens = feature["label"].int64_list.value, feature["tokens"].int64_list.value
    weight = feature["weight"].float_list.value
    with tf.io.TFRecordWriter(str(path)) as writer:
        for row in zip(*(columns[name].tolist() for name in FEATURES), strict=True):
            blob[:], embedding[:], label[:] = row[:1], row[1], row[2:3]
            tokens[:], weight[:] = row[3], row[4:]
            writer.write(message.SerializeToString())
    return path


def afresh(writing: Callable[[Path], Path], path: Path) -> Path:
    path.unlink(missing_ok=True)
    return writing(path)


def same_rows(left: Path, right: Path) -> bool:
    ours, theirs = (records.Dataset(path, FEATURES)[:] for path in (left, right))
    return all(ours[name].tolist() == theirs[name].tolist() for name in FEATURES)


class UpbDataset:
    """Gives the same rows and batches from offsets. It checks no CRC."""

    def __init__(self, path: Path) -> None:
        self._file, self._parse = path.open("rb"), upb("Example").FromString
        self._ends = np.cumsum([0, *(len(record) + 16 for record in records.read(path))]).tolist()

    def _features(self, index: int) -> Any:
        start, end = self._ends[index] + 12, self._ends[index + 1] - 4
        return self._parse(os.pread(self._file.fileno(), end - start, start)).features.feature

    def row(self, index: int) -> dict[str, Any]:
        found = self._features(index)
        return {
            "blob": found["blob"].bytes_list.value[0],
            "embedding": np.array(found["embedding"].float_list.value, np.float32),
            "label": found["label"].int64_list.value[0],
            "tokens": np.array(found["tokens"].int64_list.value, np.int64),
            "weight": (found["weight"].float_list.value or [1.0])[0],
        }

    def __getitem__(self, indices: Any) -> dict[str, Any]:
        blobs, embeddings, labels, tokens, splits, weights = [], [], [], [], [0], []
        for found in map(self._features, indices.tolist()):
            blobs.append(found["blob"].bytes_list.value[0])
            embeddings.extend(found["embedding"].float_list.value)
            labels.append(found["label"].int64_list.value[0])
            tokens.extend(found["tokens"].int64_list.value)
            splits.append(len(tokens))
            weights.append((found["weight"].float_list.value or [1.0])[0])
        return {
            "blob": np.array(blobs, object),
            "embedding": np.array(embeddings, np.float32).reshape(-1, 16),
            "label": np.array(labels, np.int64),
            "tokens": records.RaggedArray(np.array(tokens, np.int64), np.array(splits)),
            "weight": np.array(weights, np.float32),
        }


def epoch(dataset: Any, count: int = COUNT) -> int:
    order = np.random.default_rng(0).permutation(count)
    return label_sum(dataset[order[at : at + BATCH_SIZE]] for at in range(0, count, BATCH_SIZE))


def open_and_epoch(path: Path) -> int:
    dataset = records.Dataset(path, FEATURES)
    return epoch(dataset, len(dataset))


def in_order(path: Path, batch_size: int = BATCH_SIZE) -> int:
    return label_sum(records.batches(path, FEATURES, batch_size=batch_size))


def same_row(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    return all(np.array_equal(ours[name], theirs[name]) for name in FEATURES)


def writing_rows(folder: Path, path: Path) -> Iterator[Row]:
    columns = next(records.batches(path, FEATURES, batch_size=COUNT))
    ours, out = partial(write, columns=columns), folder / "ours"
    work, run = "`write_batch`, 200,000 Examples", partial(afresh, ours, out)
    if tf := optional("tensorflow"):
        theirs, name = partial(write_with_upb, tf, columns=columns), "upb and `TFRecordWriter`"
        peer = partial(afresh, theirs, their_out := folder / "theirs")
        yield Row(work, run, name, peer, 1 / 8, same_rows, rounds=5)
        again, peer = partial(ours, out), partial(theirs, their_out)
        yield Row(f"{work}, over an old file", again, name, peer, 1 / 8, same_rows, rounds=5)
    tenth = {name: column[: COUNT // 10] for name, column in columns.items()}

    def agree(whole: Path, part: Path) -> bool:
        return is_tenfold(whole.stat().st_size, part.stat().st_size)

    part = partial(afresh, partial(write, columns=tenth), folder / "part")
    yield Row(work, run, TENTH, part, 12, agree)


def index_rows(path: Path, tenth: Path, shards: Path) -> Iterator[Row]:
    dataset, theirs = records.Dataset(path, FEATURES), UpbDataset(path)
    work, run = "A shuffled epoch of 200,000, in batches of 256", partial(epoch, dataset)
    yield Row(work, run, "`batches`, in order", partial(in_order, path), 3)
    yield Row(work, run, SAME_OFFSETS, partial(epoch, theirs), 1 / 10, rounds=5)
    spread = partial(epoch, records.Dataset(shards, FEATURES))
    yield Row(f"{work}, from 100 files", spread, "`batches`, in order", partial(in_order, shards))
    whole, part = partial(open_and_epoch, path), partial(open_and_epoch, tenth)
    yield Row("Index 200,000 records, then an epoch", whole, TENTH, part, 12, is_tenfold)
    names = {"dataset": dataset, "row": theirs.row}
    one = "dataset[123_457]", SAME_OFFSETS, "row(123_457)"
    yield Row("One row by index", *one, 1, same_row, names=names)


def rows() -> Iterator[Row]:
    sample = (DATA / "examples.tfrecord").read_bytes()
    with tempfile.TemporaryDirectory() as name:
        path, tenth, shards = Path(name, "all"), Path(name, "tenth"), Path(name, "shards")
        path.write_bytes(sample * 1000)
        tenth.write_bytes(sample * 100)
        shards.mkdir()
        for index in range(SHARDS):
            (shards / f"part-{index:03}").write_bytes(sample * (1000 // SHARDS))
        yield from writing_rows(Path(name), path)
        yield from index_rows(path, tenth, shards)
        if optional("pyarrow"):
            work, run = "`to_arrow`, 200,000 Examples", partial(as_arrow, path)
            yield Row(work, run, "`batches` of 1,024", partial(in_order, path, 1024), 1)
            yield Row(work, run, TENTH, partial(as_arrow, tenth), 12, is_tenfold)
