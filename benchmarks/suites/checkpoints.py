"""Checkpoints: 512 MiB in 64 tensors, with a warm cache."""

from __future__ import annotations

import glob
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Row
from benchmarks.peers import optional
from tfnative import checkpoints


def last_elements(read: Callable[[str], Any], keys: Any) -> list[float]:
    return [float(read(key)[-1]) for key in sorted(keys)]


def read_all(prefix: str) -> list[float]:
    weights = checkpoints.load(prefix)
    return last_elements(weights.__getitem__, weights)


def touch_all(prefix: str) -> None:
    for array in checkpoints.load(prefix, verify=False).values():
        array.view(np.uint32).max()


def take_one(prefix: str) -> float:
    return float(checkpoints.load(prefix, verify=False)["layer_00/kernel"][-1])


def tensorflow_rows(tf: Any, prefix: str, arrays: dict[str, Any]) -> Iterator[Row]:
    def read() -> list[float]:
        return last_elements(tf.train.load_checkpoint(prefix).get_tensor, arrays)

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

    work, floor = "Read every tensor, CRCs checked", partial(touch_all, prefix)
    yield Row(
        work,
        partial(read_all, prefix),
        "`tf.train.load_checkpoint`",
        read,
        0.4,
        floor_name="touching each byte",
        floor=floor,
    )
    tensors = list(map(tf.constant, arrays.values()))
    ours = partial(checkpoints.save, f"{prefix}-ours", arrays)

    def agree(*_: object) -> bool:
        return read_all(f"{prefix}-ours") == read_all(f"{prefix}-tf")

    yield Row("Write and sync it", ours, "`SaveV2`, then `fsync`", write, 1, agree, rounds=5)


def safetensors_rows(safetensors: Any, prefix: str, arrays: dict[str, Any]) -> Iterator[Row]:
    optional("safetensors.numpy").save_file(arrays, path := f"{prefix}.safetensors")

    def read() -> list[float]:
        with safetensors.safe_open(path, "numpy") as file:
            return last_elements(file.get_tensor, arrays)

    yield Row(
        "Read every tensor, CRCs checked",
        partial(read_all, prefix),
        "safetensors, which has no CRCs",
        read,
        1,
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
        if safetensors := optional("safetensors"):
            yield from safetensors_rows(safetensors, prefix, arrays)
        yield Row(
            "Open it and take one tensor, `verify=False` (target: under 10 MiB)",
            partial(take_one, prefix),
            "tfnative, reading it all",
            partial(read_all, prefix),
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
