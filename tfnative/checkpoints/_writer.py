"""Saving a whole set of weights."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from tfnative._core.progress import Progress, reporting, unwatched
from tfnative._errors import DecodeError, MissingNameError, TensorError
from tfnative._files.loading import load
from tfnative._files.model_needs import VALUE_SUFFIX, Need, needs_of, require_met
from tfnative._files.weight_paths import INDEX, STATE, file_to_write, read_state
from tfnative._io.drafts import Draft, blaming
from tfnative._io.paths import local_path
from tfnative._io.places import Place
from tfnative._io.saved_models import model_of_prefix, remove_fingerprint
from tfnative._io.sniff import Kind
from tfnative._messages.classes import message_class
from tfnative._tensors.bits import has_array_form
from tfnative._text import to_text
from tfnative.checkpoints._bundle import Bundle
from tfnative.checkpoints._export import export
from tfnative.checkpoints._items import Item, naming, require_mapping
from tfnative.checkpoints._names import (
    OBJECT_GRAPH,
    keys_by_name,
    names_in_graph,
    require_distinct,
)
from tfnative.checkpoints._plain_arrays import require_budget
from tfnative.checkpoints._reader import Checkpoint
from tfnative.checkpoints._replacement import DataFile, Replacement
from tfnative.checkpoints._source import Damage
from tfnative.checkpoints._update import Update, run_update

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def _require_keys(keys: list[str]) -> None:
    for key in keys:
        if not key or key.startswith("\0"):
            raise ValueError(
                f"the key {key!r:.200} is empty or starts with a NUL, as only the index's own do"
            )


def _refuse_names(graph: NDArray[Any], keys: list[str], path: str) -> None:
    """Raise for a value under a readable name, which TensorFlow would not restore."""
    with suppress(Damage):
        names = names_in_graph(graph)
        named, given = keys_by_name(names), set(keys)
        for key in keys:
            if key not in names and key in named:
                require_distinct(((one, key) for one in (named[key][0], key) if one in given), path)
                raise MissingNameError(
                    f"{path}: TensorFlow restores {key!r:.200} only by its key, "
                    f"{named[key][0]!r:.200}; use that, or update()"
                )


def _require_listed(graph: NDArray[Any], needs: dict[str, Need], path: str) -> None:
    listed: Collection[str] = ()
    with suppress(Damage):
        listed = names_in_graph(graph)
    for key in needs:
        if key.endswith(VALUE_SUFFIX) and key not in listed:
            raise TensorError(f"{path}: the object graph is another model's: it lacks {key!r:.200}")


def _write_all(
    arrays: Mapping[str, Any], path: str, needs: dict[str, Need], progress: Progress, data: DataFile
) -> None:
    source = arrays._source if isinstance(arrays, Checkpoint) else None
    keys, held = list(arrays), {}
    for key in reporting(keys, progress):
        if isinstance(source, Bundle) and not has_array_form((info := source.info(key)).dtype):
            data.copy(key, source)
            held[key] = Need(info.dtype, info.shape)
            continue
        with naming(key):
            dtype, bits = Item(arrays, key, key).read()
        if key == OBJECT_GRAPH and source is None:
            _refuse_names(bits, keys, path)
        if key == OBJECT_GRAPH and needs:
            _require_listed(bits, needs, path)
        data.add(key, dtype, bits)
        held[key] = Need(dtype, bits.shape)
        del bits  # before the next one is made
    with naming(path):
        require_met(needs, held, "the arrays")


def _needs_of(model: str) -> dict[str, Need]:
    return needs_of(load(model, message_class("tensorflow.SavedModel")))


def has_sound_weights(model: str) -> bool:
    """Whether a SavedModel has weights that its graph can restore, which a change must keep so."""
    needs = _needs_of(model)
    with suppress(FileNotFoundError, DecodeError, TensorError):
        weights = Checkpoint(os.path.join(model, ""))
        weights.check_files()
        require_met(needs, {key: Need(*weights.info(key)[:2]) for key in weights}, "")
        return len(weights) > 0 and weights.format == "checkpoint"
    return False


def _require_every_variable(planned: Update) -> None:
    if missing := planned.kept_keys():
        raise MissingNameError(
            f"the model's variable {missing[0]!r:.200} has no value; "
            "to replace only some variables, use update()"
        )


def _state_update(index: str, draft: Draft) -> Callable[[], None]:
    """Give a function that makes the folder's state file, if any, name this checkpoint.

    The list of all checkpoints stays as it is, because TensorFlow deletes those that are on it.
    """
    if not os.path.isfile(draft.target):
        return lambda: None
    try:
        state = read_state(draft.target)
    except DecodeError:  # another program's file
        return lambda: None
    state.set_model_checkpoint_path(os.path.basename(index).removesuffix(INDEX))
    draft.fill(lambda file: file.write(to_text(state).encode()))
    return draft.publish


def run_save(given: str, arrays: Mapping[str, Any], progress: Progress = unwatched) -> None:
    path, kind = file_to_write(given)
    if kind is not Kind.CHECKPOINT:
        export(path, arrays, progress=progress)
        return
    _require_keys(keys := list(arrays))
    constants = (Item(arrays, key, key).constant for key in keys)
    require_budget(one for one in constants if one is not None)
    model = model_of_prefix(path.removesuffix(INDEX))
    if model and has_sound_weights(model):
        return run_update(path, arrays, progress, _require_every_variable)
    write = partial(_write_all, arrays, given, _needs_of(model) if model else {}, progress)
    os.makedirs(folder := os.path.dirname(path) or os.curdir, exist_ok=True)
    state = Draft(os.path.join(folder, STATE))
    try:
        with blaming(given):
            forget_old = partial(remove_fingerprint, Place(model)) if model else lambda: None
            Replacement(path).run(write, forget_old, _state_update(path, state))
    finally:
        state.discard()


def save(prefix: str | os.PathLike[str], arrays: Mapping[str, ArrayLike]) -> None:
    """Write `arrays` as the checkpoint `prefix`, or replace every variable of a SavedModel there.

    `arrays` maps keys to anything that `set_numpy` takes. The values are taken one at a time, and
    may come from the checkpoint that is replaced. The files are `prefix.index` and one data file. A
    `checkpoint` file in their folder is made to name them. A name that ends in .safetensors or .npz
    is written as `export` does.

    For a SavedModel, a missing variable raises KeyError, and another dtype or shape TensorError.
    After a failure or a kill, the old checkpoint or the new one is there, whole.
    """
    require_mapping(arrays, "save()")
    run_save(local_path(prefix, "checkpoints.save()"), arrays)
