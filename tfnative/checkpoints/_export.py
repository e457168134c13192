"""Writing tensors to a .safetensors or an .npz file."""

from __future__ import annotations

import base64
import fnmatch
import io
import json
import math
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, Literal

import numpy as np

from tfnative._core.progress import Progress, reporting, unwatched
from tfnative._errors import DecodeError, EncodeError, MissingNameError, TensorError
from tfnative._files.weight_paths import export_kind, file_to_read, weights_kind
from tfnative._io.drafts import replace_file
from tfnative._io.paths import descriptor_of, local_path
from tfnative._io.places import Place, name_of
from tfnative._io.sniff import Kind
from tfnative._tensors.bits import storage_of
from tfnative._tensors.dtypes import DT_STRING, dtype_name
from tfnative.checkpoints._items import Exported, Item, items_of, require_mapping
from tfnative.checkpoints._names import OBJECT_GRAPH, Stems
from tfnative.checkpoints._plain_arrays import (
    MOST_GROWTH,
    padding_of,
    past_the_budget,
    plain_constant,
    plain_variable,
    require_budget,
)
from tfnative.checkpoints._safetensors import CODES, LONGEST_HEADER, METADATA, QUANTIZED

if TYPE_CHECKING:
    from tfnative.checkpoints._plain_arrays import Plain

_FORMATS = {Kind.SAFETENSORS: "safetensors", Kind.NPZ: "npz"}
_LONGEST_COMMENT = 65_535


