"""Finding and reading the files that a schema is made of."""

from __future__ import annotations

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from tfnative._core import abi, lib
from tfnative._errors import DecodeError
from tfnative._io.paths import local_path
from tfnative._schema.pool import Source, imports_of
from tfnative._text.encoding import utf8_of
from tfnative._wire.descriptor_sets import set_of_files

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

Include = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]

_MOST_BYTES = abi.TFN_PRIVATE_MOST_SCHEMA_BYTES
_TEXT = re.compile(r"""\b(syntax|edition)\s*=\s*["']|\bmessage\s+\w+\s*\{""")


class _Found(NamedTuple):
    source: Source
    path: Path | None = None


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


def _listed_source(source: Any, include: list[Path]) -> _Found:
    if isinstance(source, str) and _TEXT.search(source) and not os.path.exists(source):
        raise ValueError("load() takes a path, and this is a file's text: use loads()")
    if isinstance(source, str | os.PathLike):
        path = Path(local_path(source, "schemas.load()"))
        if path.suffix.lower() == ".proto":
            return _Found(_proto_file(_name_among(path, [*include, path.parent]), path), path)
        return _Found(Source(None, str(path), _read(path)), path)
    if hasattr(getattr(source, "DESCRIPTOR", None), "serialized_pb"):
        name = getattr(source, "__name__", "the module")
        return _Found(Source(None, name, set_of_files(source.DESCRIPTOR)))
    try:
        return _Found(Source(None, "the descriptor set", memoryview(source).tobytes()))
    except TypeError:
        raise TypeError(
            "load() takes a path, a FileDescriptorSet's bytes, a _pb2 module or a list of those, "
            f"not {type(source).__name__}"
        ) from None


def _is_built_in(name: str | None) -> bool:
    return bool(name and lib.tfn_private_schema_provides(name.encode(errors="backslashreplace")))


def _path_of_import(name: str, importer: Source, folders: list[Path]) -> Path | None:
    relative = PurePosixPath(name)
    if relative.is_absolute() or ".." in relative.parts or str(relative) != name:
        raise DecodeError(
            f"{importer.path}: the import {name!r} must be a plain path from an include folder"
        )
    return next((one / name for one in folders if os.path.isfile(one / name)), None)


def _missing_import(name: str, importer: Source, folders: list[Path]) -> DecodeError:
    searched = ", ".join(dict.fromkeys(map(os.path.abspath, folders))) or "no folder"
    return DecodeError(
        f"{importer.path}: cannot find the import {name!r}; searched {searched}. "
        "Name its root folder in `include`, or with --include on the command line"
    )


class _Imports:
    """The files that some sources import, by their names and their real paths."""

    def __init__(self) -> None:
        self.found: dict[tuple[str, str], Source] = {}

    def follow(self, first: Source, folders: list[Path], *, must_find: bool) -> None:
        """Find the files that `first` imports, directly or not.

        A built-in file needs no path. If it has one, the two have to be compared.
        """
        waiting = [first]
        for importer in waiting:
            # A built-in file's own imports are built in, and their copies are not compared.
            is_reference = _is_built_in(importer.name)
            for name in imports_of(importer):
                if is_reference and not _is_built_in(name):
                    continue
                if (path := _path_of_import(name, importer, folders)) is None:
                    if must_find and not _is_built_in(name):
                        raise _missing_import(name, importer, folders)
                elif (place := (name, os.path.realpath(path))) not in self.found:
                    self.found[place] = _proto_file(name, path)._replace(is_reference=is_reference)
                    waiting.append(self.found[place])
                elif not is_reference:
                    self.found[place] = self.found[place]._replace(is_reference=False)


def _named_apart(listed: list[_Found]) -> list[Source]:
    """Give the sources, with their folders in the names of those that would share a name."""
    paths: defaultdict[str | None, set[str]] = defaultdict(set)
    for source, path in listed:
        paths[source.name] |= {os.path.abspath(path)} if source.name and path else set()
    sources = []
    for source, path in listed:
        if path and len(twins := list(paths[source.name])) > 1:
            sources.append(
                source._replace(name=_name_among(path, [Path(os.path.commonpath(twins))]))
            )
        else:
            sources.append(source)
    return sources


def _with_imports(listed: list[_Found], include: list[Path]) -> list[Source]:
    imports, beside = _Imports(), [path.parent for _, path in listed if path]
    sets = [source for source, _ in listed if source.name is None]
    for source, path in listed:
        folders = list(dict.fromkeys([*include, *([path.parent] if path else []), *beside]))
        # Another descriptor set may hold the import.
        imports.follow(source, folders, must_find=all(one is source for one in sets))
    # A listed file that is imported too goes by the name that it is imported by.
    imported = {path for (_, path), source in imports.found.items() if not source.is_reference}
    rest = [one for one in listed if not (one.path and os.path.realpath(one.path) in imported)]
    return [*_named_apart(rest), *imports.found.values()]


def _folders(include: Include) -> list[Path]:
    given = [include] if isinstance(include, str | os.PathLike) else include or ()
    return [Path(local_path(folder, "schemas.load()")) for folder in given]


def sources_of(source: object, include: Include) -> list[Source]:
    """The source or the list of sources, and each file that their imports lead to."""
    folders = _folders(include)
    is_list = isinstance(source, list | tuple | Set | Iterator)
    listed = [_listed_source(one, folders) for one in (source if is_list else [source])]  # type: ignore[attr-defined]
    if not listed:
        raise ValueError("load() was given an empty list of files")
    return _with_imports(listed, folders)


def sources_of_text(text: str | BytesLike, include: Include) -> list[Source]:
    data = utf8_of(text)
    # Two texts may extend one type, and a pickle then holds both under their names.
    name = f"text_{hashlib.sha256(data).hexdigest()[:12]}.proto"
    return _with_imports([_Found(Source(name, "<text>", data))], _folders(include))
