"""What the names in a folder say: which files are leftovers, and whether the rest are one set."""

from __future__ import annotations

import errno
import fnmatch
import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

# What editors, downloads and other tools keep beside a shard. It may well hold sound records.
_LEFTOVER = re.compile(
    r"(?:(?:\.|(?<=record)[_-]|(?<=records)[_-])"
    r"(?:bak|backup|orig|copy|swp|tmp|temp|tempstate|gstmp|partial|inprogress|incomplete|crdownload)"
    r"(?:\d*|[._-][\da-f_-]+)"
    r"|\.(?:old|save|part|download|spec|index|idx|tfindex|_COPYING_)"
    r"|~|\.~\d+~|#|:Zone\.Identifier)$",
    re.I,
)
# What may mark a copy, if a file has the same name without it.
_COPY_MARK = re.compile(
    r" ?\(\d+\)| (?:- )?copy(?: \(?\d+\)?)?| \((?:another )?copy\)|^copy of | \d+(?=\.)"
    r"|[._-](?:bak|backup|old|orig|tmp|temp|copy)(?=\.|$)|(?<=[a-z])\.\d+$",
    re.I,
)
_PACKED = re.compile(r"\.(?:gz|gzip|zz|zlib|snappy)$", re.I)
_SHARD = re.compile(r"(.*?)(\d{1,9})[-_]of[-_](\d{1,9})(?!\d)", re.S)
_SPLIT = re.compile(
    r"(?<![a-z])(train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|dev|eval|holdout)"
    r"(?:set|data|split)?(?![a-z])"
)
_PARTITION_FOLDER = re.compile(r"[^/=]+=[^/]*/")
_TFDS_INFO = "dataset_info.json"


class MixedShardsError(OSError):
    """A folder's files are not one whole data set."""


def is_leftover(path: str) -> bool:
    return bool(_LEFTOVER.search(path))


def is_scratch_folder(name: str) -> bool:
    """Whether a folder is hidden or temporary, as those are where Beam and Spark write first."""
    return name.startswith((".", "beam-temp-", "_temporary")) or name in ("lost+found", "__MACOSX")


def natural_order(path: str) -> list[tuple[str, int]]:
    """A sort key by which part.2 comes before part.10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d{0,99})", path)]


def _common_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071 - whole parts of a path are not what is wanted


def once_each(paths: list[str]) -> list[str]:
    """Give the local paths, without any link to a file that is listed anyway."""
    if len(paths) < 2:
        return paths
    top = os.path.commonpath(list(map(os.path.abspath, paths)))
    real_top = os.path.realpath(top)
    direct = {os.path.join(real_top, os.path.relpath(path, top)): path for path in paths}
    return [path for path in paths if direct.get(os.path.realpath(path), path) == path]


def _name_patterns(names: Sequence[str]) -> Iterator[str]:
    """Globs that fit these names, with wildcards only where they differ."""
    pieces = [re.split(r"(\d+)", name) for name in names]
    if len({tuple(one[::2]) for one in pieces}) == 1:
        for digit in "?", "[0-9]":
            parts = []
            for choices in map(set, zip(*pieces, strict=True)):
                lengths = set(map(len, choices))
                wildcard = digit * min(lengths) if len(lengths) == 1 else f"*{digit}"
                parts.append(glob.escape(min(choices)) if len(choices) == 1 else wildcard)
            yield "".join(parts)
    start = _common_start(names)
    end = _common_start([name[len(start) :][::-1] for name in names])[::-1]
    yield f"{glob.escape(start)}*{glob.escape(end)}"
    for word in _SPLIT.findall(names[0].lower())[:1]:
        yield f"*{word}*{glob.escape(end)}"


def _way_to_read(group: list[str], entries: list[str]) -> str:
    """A folder or a glob that gives just this group out of `entries`, or else a list."""
    folders, names = zip(*map(os.path.split, group), strict=True)
    top = _common_start([f"{folder}/" for folder in folders]).rpartition("/")[0]
    if len(set(folders)) == 1:
        beside = [name for folder, name in map(os.path.split, entries) if folder == top]
        for pattern in _name_patterns(names):
            if (
                set(fnmatch.filter(beside, pattern))
                <= set(names)
                <= set(fnmatch.filter(names, pattern))
            ):
                return os.path.join(glob.escape(top), pattern)
    elif {path for path in entries if path.startswith(f"{top}/")} <= set(group):
        return top
    return f"a list of {', '.join(group[:2])}" + (" and the like" if len(group) > 2 else "")


def _shard_sets(paths: list[str]) -> dict[tuple[str, int], dict[str, int]]:
    """Give each shard's number by its path, in sets that share a name's start and a count."""
    sets: dict[tuple[str, int], dict[str, int]] = defaultdict(dict)
    for path in paths:
        folder, name = os.path.split(path)
        if found := _SHARD.match(name):
            sets[os.path.join(folder, found[1]), int(found[3])][path] = int(found[2])
    return sets


def require_no_gap(paths: list[str], folder: str, entries: list[str]) -> None:
    for (_, count), numbers in _shard_sets(paths).items():
        present = set(numbers.values())
        first = 1 if 0 not in present and count in present else 0
        if (missing := next((n for n in range(first, first + count) if n not in present), -1)) >= 0:
            raise FileNotFoundError(
                errno.ENOENT,
                f"Shard {missing} of {count} is missing; to read the other {len(present)}, "
                f"give the pattern {_way_to_read(list(numbers), entries)}",
                folder,
            )


def _refuse(what: str, groups: list[list[str]], folder: str, entries: list[str]) -> None:
    if len(groups) > 1:
        patterns = " or ".join(_way_to_read(group, entries) for group in groups[:8])
        reason = f"The folder has {what}; give a pattern, such as {patterns}"
        raise MixedShardsError(errno.EINVAL, reason, folder)


def _split_of(path: str, folder: str, is_tfds: bool) -> object:
    if is_tfds and (found := _SHARD.match(os.path.basename(path))):
        return found[1]
    return tuple(_SPLIT.findall(_PARTITION_FOLDER.sub("", path.removeprefix(folder)).lower()))


def require_one_set(paths: list[str], folder: str, entries: list[str]) -> None:
    """Raise unless the files are one whole data set, once. `entries` is the whole folder."""
    is_tfds = any(os.path.basename(entry) == _TFDS_INFO for entry in entries)
    splits, plain = defaultdict(list), defaultdict(list)
    for path in paths:
        splits[_split_of(path, folder, is_tfds)].append(path)
        above, name = os.path.split(path)
        plain[above, _PACKED.sub("", _COPY_MARK.sub("", name))].append(path)
    _refuse("several splits", [group for split, group in splits.items() if split], folder, entries)
    for twins in plain.values():
        # Numbered downloads with no original are only numbered.
        if len(twins) > 1 and not all(_COPY_MARK.search(os.path.basename(one)) for one in twins):
            forms = defaultdict(list)
            for path in paths:
                name = os.path.basename(path)
                forms[bool(_COPY_MARK.search(name)), "".join(_PACKED.findall(name))].append(path)
            names = " and ".join(map(os.path.basename, twins[:2]))
            _refuse(
                f"what may be one file twice, as {names}", list(forms.values()), folder, entries
            )
    runs = defaultdict(list)
    for (start, _), numbers in _shard_sets(paths).items():
        runs[start].append(list(numbers))
        if len(set(numbers.values())) < len(numbers):
            _refuse("two files for one shard", [[path] for path in numbers], folder, entries)
    for sets in runs.values():
        _refuse("the shards of several runs", sets, folder, entries)
    require_no_gap(paths, folder, entries)
