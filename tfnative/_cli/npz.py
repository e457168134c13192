"""Tensors in an .npz file. A variable's member has its real key and dtype in its zip comment."""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any

import numpy as np

import tfnative as tfn
from tfnative._cli.inputs import CommandError
from tfnative._cli.items import Item
from tfnative._cli.terminal import Summary
from tfnative._cli.weights import reason_for
from tfnative._tensors.dtypes import dtype_name, numpy_dtypes
from tfnative.checkpoints._bytes import storage_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LONGEST_KEY = 200
_LONGEST_COMMENT = 65_535
_LENGTHS = ".lengths"


class _Keys:
    """Each key is a file's name inside the archive, so it must be safe to unzip anywhere."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def new(self, name: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", name.removesuffix("]").removesuffix('"'))
        key = stem = stem[-_LONGEST_KEY:] or "tensor"
        while key.lower() in self._uses:  # some file systems ignore case
            self._uses[stem.lower()] += 1
            key = f"{stem}_{self._uses[stem.lower()]}"
        self._uses[key.lower()] = 1
        return key


class _Unseekable:
    """zipfile goes back to finish each header, which a file that is open to append would garble."""

    def __init__(self, file: IO[bytes]) -> None:
        self.write, self.flush, self.close = file.write, file.flush, file.close


def write(items: Iterable[Item], report: Summary, is_stream: bool, file: IO[bytes]) -> None:
    keys = _Keys()
    with zipfile.ZipFile(_Unseekable(file) if is_stream else file, "w") as archive:
        for item in items:
            note = (
                b""
                if item.constant
                else json.dumps({"key": item.name, "dtype": int(item.dtype)}).encode()
            )
            try:
                if len(note) > _LONGEST_COMMENT:
                    raise tfn.TensorError("its key is too long for a zip archive")
                arrays = item.plain()
            except (tfn.TensorError, tfn.DecodeError, OSError) as error:
                report["skipped"].append({"name": item.name, "reason": reason_for(error)})
                continue
            key = keys.new(item.other_name)
            for suffix, array in arrays.items():
                with archive.open(f"{key}{suffix}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
            archive.getinfo(f"{key}.npy").comment = note
            dtype, shape = dtype_name(item.dtype), list(arrays[""].shape)
            report["tensors"].append(
                {"key": key, "name": item.name, "dtype": dtype, "shape": shape}
            )
            del arrays, array


def _note_of(member: zipfile.ZipInfo) -> tuple[str, int] | None:
    try:
        note = json.loads(member.comment)
        storage_of(dtype := int(note["dtype"]))
        return str(note["key"]), dtype
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return None  # another program's comment, or none


def _restored(array: NDArray[Any], dtype: int) -> NDArray[Any]:
    storage = storage_of(dtype)
    if storage.metadata is None:
        return array
    if dtype == tfn.DT_BFLOAT16:
        return (array.astype(np.float32).view(np.uint32) >> 16).astype(storage)
    return array.astype(numpy_dtypes[dtype]).view(storage)


class Archive(Mapping[str, "NDArray[Any]"]):
    """The variables that `extract` wrote or, in any other .npz file, every array."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._name = name
        try:
            self._zip = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise CommandError(f"{name}: its zip archive is damaged: {error}") from None
        members = [
            one
            for one in self._zip.infolist()
            if one.filename.endswith(".npy") and not one.filename.startswith("__MACOSX/")
        ]
        self._files = {one.filename.removesuffix(".npy"): one for one in members}
        notes = {stem: note for stem, one in self._files.items() if (note := _note_of(one))}
        self._stems = {key: (stem, dtype) for stem, (key, dtype) in notes.items()} or {
            stem: (stem, 0)
            for stem in self._files
            if not (stem.endswith(_LENGTHS) and stem.removesuffix(_LENGTHS) in self._files)
        }

    def __len__(self) -> int:
        return len(self._stems)

    def __iter__(self) -> Iterator[str]:
        return iter(self._stems)

    def _array(self, stem: str) -> NDArray[Any]:
        with self._zip.open(self._files[stem]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    def __getitem__(self, key: str) -> NDArray[Any]:
        stem, dtype = self._stems[key]
        try:
            array = self._array(stem)
            if array.dtype.kind == "S" and stem + _LENGTHS in self._files:
                lengths = np.minimum(self._array(stem + _LENGTHS), array.itemsize)
                pairs = zip(array.flat, lengths.flat, strict=True)
                padded = (text.ljust(length, b"\0") for text, length in pairs)
                return np.fromiter(padded, object, array.size).reshape(array.shape)
            return _restored(array, dtype) if dtype else array
        except (
            ValueError,
            TypeError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise CommandError(f"{self._name}: {stem}: {error}") from None
