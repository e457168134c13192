"""The differences between what two models keep outside their graphs and their variables."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tfnative._core import Owner, glue
from tfnative._inspect.difference import ABSENT, Difference, join_path, not_compared
from tfnative._inspect.named_tensors import ONNX_TENSOR, messages_of_type
from tfnative._io.changes import StableFile
from tfnative._io.saved_models import OTHER_PARTS, paths_in
from tfnative._text.sizes import byte_size

_PIECE = 1 << 20
_DATA_LOCATION, _EXTERNAL = 14, 1  # in ONNX's TensorProto


def first_difference(left: StableFile, right: StableFile) -> int | None:
    for start in range(0, max(len(left), len(right)), _PIECE):
        a, b = (file[start : start + _PIECE].tobytes() for file in (left, right))
        if a != b:
            pairs = enumerate(zip(a, b, strict=False))
            return start + next((at for at, (x, y) in pairs if x != y), min(len(a), len(b)))
    return None


def _files_of(folder: str) -> dict[str, str]:
    paths = (path for part in OTHER_PARTS for path in paths_in(folder, part))
    wholes = {path: os.path.join(folder, path) for path in paths}
    return {path: whole for path, whole in wholes.items() if not os.path.isdir(whole)}


def asset_differences(left: str | None, right: str | None) -> Iterator[Difference]:
    """Compare the assets in two SavedModels' folders. None stands for a graph with no folder."""
    sides = [_files_of(folder) if folder else {} for folder in (left, right)]
    for path in sorted({*sides[0], *sides[1]}):
        a, b = (StableFile(side[path]) if path in side else None for side in sides)
        sizes = (ABSENT if file is None else byte_size(len(file)) for file in (a, b))
        if a is None or b is None:
            yield Difference(path, *sizes)
        elif (at := first_difference(a, b)) is not None:
            yield Difference(path, next(sizes), next(sizes), f"they part at byte {at:,}")


def external_data(*messages: Owner) -> Iterator[Difference]:
    """Report as not compared each ONNX tensor whose values are in another file."""
    paths = {
        path: None
        for message in messages
        for path, tensor in messages_of_type(message, ONNX_TENSOR)
        if glue.get(tensor, _DATA_LOCATION) == _EXTERNAL
    }
    for path in paths:
        yield not_compared(join_path(path, "external_data"), "ONNX keeps it in an external file")
