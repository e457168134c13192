"""Which of a folder's files are record files, damaged ones included, and which only lie beside."""

from __future__ import annotations

import errno
import glob
import os
import re
from collections.abc import Callable, Iterable

from tfnative._core import lib
from tfnative._io.places import Place
from tfnative._io.shard_names import (
    MixedShardsError,
    is_leftover,
    is_scratch_folder,
    once_each,
    require_one_set,
)
from tfnative._io.sniff import HEAD_SIZE, HEADER_SIZE, looks_like_records

_RECORD_NAME = re.compile(r"tf_?rec|tfevents|\.(tfr|records?)(\.|-|$)|^part-\d|\d-of-\d", re.I)
# Files that only describe a record file, and often carry its name.
_SIDECAR_NAME = re.compile(
    r"\.(data-\d+-of-\d+.*|meta|json|ya?ml|txt|md|csv|log|lock|crc|md5|sha\d+)$", re.I
)


class DeeperRecordsError(FileNotFoundError):
    """A folder has record files only in its subfolders."""


def is_event_file(path: str) -> bool:
    return "tfevents" in os.path.basename(path).lower()


def is_record_name(path: str) -> bool:
    return bool(_RECORD_NAME.search(os.path.basename(path)))


def _head(file: Place) -> bytes | None:
    try:
        with file.open() as opened:
            return opened.read(HEAD_SIZE)
    except OSError:
        return None


def _holds_records(file: Place) -> bool:
    """Whether a file has a record's header at its start or, in case that is damaged, later."""
    if not file.is_file():
        return file.exists()  # to look into a pipe would use it up
    if (head := _head(file)) is None:
        return not _SIDECAR_NAME.search(file.path)  # it may be one, so reading it must raise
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
    files = [path for path in files if not is_leftover(path)]
    sound = {path for path in files if _holds_records(near.at(path))}
    families = set(map(_family, sound))

    def is_named_like_one(path: str) -> bool:
        named = is_record_name(path) or _family(path) in families
        return named and not _SIDECAR_NAME.search(path)

    return [path for path in files if path in sound or is_named_like_one(path)]


def _raise(error: OSError) -> None:
    raise error


def _first_beneath(
    folders: Iterable[str], near: Place, counts: Callable[[str], object]
) -> str | None:
    """Give the first record file beneath the folders whose name `counts` accepts, or None."""
    strictly = {"onerror": _raise} if near.is_local else {}
    for top in (path for path in folders if not is_scratch_folder(os.path.basename(path))):
        for folder, subfolders, names in near.files.walk(top, **strictly):
            subfolders[:] = sorted(name for name in subfolders if not is_scratch_folder(name))
            wanted = (name for name in sorted(names) if name[0] != "." and counts(name))
            for file in (near.at(os.path.join(folder, name)) for name in wanted):
                if file.is_file() and not is_leftover(file.path) and _holds_records(file):
                    return file.name
    return None


def _is_named_like_a_shard(name: str) -> bool:
    return bool(_RECORD_NAME.search(name) or "shard" in name.lower()) and not is_event_file(name)


def _record_files_among(entries: list[str], given: Place, events: bool, whole: bool) -> list[str]:
    """Give the record files among `entries`, the paths that `given` stands for, or raise."""

    def is_empty(path: str) -> bool:
        return given.at(path).is_file() and given.files.size(path) == 0

    name, folders = given.name, sorted(path for path in entries if given.at(path).is_folder())
    files = sorted(set(entries) - set(folders))
    chosen, everything = (
        _chosen(files, given),
        os.path.join(name.removesuffix("*"), "**"),
    )
    chosen = once_each(chosen) if given.is_local else chosen
    if not all(map(is_empty, chosen)):
        logs = list(filter(is_event_file, chosen))
        if logs and (events or len(logs) == len(chosen)):
            return logs
        if not whole:
            return chosen
        data = [path for path in chosen if not is_event_file(path)]
        require_one_set(
            [given.at(path).name for path in data], name, [given.at(path).name for path in files]
        )
        if deeper := _first_beneath(folders, given, _is_named_like_a_shard):
            reason = (
                f"It has record files in its subfolders too, such as {deeper}; give the pattern "
                f"{os.path.join(name, '*')} for its own, or {everything} for all"
            )
            raise MixedShardsError(errno.EINVAL, reason, name)
        return data
    if deeper := _first_beneath((folder for folder in folders if "**" not in name), given, bool):
        reason = f"Its record files lie deeper, such as {deeper}; name one folder, or {everything}"
        raise DeeperRecordsError(errno.ENOENT, reason, name)
    if chosen or (files and all(map(is_empty, files))):  # a job that had no output
        return chosen or files
    reason = "The folder has no " + ("record files" if files else "files")
    raise FileNotFoundError(errno.ENOENT, reason, name)


def record_files(given: Place, events: bool = False, *, whole: bool = True) -> list[str]:
    """The paths that a file, a folder or a pattern stands for.

    With `events`, a folder that has event files gives only those. With `whole`, a folder gives one
    whole data set, once, or raises.
    """
    if given.is_folder():
        return _record_files_among(given.entries(), given, events, whole)
    leaves_the_choice = os.path.basename(given.path) in ("*", "**") and not given.exists()
    if leaves_the_choice and (matches := given.matches()):
        own = len(given.path.rstrip("*"))
        kept = [m for m in matches if not any(map(is_scratch_folder, m[own:].split("/")[:-1]))]
        return _record_files_among(kept, given, events, False)
    return named_files(given)


def named_files(given: Place) -> list[str]:
    """A file's path, or the paths of all the files that fit a pattern."""
    if given.exists():
        return [given.path]
    if glob.escape(given.path) == given.path:
        if given.is_local:
            os.stat(given.path)  # raises with the true cause
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), given.name)
    if paths := sorted(path for path in given.matches() if not given.at(path).is_folder()):
        return paths
    raise FileNotFoundError(errno.ENOENT, "No file matches the pattern", given.name)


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
            for path in top.at(folder).entries()
            if not is_scratch_folder(os.path.basename(path))
        ]
        waiting += [(entry.path, parents | {real}) for entry in entries if entry.is_folder()]
        named = [entry.path for entry in entries if is_event_file(entry.path) and entry.is_file()]
        if files := _chosen(sorted(named), top):
            runs[os.path.relpath(folder, top.path)] = files
    return dict(sorted(runs.items()))


def subfolders_of(folder: str, parents: set[str]) -> set[str]:
    """Give the names of the subfolders that may be runs.

    `parents` are real paths, and a link to one of them is left out.
    """
    above = parents | {os.path.realpath(folder)}
    with os.scandir(folder) as listing:
        folders = [one for one in listing if one.is_dir() and not is_scratch_folder(one.name)]
    return {one.name for one in folders if os.path.realpath(one.path) not in above}
