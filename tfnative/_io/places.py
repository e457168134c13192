"""Where a path, a URL or an open file of fsspec's points. fsspec is optional."""

from __future__ import annotations

import errno
import glob
import os
import sys
from dataclasses import dataclass, replace
from typing import IO, Any, Protocol
from urllib.parse import unquote

from tfnative._core.importing import import_late
from tfnative._io import system
from tfnative._io.paths import is_url, local_path


class FsspecFile(Protocol):
    """What `fsspec.open` gives."""

    fs: Any
    path: str


class _LocalFiles:
    """The few calls of an fsspec file system that are used here."""

    isdir, isfile = staticmethod(os.path.isdir), staticmethod(os.path.isfile)
    exists, size = staticmethod(os.path.exists), staticmethod(os.path.getsize)
    walk, rm_file = staticmethod(os.walk), staticmethod(os.unlink)

    @staticmethod
    def open(path: str, mode: str, compression: None = None) -> IO[bytes]:
        system.go_to_start(file := open(path, mode))  # noqa: SIM115
        return file


LOCAL: Any = _LocalFiles()


def _require_listable(pattern: str) -> None:
    """Raise if a pattern needs a folder that cannot be listed, which `glob` would pass over."""
    parts = pattern.split(os.sep)
    for depth, part in enumerate(parts):
        if glob.escape(above := os.sep.join(parts[: depth + 1])) == above:
            continue
        searched = os.sep.join([*parts[: depth + 1 if part == "**" else depth], ""])
        for folder in glob.glob(searched or f"{os.curdir}{os.sep}", recursive=True):
            if os.path.basename(folder.rstrip(os.sep)) != "lost+found":
                os.scandir(os.path.join(folder, os.curdir)).close()


@dataclass(frozen=True)
class Place:
    """A file or a folder, which need not exist."""

    path: str
    files: Any = LOCAL
    compression: str | None = None  # that an open file of fsspec's was made with
    is_text: bool = False

    @property
    def is_local(self) -> bool:
        return self.files is LOCAL

    @property
    def name(self) -> str:
        return self.path if self.is_local else str(self.files.unstrip_protocol(self.path))

    def at(self, path: str) -> Place:
        return replace(self, path=path)

    def child(self, name: str) -> Place:
        return self.at(os.path.join(self.path, name))

    def parent(self) -> Place:
        return self.at(os.path.dirname(self.path))

    def exists(self) -> bool:
        return bool(self.files.exists(self.path))

    def is_file(self) -> bool:
        return bool(self.files.isfile(self.path))

    def is_folder(self) -> bool:
        """Whether it is a folder. A web page is none, although fsspec can list its links."""
        return (self.is_local or not self.is_file()) and bool(self.files.isdir(self.path))

    def names_a_folder(self) -> bool:
        return os.path.basename(self.path) in ("", os.curdir, os.pardir) or self.is_folder()

    def refuse_folder(self) -> None:
        if self.path and self.names_a_folder():
            raise IsADirectoryError(errno.EISDIR, "a folder; name a file in it", self.name)

    def open(self) -> IO[bytes]:
        try:
            file: IO[bytes] = self.files.open(self.path, "rb", compression=self.compression)
        except FileNotFoundError:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.name) from None
        return file

    def entries(self) -> list[str]:
        """The paths in a folder, but for hidden ones."""
        if self.is_local:
            names = os.listdir(self.path or os.curdir)
            return [os.path.join(self.path, name) for name in names if not name.startswith(".")]
        listed = (path.rstrip("/") for path in self.files.ls(self.path, detail=False))
        own = self.path.rstrip("/")
        return [path for path in listed if path != own and os.path.basename(path)[:1] != "."]

    def matches(self) -> list[str]:
        """The paths that fit this one as a pattern. As in a shell, a wildcard skips hidden ones."""
        if self.is_local:
            _require_listable(self.path)
            return glob.glob(self.path, recursive=True)
        hidden = f"/{self.path}".count("/.")
        return [path for path in self.files.glob(self.path) if f"/{path}".count("/.") <= hidden]


def _fsspec(module: str, url: str) -> Any:
    try:
        return import_late(f"fsspec.{module}")
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("fsspec"):
            raise
        reason = f"{url}: a URL needs the fsspec package, which the `fsspec` extra installs"
        raise ModuleNotFoundError(reason, name="fsspec") from None


def _on(files: Any, path: str, compression: str | None = None, is_text: bool = False) -> Place:
    is_local = isinstance(files, _fsspec("implementations.local", path).LocalFileSystem)
    return Place(path, LOCAL if is_local and not compression else files, compression, is_text)


def _of_url(url: str) -> Place:
    try:
        files, path = _fsspec("core", url).url_to_fs(url)
    except ValueError as error:
        reason = f"fsspec cannot open this URL ({error}); open it and pass the file object"
        raise FileNotFoundError(errno.ENOENT, reason, url) from None
    place = _on(files, path + "/" if url.endswith("/") and not path.endswith("/") else path)
    # Path.as_uri() escapes spaces and the like, and fsspec leaves them so.
    return place.at(unquote(place.path)) if place.is_local and not place.exists() else place


def _is_fsspec_file(given: object) -> bool:
    return isinstance(given, getattr(sys.modules.get("fsspec.core"), "OpenFile", ()))


def place_of(given: Any, user: str, mode: str = "r") -> Place | None:
    """Give the place that a path, a URL or fsspec's file names, or None for anything else."""
    if _is_fsspec_file(given):
        if given.mode[0] != mode:
            raise ValueError(
                f"{given.path}: {user} needs fsspec.open(..., {mode + 'b'!r}), not {given.mode!r}"
            )
        return _on(given.fs, given.path, given.compression, "b" not in given.mode)
    if not isinstance(given, str | os.PathLike):
        return None
    name = os.fsdecode(given)
    return _of_url(name) if is_url(name) else Place(local_path(name, user))


def name_of(file: object) -> str:
    """An open file's name, or "". fsspec calls it `path`, and a text wrapper may hide it."""
    for one in file, getattr(file, "buffer", None):
        for name in getattr(one, "name", None), getattr(one, "path", None):
            if isinstance(name, str | bytes | os.PathLike) and name:
                return os.fsdecode(name)
    return ""
