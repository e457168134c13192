"""Replacing some variables of a set of weights, and keeping all else."""

from __future__ import annotations

import errno
import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from tfnative._core.progress import Progress, reporting, unwatched
from tfnative._errors import MissingNameError, TensorError
from tfnative._files.loading import load
from tfnative._files.model_needs import Need
from tfnative._files.weight_paths import INDEX
from tfnative._inspect.named_tensors import tensors
from tfnative._io.changes import stamp_of
from tfnative._io.drafts import Draft, blaming
from tfnative._io.paths import local_path
from tfnative._io.places import Place
from tfnative._io.saved_models import model_of_prefix, remove_fingerprint
from tfnative._io.turns import in_turn
from tfnative._messages.classes import message_class
from tfnative._tensors.bits import bits_of, has_array_form
from tfnative._tensors.dtypes import dtype_name
from tfnative.checkpoints._bundle import Bundle
from tfnative.checkpoints._export import new_archive, write_member
from tfnative.checkpoints._items import Item, naming, require_mapping
from tfnative.checkpoints._names import LENGTHS, OBJECT_GRAPH, Stems, keys_for
from tfnative.checkpoints._npz import Npz
from tfnative.checkpoints._plain_arrays import plain_constant, plain_variable, restored
from tfnative.checkpoints._reader import Checkpoint
from tfnative.checkpoints._replacement import DataFile, Replacement
from tfnative.checkpoints._safetensors import Safetensors

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


# An update ignores these keys: the object graph, and a saver's constants that exports rename.
_BOOKKEEPING = re.compile(
    rf"{OBJECT_GRAPH}(\.lengths)?|__inference__traced_(save|restore)_\d+[_/].*"
)


def _lacks_notes(arrays: Mapping[str, Any]) -> bool:
    source = arrays._source if isinstance(arrays, Checkpoint) else None
    return isinstance(source, Npz) and not source.has_notes


class _Outdated(Exception):
    """Another writer has replaced the weights meanwhile."""


def _is_unchanged(item: Item, constant: Any) -> bool:
    with suppress(TensorError):
        given, stored = plain_variable(*item.read())[""], plain_constant(constant)[""]
        is_alike = (given.dtype, given.shape) == (stored.dtype, stored.shape)
        return is_alike and given.tobytes() == stored.tobytes()
    return False


