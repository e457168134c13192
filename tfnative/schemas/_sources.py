"""Finding and reading the files that a schema is made of."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from tfnative._core import abi, lib
from tfnative._errors import DecodeError
from tfnative._io.paths import local_path
from tfnative._schema.pool import Source, imports_of
from tfnative._text.encoding import utf8_of
from tfnative._wire.descriptor_sets import set_of_files

_MOST_BYTES = abi.TFN_PRIVATE_MOST_SCHEMA_BYTES


def _read(path: Path) -> bytes:
    with open(path, "rb") as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise DecodeError(f"{path}: a schema is limited to {_MOST_BYTES} bytes")
    return data


def _proto_file(name: str, path: Path) -> Source:
    data = _read(path)
    try:
        return Source(name, str(path), utf8_of(data))
    except DecodeError as error:
        raise DecodeError(f"{path}: {error}") from None


def _name_among(path: Path, folders: list[Path]) -> str:
    whole = Path(os.path.abspath(path))
    roots = (Path(os.path.abspath(folder)) for folder in folders)
    return next(whole.relative_to(root) for root in roots if root in whole.parents).as_posix()


def _first_source(source: Any, folders: list[Path]) -> Source:
    if isinstance(source, str | os.PathLike):
        path = Path(local_path(source, "schemas.load()"))
        folders.append(path.parent)
        if path.suffix.lower() == ".proto":
            return _proto_file(_name_among(path, folders), path)
        return Source(None, str(path), _read(path))
    if hasattr(getattr(source, "DESCRIPTOR", None), "serialized_pb"):
        return Source(
            None, getattr(source, "__name__", "the module"), set_of_files(source.DESCRIPTOR)
        )
    try:
        return Source(None, "the descriptor set", memoryview(source).tobytes())
    except TypeError:
        raise TypeError(
            "load() takes a path, a FileDescriptorSet's bytes or a _pb2 module, "
            f"not {type(source).__name__}"
        ) from None


def _is_built_in(name: str) -> bool:
    return bool(lib.tfn_private_schema_provides(name.encode(errors="backslashreplace")))


def _imported(name: str, importer: Source, folders: list[Path]) -> Source | None:
    """None for a built-in file, unless it is supplied too, and so has to be compared."""
    relative = PurePosixPath(name)
    if relative.is_absolute() or ".." in relative.parts or str(relative) != name:
        raise DecodeError(
            f"{importer.path}: the import {name!r} must be a plain path from an include folder"
        )
    for folder in folders:
        if os.path.isfile(folder / name):
            return _proto_file(name, folder / name)
    if _is_built_in(name):
        return None
    searched = ", ".join(dict.fromkeys(map(os.path.abspath, folders))) or "no folder"
    raise DecodeError(
        f"{importer.path}: cannot find the import {name!r}; searched {searched}. "
        "Name its root folder in `include`, or with --include on the command line"
    )


def sources_of(source: object, include: Iterable[Any] | str | os.PathLike[str]) -> list[Source]:
    """The source, and each file that its imports lead to."""
    given = [include] if isinstance(include, str | os.PathLike) else include
    folders = [Path(local_path(folder, "schemas.load()")) for folder in given]
    sources = [_first_source(source, folders)]
    seen = {sources[0].name}
    for importer in sources:
        if importer.name and _is_built_in(importer.name):
            continue  # the built-in file's own imports are built in
        for name in imports_of(importer):
            if name not in seen and (found := _imported(name, importer, folders)):
                sources.append(found)
            seen.add(name)
    return sources
