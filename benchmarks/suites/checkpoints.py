"""Checkpoints: 512 MiB in 64 tensors, with a warm cache."""

from __future__ import annotations

import glob
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import optional
from tfnative import checkpoints

READING = "Read and keep every tensor, CRCs checked"


def kept(read: Callable[[str], Any], keys: Any) -> list[float]:
    """Every array is held until the last is read, as it is for a model that is about to run."""
    arrays = [read(key) for key in sorted(keys)]
    return [float(array[-1]) for array in arrays]


def read_all(prefix: str, mmap: bool = False) -> list[float]:
    weights = checkpoints.load(prefix, mmap=mmap)
    return kept(weights.__getitem__, weights)


def touch_all(prefix: str) -> None:
    for array in checkpoints.load(prefix, verify=False, mmap=True).values():
        array.view(np.uint32).max()


def take_one(prefix: str) -> float:
    return float(checkpoints.load(prefix, verify=False, mmap=True)["layer_00/kernel"][-1])


def tensorflow_rows(tf: Any, prefix: str, arrays: dict[str, Any]) -> Iterator[Row]:
    def read() -> list[float]:
        return kept(tf.train.load_checkpoint(prefix).get_tensor, arrays)

    def write() -> None:
        tf.raw_ops.SaveV2(
            prefix=f"{prefix}-tf",
            tensor_names=list(arrays),
            shape_and_slices=[""] * len(arrays),
            tensors=tensors,
        )
        for path in *glob.glob(f"{prefix}-tf.*"), os.path.dirname(prefix):
            os.fsync(descriptor := os.open(path, os.O_RDONLY))
            os.close(descriptor)

    peer = "`tf.train.load_checkpoint`"
    yield Row(READING, partial(read_all, prefix), peer, read, 0.5)
    yield Row(
        f"{READING}, `mmap=True`",
        partial(read_all, prefix, mmap=True),
        peer,
        read,
        0.4,
        floor_name="touching each byte",
        floor=partial(touch_all, prefix),
    )
    one_file = f"{prefix}-v1"
    tf.raw_ops.Save(filename=one_file, tensor_names=list(arrays), data=list(arrays.values()))
    yield Row(
        "The same from a one-file (V1) checkpoint",
        partial(read_all, one_file),
        peer,
        lambda: kept(tf.train.load_checkpoint(one_file).get_tensor, arrays),
        rounds=3,
    )
    tensors = list(map(tf.constant, arrays.values()))
    ours = partial(checkpoints.save, f"{prefix}-ours", arrays)

    def agree(*_: object) -> bool:
        return read_all(f"{prefix}-ours") == read_all(f"{prefix}-tf")

    yield Row("Write and sync it", ours, "`SaveV2`, then `fsync`", write, 1, agree, rounds=5)


def safetensors_rows(prefix: str, arrays: dict[str, Any]) -> Iterator[Row]:
    optional("safetensors.numpy").save_file(arrays, path := f"{prefix}.safetensors")

    def read() -> list[float]:
        loaded = optional("safetensors.numpy").load_file(path)
        return kept(loaded.__getitem__, loaded)

    peer = "`safetensors.numpy`, which has no CRCs"
    yield Row(READING, partial(read_all, prefix), peer, read, 1)
    yield Row("The same from a `.safetensors` file", partial(read_all, path), peer, read, 1)


def update_row(prefix: str, arrays: dict[str, Any]) -> Row:
    every = arrays | {"bias": np.zeros(512, np.float32)}
    changed, saved, ones = f"{prefix}-changed", f"{prefix}-saved", np.ones(512, np.float32)
    checkpoints.save(changed, every)
    return Row(
        "`update` one small variable",
        partial(checkpoints.update, changed, {"bias": ones}),
        "tfnative, saving them all from memory",
        partial(checkpoints.save, saved, every | {"bias": ones}),
        1,
        lambda *_: not tfn.diff(checkpoints.load(changed), checkpoints.load(saved)),
    )


def write_and_read(prefix: str, count: int) -> bool:
    checkpoints.save(prefix, {f"w{index}": np.ones(64, np.float32) for index in range(count)})
    return len(read_all(prefix)) == count


def rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    arrays = {f"layer_{index:02}/kernel": random.random(2 << 20, np.float32) for index in range(64)}
    with tempfile.TemporaryDirectory() as folder:
        checkpoints.save(prefix := os.path.join(folder, "model"), arrays)
        if tf := optional("tensorflow"):
            yield from tensorflow_rows(tf, prefix, arrays)
        if optional("safetensors"):
            yield from safetensors_rows(prefix, arrays)
        yield update_row(prefix, arrays)
        yield Row(
            "Open it and take one tensor, `mmap=True` and `verify=False` (target: under 10 MiB)",
            partial(take_one, prefix),
            "tfnative, reading it all so",
            partial(read_all, prefix, mmap=True),
            1 / 100,
            lambda one, every: one == every[0],
        )
        many, few = (partial(write_and_read, f"{prefix}-{n}", n) for n in (20_000, 2_000))
        yield Row(
            "Write and read 20,000 small tensors",
            many,
            "tfnative, a tenth of them",
            few,
            12,
            rounds=5,
        )
