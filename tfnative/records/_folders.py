"""Which of a folder's files are record files, damaged ones included, and which only lie beside."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterable

from tfnative._core import lib
from tfnative._io.sniff import HEADER_SIZE, looks_like_records

_HEAD_SIZE = 1 << 16
_RECORD_NAME = re.compile(r"tf_?rec|tfevents|\.(tfr|records?)(\.|-|$)|^part-\d|\d-of-\d", re.I)
# These often carry the name of the file that they are about.
_SIDECAR_NAME = re.compile(
    r"\.(data-\d+-of-\d+.*|index|idx|meta|json|ya?ml|txt|md|csv|log|lock|crc|md5|sha\d+|bak|tmp)$"
    r"|:Zone\.Identifier$",
    re.I,
)
_NO_RUN = re.compile(r"\.|(lost\+found|__MACOSX)$")


def is_event_file(path: str) -> bool:
    return "tfevents" in os.path.basename(path).lower()


def _head(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_HEAD_SIZE)
    except OSError:
        return b""  # if its name says that it has records, reading it will raise


def _holds_records(path: str) -> bool:
    """By its first header or, in case that is damaged, by a later one."""
    if not os.path.isfile(path):
        return os.path.exists(path)  # to look into a pipe would use it up
    head = _head(path)
    if looks_like_records(head):
        return True
    is_archive = path.lower().endswith((".tar", ".zip"))
    later = lib.tfn_private_find_header(head, len(head), 0) + HEADER_SIZE <= len(head)
    return later and not is_archive and not _SIDECAR_NAME.search(path)


def _family(path: str) -> str:
    """What the names of one data set's shards have in common."""
    stem, suffix = os.path.splitext(re.sub(r"\d+", "0", os.path.basename(path)))
    return stem + suffix if suffix in ("", ".0", ".gz") else suffix


def _chosen(files: list[str]) -> list[str]:
    sound = set(filter(_holds_records, files))
    families = set(map(_family, sound))

    def is_named_like_one(path: str) -> bool:
        named = _RECORD_NAME.search(os.path.basename(path)) or _family(path) in families
        return bool(named) and not _SIDECAR_NAME.search(path)

    return [path for path in files if path in sound or is_named_like_one(path)]


def _first_beneath(folders: Iterable[str]) -> str | None:
    for top in folders:
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            paths = (os.path.join(folder, n) for n in sorted(names) if not n.startswith("."))
            if found := next((path for path in paths if _chosen([path])), None):
                return found
    return None


def _is_empty(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) == 0


def record_files_among(entries: list[str], name: str, events: bool) -> list[str]:
    """`entries` are the files and folders that `name` stands for. Raises if none has records."""
    folders = sorted(filter(os.path.isdir, entries))
    files = sorted(set(entries) - set(folders))
    chosen = _chosen(files)
    if not all(map(_is_empty, chosen)):
        return (events and list(filter(is_event_file, chosen))) or chosen
    deeper = _first_beneath(folder for folder in folders if "**" not in name)
    if deeper is not None:
        pattern = os.path.join(name.removesuffix("*"), "**")
        reason = f"Its record files lie deeper, such as {deeper}; name one folder, or {pattern}"
    elif chosen or (files and all(map(_is_empty, files))):  # a job that had no output
        return chosen or files
    else:
        reason = "The folder has no " + ("record files" if files else "files")
    raise FileNotFoundError(errno.ENOENT, reason, name)


def event_files_by_run(top: str) -> dict[str, list[str]]:
    """The event files in and beneath a folder, by their folder's relative name.

    Links are followed, as runs are often gathered by them, but not back up to a parent.
    """
    runs: dict[str, list[str]] = {}
    waiting = [(top, frozenset[str]())]
    while waiting:
        folder, parents = waiting.pop()
        if (real := os.path.realpath(folder)) in parents:
            continue
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not _NO_RUN.match(entry.name)]
        waiting += [(entry.path, parents | {real}) for entry in entries if entry.is_dir()]
        named = [entry.path for entry in entries if is_event_file(entry.name) and entry.is_file()]
        if files := _chosen(sorted(named)):
            runs[os.path.relpath(folder, top)] = files
    return dict(sorted(runs.items()))
