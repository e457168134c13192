"""Putting the weights of one file or checkpoint into another."""

from __future__ import annotations

import os
from contextlib import suppress

from tfnative._core.progress import Progress, unwatched
from tfnative._errors import DecodeError
from tfnative._files.weight_paths import INDEX, file_to_write
from tfnative._io.paths import local_path
from tfnative._io.saved_models import model_of_prefix
from tfnative._io.sniff import Kind
from tfnative.checkpoints._names import OBJECT_GRAPH, keys_for
from tfnative.checkpoints._reader import Checkpoint
from tfnative.checkpoints._update import run_update
from tfnative.checkpoints._writer import has_sound_weights, run_save


def _came_from(weights: Checkpoint, index: str) -> bool:
    """Whether these are a checkpoint's own variables, back from a file that may have lost keys."""
    if weights.format not in ("safetensors", "npz") or not os.path.isfile(index):
        return False
    with suppress(DecodeError, FileNotFoundError):  # a damaged one has nothing to keep
        old = Checkpoint(index)
        old.check_files()
        if OBJECT_GRAPH in old and OBJECT_GRAPH in weights:
            return bool(weights[OBJECT_GRAPH].tolist() == old[OBJECT_GRAPH].tolist())
        # A file that has every key of the checkpoint takes its place with nothing lost.
        is_whole = set(old) <= set(weights)
        return not is_whole and bool(keys_for(dict.fromkeys(weights), old.names(), index))
    return False


def convert(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    replace: bool = False,
    progress: Progress = unwatched,
) -> None:
    """Write the weights that `load(path)` gives to `output`, whose name decides the format.

    Into a SavedModel, this works as `update` does. It does that too for the checkpoint that a
    .safetensors or .npz file was exported from, unless `replace` is true. Anywhere else, it works
    as `save` does. `progress` is called with the fraction of the variables that is done.
    """
    weights, given = Checkpoint(path), local_path(output, "checkpoints.convert()")
    weights._source.require_no_overlap()
    index, kind = file_to_write(given)
    model = model_of_prefix(index.removesuffix(INDEX))
    if kind is Kind.CHECKPOINT and (
        has_sound_weights(model) if model else not replace and _came_from(weights, index)
    ):
        run_update(index, weights, progress)
    else:
        run_save(given, weights, progress)