class Update:
    def __init__(self, weights: Checkpoint, arrays: Mapping[str, Any], progress: Progress) -> None:
        self._weights, self._source, self._progress = weights, weights._source, progress
        self._source.require_no_overlap()
        self._path = self._source.path
        self._model = model_of_prefix(self._path.removesuffix(INDEX))
        labels = dict.fromkeys(label for label in arrays if not _BOOKKEEPING.fullmatch(label))
        keys = keys_for(labels, weights.names(), self._path, from_npz=_lacks_notes(arrays))
        self._require_constants([Item(arrays, one, one) for one in labels if one not in keys])
        self.items = {key: Item(arrays, label, label) for label, key in keys.items()}
        self.items.pop(OBJECT_GRAPH, None)

    def _require_constants(self, unknown: list[Item]) -> None:
        """Raise unless each unknown key is an unchanged constant, which a model's .npz file has."""
        constants: dict[str, Any] = {}
        if unknown and self._model:
            named = tensors(load(self._model, message_class("tensorflow.SavedModel")))
            stems = Stems(self._weights.names())
            constants = {stems.new(name): tensor for name, tensor in named.items()} | named
        for item in unknown:
            if item.key not in constants:
                self._weights._names_by_key()  # raises if the cause is that names cannot be read
                raise MissingNameError(f"{self._path} has no variable named {item.key!r:.200}")
            if not _is_unchanged(item, constants[item.key]):
                raise TensorError(
                    f"{item.key!r:.200} is a constant in the graph of {self._model}, not a "
                    "variable, so it cannot be changed with the weights"
                )

    def kept_keys(self) -> list[str]:
        """The variables that could be given a value, and are not."""
        others = (key for key in self._weights if key not in self.items and key != OBJECT_GRAPH)
        return [key for key in others if has_array_form(self._source.info(key).dtype)]

    def _value(self, key: str) -> tuple[int, NDArray[Any]]:
        item, (dtype, shape, _) = self.items[key], self._source.info(key)
        with naming(item.key):
            found, bits = item.read()
        # Quantized numbers are read as plain ones, and NumPy's files have only stand-ins.
        is_untyped = _lacks_notes(item.arrays)
        may_stand_in = found != dtype and (is_untyped or dtype_name(dtype).startswith("q"))
        if may_stand_in and bits.dtype.metadata is None:
            with suppress(TensorError):
                if (exact := restored(bits, dtype)) is not None:
                    found, bits = dtype, exact
        if (found, bits.shape) != (dtype, shape):
            raise TensorError(
                f"{item.key!r:.200} is {Need(dtype, shape)} in {self._path}, "
                f"and cannot take a value of {Need(found, bits.shape)}"
            )
        return dtype, bits

    def check(self) -> None:
        """Raise now for a value that does not fit.

        A mapping that makes its values on demand is not asked yet, but only once, as they are
        written.
        """
        for key, item in self.items.items():
            if type(item.arrays) is dict or (
                isinstance(item.arrays, Checkpoint) and item.form() != self._source.info(key)[:2]
            ):
                self._value(key)

    def _write_bundle(self, data: DataFile) -> None:
        source = self._source
        for key in reporting(source.keys, self._progress):
            if key in self.items:
                data.add(key, *self._value(key))
            elif isinstance(source, Bundle) and source.order == "little":
                data.copy(key, source)
            else:
                data.add(key, *bits_of(source.read(key)))

    def _write_safetensors(self, source: Safetensors, file: IO[bytes]) -> None:
        done = 0
        in_order = sorted(self.items, key=lambda k: (source.places[k].start, source.info(k).nbytes))
        for key in reporting(in_order, self._progress):
            info, start = source.places[key]
            source.data.copy_to(file, done, start)
            file.write(self._value(key)[1].reshape(-1).view(np.uint8).data)
            done = start + info.nbytes
        source.data.copy_to(file, done, len(source.data))

    def _write_npz(self, source: Npz, file: IO[bytes]) -> None:
        keys = {f"{source.stems[key]}.npy": key for key in self.items}
        outdated = {f"{source.stems[key]}{LENGTHS}.npy" for key in self.items} - {
            f"{stem}.npy" for stem in source.stems.values()
        }
        with new_archive(file) as archive:
            for member in reporting(source.members, self._progress):
                name, archive.compression = member.filename, member.compress_type
                if name in keys:
                    arrays = plain_variable(*self._value(keys[name]))
                    write_member(archive, name.removesuffix(".npy"), arrays, member.comment)
                elif name not in outdated:
                    with (
                        source.open_member(member) as old,
                        archive.open(name, "w", force_zip64=True) as new,
                    ):
                        shutil.copyfileobj(old, new)
                    archive.getinfo(name).comment = member.comment

    def _require_current(self) -> None:
        if stamp_of(os.stat(self._path)) != self._weights._stamp:
            raise _Outdated
        if self._model:
            remove_fingerprint(Place(self._model))

    def _replace_file(self, write: Callable[[IO[bytes]], None]) -> None:
        def commit() -> None:
            self._require_current()
            draft.publish()

        draft = Draft(os.path.realpath(self._path))
        try:
            draft.fill(write)
            in_turn(draft.target, commit)
        finally:
            draft.discard()

    def write(self) -> None:
        source = self._source
        if not os.access(self._path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), self._path)
        if isinstance(source, Safetensors):
            self._replace_file(lambda file: self._write_safetensors(source, file))
        elif isinstance(source, Npz):
            self._replace_file(lambda file: self._write_npz(source, file))
        elif isinstance(source, Bundle) and self._path.endswith(INDEX):
            Replacement(self._path).run(self._write_bundle, self._require_current)
        else:
            kind = (
                "a sharded .safetensors model" if source.format == "safetensors" else "its format"
            )
            raise ValueError(
                f"{self._path}: {kind} is only read; save the weights under a new name, "
                "and update those"
            )


def run_update(
    path: str,
    arrays: Mapping[str, Any],
    progress: Progress = unwatched,
    approve: Callable[[Update], None] = lambda planned: None,
) -> None:
    """Make an update. It starts again if another writer comes between, so no change is lost."""
    while True:
        approve(planned := Update(Checkpoint(path), arrays, progress))
        planned.check()
        with suppress(_Outdated), blaming(path):
            return planned.write()


def update(path: str | os.PathLike[str], arrays: Mapping[str, ArrayLike]) -> None:
    """Replace some variables of the weights at `path`, and keep the others and the object graph.

    `path` is as for `load`. `arrays` maps keys or readable names to anything that `set_numpy`
    takes. An unknown name raises KeyError, and another dtype or shape TensorError, before any file
    changes. A one-file checkpoint or a sharded .safetensors model raises ValueError.

    After a failure or a kill, the old weights or the new ones are there, whole.
    """
    require_mapping(arrays, "update()")
    run_update(local_path(path, "checkpoints.update()"), arrays)
