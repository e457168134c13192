"""Which of a folder's files are record files, damaged ones included, and which only lie beside."""

from __future__ import annotations

import errno
import glob
import os
import re
from collections.abc import Iterable

from tfnative._core import lib
from tfnative._io.places import Place
from tfnative._io.sniff import HEAD_SIZE, HEADER_SIZE, looks_like_records

_RECORD_NAME = re.compile(r"tf_?rec|tfevents|\.(tfr|records?)(\.|-|$)|^part-\d|\d-of-\d", re.I)
# These often carry the name of the file that they are about.
_SIDECAR_NAME = re.compile(
    r"\.(data-\d+-of-\d+.*|index|idx|meta|json|ya?ml|txt|md|csv|log|lock|crc|md5|sha\d+|bak|tmp)$"
    r"|:Zone\.Identifier$",
    re.I,
)
_NO_RUN = re.compile(r"\.|(lost\+found|__MACOSX)$")


class DeeperRecordsError(FileNotFoundError):
    """A folder has record files only in its subfolders."""


def is_event_file(path: str) -> bool:
    return "tfevents" in os.path.basename(path).lower()


def _head(file: Place) -> bytes:
    try:
        with file.open() as opened:
            return opened.read(HEAD_SIZE)
    except OSError:
        return b""  # if its name says that it has records, reading it will raise


def _holds_records(file: Place) -> bool:
    """By its first header or, in case that is damaged, by a later one."""
    if not file.is_file():
        return file.exists()  # to look into a pipe would use it up
    head = _head(file)
    if looks_like_records(head):
        return True
    is_archive = file.path.lower().endswith((".tar", ".zip"))
    later = lib.tfn_private_find_header(head, len(head), 0) + HEADER_SIZE <= len(head)
    return later and not is_archive and not _SIDECAR_NAME.search(file.path)


def _family(path: str) -> str:
    """What the names of one data set's shards have in common."""
    stem, suffix = os.path.splitext(re.sub(r"\d+", "0", os.path.basename(path)))
    return stem + suffix if suffix in ("", ".0", ".gz") else suffix


def _chosen(files: list[str], near: Place) -> list[str]:
    sound = {path for path in files if _holds_records(near.at(path))}
    families = set(map(_family, sound))

    def is_named_like_one(path: str) -> bool:
        named = _RECORD_NAME.search(os.path.basename(path)) or _family(path) in families
        return bool(named) and not _SIDECAR_NAME.search(path)

    return [path for path in files if path in sound or is_named_like_one(path)]


def _first_beneath(folders: Iterable[str], near: Place) -> str | None:
    for top in folders:
        for folder, subfolders, names in near.files.walk(top):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            paths = (os.path.join(folder, n) for n in sorted(names) if not n.startswith("."))
            if found := next((path for path in paths if _chosen([path], near)), None):
                return near.at(found).name
    return None


def _record_files_among(entries: list[str], given: Place, events: bool) -> list[str]:
    """`entries` are the files and folders that `given` stands for. Raises if none has records."""

    def is_empty(path: str) -> bool:
        return given.at(path).is_file() and given.files.size(path) == 0

    name, folders = given.name, sorted(path for path in entries if given.at(path).is_folder())
    files = sorted(set(entries) - set(folders))
    chosen = _chosen(files, given)
    if not all(map(is_empty, chosen)):
        return (events and list(filter(is_event_file, chosen))) or chosen
    deeper = _first_beneath((folder for folder in folders if "**" not in name), given)
    if deeper is not None:
        pattern = os.path.join(name.removesuffix("*"), "**")
        reason = f"Its record files lie deeper, such as {deeper}; name one folder, or {pattern}"
        raise DeeperRecordsError(errno.ENOENT, reason, name)
    if chosen or (files and all(map(is_empty, files))):  # a job that had no output
        return chosen or files
    reason = "The folder has no " + ("record files" if files else "files")
    raise FileNotFoundError(errno.ENOENT, reason, name)


def record_files(given: Place, events: bool = False) -> list[str]:
    """The paths that a file, a folder or a pattern stands for.

    With `events`, a folder that has event files gives only those.
    """
    if given.is_folder():
        return _record_files_among(given.entries(), given, events)
    if given.exists():
        return [given.path]
    if glob.escape(given.path) == given.path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), given.name)
    matches = given.matches()
    if matches and os.path.basename(given.path) in ("*", "**"):  # it chooses no more than a folder
        return _record_files_among(matches, given, events)
    if paths := sorted(path for path in matches if not given.at(path).is_folder()):
        return paths
    raise FileNotFoundError(errno.ENOENT, "No file matches the pattern", given.name)


def _listing(folder: Place) -> list[str]:
    if not folder.is_local:
        return folder.entries()
    return [os.path.join(folder.path, name) for name in os.listdir(folder.path)]  # or raises


def event_files_by_run(top: Place) -> dict[str, list[str]]:
    """The event files in and beneath a folder, by their folder's relative name.

    Links are followed, as runs are often gathered by them, but not back up to a parent.
    """
    runs: dict[str, list[str]] = {}
    waiting = [(top.path, frozenset[str]())]
    while waiting:
        folder, parents = waiting.pop()
        if (real := os.path.realpath(folder) if top.is_local else folder) in parents:
            continue
        entries = [
            top.at(path)
            for path in _listing(top.at(folder))
            if not _NO_RUN.match(os.path.basename(path))
        ]
        waiting += [(entry.path, parents | {real}) for entry in entries if entry.is_folder()]
        named = [entry.path for entry in entries if is_event_file(entry.path) and entry.is_file()]
        if files := _chosen(sorted(named), top):
            runs[os.path.relpath(folder, top.path)] = files
    return dict(sorted(runs.items()))


def subfolders_of(folder: str, parents: set[str]) -> set[str]:
    """The names of those that may be runs. `parents` are real paths, which no link may lead to."""
    above = parents | {os.path.realpath(folder)}
    with os.scandir(folder) as listing:
        folders = [one for one in listing if one.is_dir() and not _NO_RUN.match(one.name)]
    return {one.name for one in folders if os.path.realpath(one.path) not in above}