class _Unseekable:
    """A file that zipfile cannot seek in.

    Its return to a header would garble a file that appends.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self.write, self.flush, self.close = file.write, file.flush, file.close


@contextmanager
def new_archive(file: IO[bytes] | _Unseekable) -> Iterator[zipfile.ZipFile]:
    archive = zipfile.ZipFile(file, "w")
    try:
        yield archive
    except BaseException:
        # An interrupt can leave a member open, and zipfile's complaint about that would hide it.
        with suppress(ValueError):
            archive.close()
        raise
    archive.close()


def write_member(archive: zipfile.ZipFile, stem: str, arrays: Plain, note: bytes) -> None:
    for suffix, array in arrays.items():
        with archive.open(f"{stem}{suffix}.npy", "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)
    archive.getinfo(f"{stem}.npy").comment = note


class _Export:
    def __init__(
        self,
        items: list[Item],
        beside: list[Item],
        skipped: tuple[type[Exception], ...],
        progress: Progress,
    ) -> None:
        """`beside` are constants that go with the variables, and that `load` passes over."""
        self._items, self._beside, self._skipped, self._progress = items, beside, skipped, progress
        constants = (item.constant for item in [*beside, *items])
        self._growth = require_budget(one for one in constants if one is not None)
        self.result = Exported()

    def _require_some(self) -> None:
        if self.result.skipped and not self.result.tensors:
            name, reason = next(iter(self.result.skipped.items()))
            raise TensorError(f"no tensor can be written; {name:.200}: {reason}")

    def _plain(self, item: Item) -> tuple[int, Plain]:
        if (constant := item.constant) is not None:
            return constant.dtype(), plain_constant(constant)  # type: ignore[attr-defined]
        dtype, bits = item.read()
        arrays = plain_variable(dtype, bits)
        self._growth += padding_of(bits)
        return dtype, arrays

    def npz(self, file: IO[bytes], is_stream: bool) -> None:
        stems = Stems({item.key: item.name for item in self._items if item.constant is None})
        noted = [(item, False) for item in self._beside] + [(item, True) for item in self._items]
        with new_archive(_Unseekable(file) if is_stream else file) as archive:
            for item, is_noted in reporting(noted, self._progress):
                is_variable = is_noted and item.constant is None
                stem = stems.by_key[item.key] if is_variable else stems.new(item.name)
                arrays: Plain = {}
                with self.result._skipping(item, self._skipped):
                    if len(json.dumps(item.key)) > _LONGEST_COMMENT - 32 and is_noted:
                        raise TensorError("its key is too long for a zip archive")
                    dtype, arrays = self._plain(item)
                if self._growth > MOST_GROWTH:
                    raise past_the_budget(self._growth)
                if arrays:
                    note = json.dumps({"key": item.key, "dtype": int(dtype)}) if is_noted else ""
                    write_member(archive, stem, arrays, note.encode())
                    self.result._add(stem, item, dtype, arrays[""].shape)
            self._require_some()

    def _held(self, metadata: dict[str, str]) -> dict[str, tuple[Item, int, tuple[int, ...]]]:
        """Give the dtype and shape of each tensor to write, which the header needs beforehand."""
        held = {}
        for item in [*self._beside, *self._items]:
            with self.result._skipping(item, self._skipped):
                dtype, shape = item.form()
                if (item.key, dtype, shape) == (OBJECT_GRAPH, DT_STRING, ()):
                    metadata[OBJECT_GRAPH] = base64.b64encode(item.read()[1].item()).decode()
                    continue
                if dtype_name(dtype).removeprefix("q") not in CODES:
                    raise TensorError(f"a .safetensors file cannot hold {dtype_name(dtype)}")
                if item.key in held or item.key == METADATA:
                    raise TensorError("its name is taken")
                if item.key != item.key.encode(errors="replace").decode():
                    raise TensorError("its name is not UTF-8")
                held[item.key] = item, dtype, shape
        return held

    def safetensors(self, file: IO[bytes], is_stream: bool) -> None:
        held = self._held(metadata := {"format": "tf"})
        names = {key: dtype_name(dtype) for key, (_, dtype, _) in held.items()}
        if quantized := {key: name for key, name in names.items() if name.startswith("q")}:
            metadata[QUANTIZED] = json.dumps(quantized)
        # The format allows no gaps, so the widest elements come first, and then all are aligned.
        ordered = sorted(held.values(), key=lambda one: -storage_of(one[1]).itemsize)
        header: dict[str, Any] = {METADATA: metadata}
        end = 0
        for item, dtype, shape in ordered:
            start, end = end, end + math.prod(shape) * storage_of(dtype).itemsize
            code = CODES[names[item.key].removeprefix("q")]
            header[item.key] = {"dtype": code, "shape": shape, "data_offsets": [start, end]}
            self.result._add(item.key, item, dtype, shape)
        self._require_some()
        text = json.dumps(header, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 8)
        if len(text) > LONGEST_HEADER:
            raise EncodeError(
                "the names and the object graph are past the 100 MB of a .safetensors header"
            )
        file.write(len(text).to_bytes(8, "little") + text)
        for item, *form in reporting(ordered, self._progress):
            dtype, bits = item.read()
            if [dtype, bits.shape] != form:
                raise TensorError(
                    f"{item.key!r:.200}: its dtype or shape changed between two reads"
                )
            file.write(bits.reshape(-1).view(np.uint8).data)
            del bits  # before the next one is read


def _chosen(groups: Iterable[list[Item]], patterns: list[str]) -> list[list[Item]]:
    unused, exact = dict.fromkeys(patterns), [one.replace("[", "[[]") for one in patterns]

    def is_wanted(item: Item) -> bool:
        matching = [
            pattern
            for pattern, escaped in zip(patterns, exact, strict=True)
            if any(fnmatch.fnmatchcase(name, escaped) for name in (item.key, item.name))
        ]
        for pattern in matching:
            unused.pop(pattern, None)
        return bool(matching) or not patterns

    chosen = [list(filter(is_wanted, group)) for group in groups]
    if unused:
        raise MissingNameError(f"no tensor is named {min(unused)}")
    return chosen


def _format_of(name: str, is_path: bool) -> str:
    kind = export_kind(name) or (weights_kind(name) if is_path and os.path.isfile(name) else None)
    if kind not in _FORMATS:
        raise ValueError(
            f"{name or 'the file'}: the name does not end in .safetensors or .npz, so give `format`"
        )
    return _FORMATS[kind]


def export(
    path: str | os.PathLike[str] | IO[bytes],
    arrays: Mapping[str, Any],
    *,
    format: Literal["safetensors", "npz"] | None = None,
    names: Iterable[str] = (),
    constants: Mapping[str, Any] | None = None,
    on_error: Literal["raise", "skip"] = "raise",
    progress: Progress = unwatched,
) -> Exported:
    """Write tensors to a .safetensors or an .npz file, and give an `Exported` that lists them.

    `path` is a binary file, or a path, whose file is replaced whole or not at all. `arrays` maps
    keys to arrays or TensorProtos, or is a loaded checkpoint. `format` is "safetensors" or "npz",
    and is needed if the name does not say.

    `names` are patterns, with `*` and `?`, that choose among the keys and the readable names. One
    that fits none raises KeyError. `constants` are further tensors, which go into an .npz file
    beside the variables, or into either format if there are no variables.

    A tensor that the format cannot hold raises TensorError. With `on_error="skip"`, it is left out,
    and the result names it. `progress` is called with the fraction that is done.
    """
    require_mapping(arrays, "export()")
    require_mapping({} if constants is None else constants, "export()")
    if on_error not in ("raise", "skip"):
        raise ValueError(f'on_error must be "raise" or "skip", not {on_error!r}')
    if format not in (None, *_FORMATS.values()):
        raise ValueError(f'format must be "safetensors" or "npz", not {format!r}')
    is_path = isinstance(path, str | os.PathLike)
    if not is_path and (not hasattr(path, "write") or isinstance(path, io.TextIOBase)):
        raise TypeError(f"export() takes a path or a binary file, not {type(path).__name__}")
    name = local_path(path, "checkpoints.export()") if is_path else name_of(path)  # type: ignore[arg-type]
    if is_path:
        Place(name).refuse_folder()
        if os.path.isfile(f"{name}.index") and file_to_read(name) != name:
            raise ValueError(f"{name}: that is the prefix of a checkpoint; name another file")
    form, items = format or _format_of(name, is_path), items_of(arrays)
    # The object graph is there even if a model's weights are all constants.
    has_variables = any(item.key != OBJECT_GRAPH for item in items)
    beside = [] if form != "npz" and has_variables else items_of(constants or {})
    items, beside = _chosen([items, beside], [names] if isinstance(names, str) else list(names))
    if not any(item.key != OBJECT_GRAPH for item in items):
        items, beside = [*beside, *items], []
    # What damage has made unreadable must not take the place of a sound file.
    damage = () if is_path and os.path.isfile(name) else (DecodeError, OSError)
    job = _Export(items, beside, (TensorError, *damage) if on_error == "skip" else (), progress)
    write = job.npz if form == "npz" else job.safetensors
    if is_path:
        replace_file(Place(name), lambda file: write(file, descriptor_of(name) is not None))
    else:
        write(path, True)  # type: ignore[arg-type]
    return job.result
