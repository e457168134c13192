"""The scalars in event files."""

from __future__ import annotations

import errno
import os
import struct
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._core import abi, lib
from tfnative._errors import DecodeError, TensorError
from tfnative._io.places import place_of
from tfnative._io.record_folders import event_files_by_run
from tfnative._messages.classes import message_class
from tfnative._tensors.arrays import as_numpy
from tfnative._wire.codec import parse
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import Handler, OnError, handler_for
from tfnative.records._source import File, Files, list_files

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ROW = "qqdd8q"  # tfn_private_summary_value
_DATA_CLASS_SCALAR = 1


class Scalars(NamedTuple):
    """One tag's points, as the arrays `steps`, `wall_times` and `values`.

    They are in the order of their writing, so a step may come more than once. A wall time is in
    seconds since 1970.
    """

    steps: NDArray[np.int64]
    wall_times: NDArray[np.float64]
    values: NDArray[np.float64]


def _number(value: bytes, declared: bool) -> float | None:
    """The number in a Summary.Value's tensor. One that is not `declared` a scalar may be none."""
    parsed: Any = parse(value, message_class("tensorflow.Summary.Value"))
    tensor = parsed.tensor()
    shape = [dim.size() for dim in tensor.tensor_shape().dim()]
    if shape and not declared:
        return None
    if all(size == 1 for size in shape):
        found = as_numpy(tensor)
        if found.dtype.kind not in "Oc":
            return float(found.item())
    if declared:
        raise TensorError("it is not one real number")
    return None


class _Points:
    def __init__(self) -> None:
        self.steps, self.wall_times, self.values = array("q"), array("d"), array("d")
        self.greatest_step = -(2**63)  # it spares most starts a look at the points

    def drop_from(self, step: int) -> None:
        kept = np.array(self.steps) < step
        self.steps = array("q", np.array(self.steps)[kept].tobytes())
        self.wall_times = array("d", np.array(self.wall_times)[kept].tobytes())
        self.values = array("d", np.array(self.values)[kept].tobytes())
        self.greatest_step = step - 1


class _Collector:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        # Whether a tag is a scalar, by its metadata, which writers may give only the first time.
        self._declared: dict[bytes, bool] = {}
        # By folder, because a restart abandons the points of its own run alone.
        self._runs: dict[str, dict[bytes, _Points]] = {}
        self._started: set[str] = set()
        self._files: Counter[str] = Counter()
        self._run = ""

    def _restart(self, step: int) -> None:
        """Drop the run's points from this step on.

        As in TensorBoard, the first start in a run's first file is no restart.
        """
        if self._run in self._started or self._files[self._run] > 1:
            for points in self._runs.get(self._run, {}).values():
                if points.greatest_step >= step:
                    points.drop_from(step)
        self._started.add(self._run)

    def add(self, chunk: Chunk) -> None:
        self._run = os.path.dirname(chunk.origin.source)
        self._files[self._run] += chunk.origin.record == 0
        while chunk:
            run = chunk.run(lib.tfn_private_summary_values)
            self._add_rows(chunk, run.found)
            if run.malformed:
                chunk.report(run.done, f"it is not an Event: {run.malformed}", self._handler)
            chunk = chunk.part(run.done + 1)

    def _add_rows(self, chunk: Chunk, rows: bytes) -> None:
        data, by_tag = chunk.data, self._runs.setdefault(self._run, {})
        for row in struct.iter_unpack(_ROW, rows):
            record, step, wall_time, number, tag_at, tag_size, plugin_at, plugin_size = row[:8]
            data_class, form, value_at, value_size = row[8:]
            if form == abi.TFN_SESSION_START:
                self._restart(step)
                continue
            tag = data[tag_at : tag_at + tag_size]
            if plugin_size or data_class:
                plugin = data[plugin_at : plugin_at + plugin_size]
                self._declared[tag] = plugin == b"scalars" or data_class == _DATA_CLASS_SCALAR
            if form == abi.TFN_TENSOR_VALUE and not self._declared.get(tag, True):
                continue
            if value_size:
                try:
                    number = _number(data[value_at : value_at + value_size], tag in self._declared)
                except (DecodeError, TensorError) as error:
                    cause = f"the scalar {_name(tag)!r} cannot be read: {error}"
                    self._handler(chunk.locate(record), cause, value_size)
                    continue
                if number is None:
                    continue
            if (points := by_tag.get(tag)) is None:
                points = by_tag[tag] = _Points()
            points.steps.append(step)
            points.wall_times.append(wall_time)
            points.values.append(number)
            if step > points.greatest_step:
                points.greatest_step = step

    def result(self) -> dict[str, Scalars]:
        parts = defaultdict(list)
        for by_tag in self._runs.values():
            for tag, points in by_tag.items():
                if points.steps:
                    parts[_name(tag)].append(
                        (np.array(points.steps, np.int64), points.wall_times, points.values)
                    )
        return {
            name: Scalars(*map(np.concatenate, zip(*runs, strict=True)))
            for name, runs in parts.items()
        }


def _name(tag: bytes) -> str:
    return tag.decode(errors="surrogateescape")


def _scalars(files: Iterable[File], handler: Handler) -> dict[str, Scalars]:
    collector = _Collector(handler)
    for chunk in read_chunks(files, handler):
        collector.add(chunk)
    return collector.result()


def scalars(path: Files, *, on_error: OnError = "raise") -> dict[str, Scalars]:
    """Give every scalar summary in event files, by tag, with no sampling.

    It reads both TensorFlow 1's `simple_value` and TensorFlow 2's tensors. A restart that is marked
    by `SessionLog.START` drops the run's earlier points from its step on. `path` and `on_error` are
    as for `read`; use `on_error="skip"` for a file that is still being written.
    """
    handler = handler_for(on_error)
    return _scalars(list_files(path, events=True), handler)


def runs(
    folder: str | os.PathLike[str], *, on_error: OnError = "raise"
) -> dict[str, dict[str, Scalars]]:
    """Give each run's `scalars`, by its folder's name within the TensorBoard log folder `folder`.

    A run is a folder with event files, at any depth, and "." is `folder` itself. If there is none,
    this raises FileNotFoundError. `on_error` is as for `read`.
    """
    handler = handler_for(on_error)
    if (top := place_of(folder, "runs()")) is None:
        raise TypeError(f"runs() takes a folder's path or URL, not {type(folder).__name__}")
    if not (found := event_files_by_run(top)):
        raise FileNotFoundError(errno.ENOENT, "No event file is in or beneath the folder", top.name)
    return {
        run: _scalars(paths if top.is_local else map(top.at, paths), handler)
        for run, paths in found.items()
    }
