"""From what a caller names to the file that stands for a model's weights.

That file is a checkpoint's index, a one-file checkpoint, or a .safetensors or .npz file. Reading
and writing share `_named_file`, so that a name means the same weights to both.
"""

from __future__ import annotations

import errno
import glob
import os
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from tfnative._errors import DecodeError
from tfnative._files.loading import load
from tfnative._io.places import Place
from tfnative._io.saved_models import GRAPH_NAMES, model_folder, variables_prefix
from tfnative._io.sniff import SHARD_SUFFIX, WEIGHTS, Kind, identify_file
from tfnative._messages.classes import message_class

INDEX, STATE = ".index", "checkpoint"
EXPORTS = {".safetensors": Kind.SAFETENSORS, ".npz": Kind.NPZ}
ONE_FILE_SHARD = re.compile(r"-(?:\d{5}|\?{5})-of-(\d{5})$")
_DIGITS = "[0-9]" * 5
_STEP = re.compile(r"(.*-)(\d{1,20})")


def shard_path(prefix: str, shard: int, count: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{count:05}"


def shards_beside(prefix: str) -> list[str]:
    return glob.glob(f"{glob.escape(prefix)}.data-{_DIGITS}-of-{_DIGITS}")


def export_kind(name: str) -> Kind | None:
    return EXPORTS.get(os.path.splitext(name)[1].lower())


def weights_kind(path: str) -> Kind | None:
    """A regular file's kind, if it stands for weights. A cut index is known by its data file."""
    if (kind := identify_file(path).kind) in WEIGHTS:
        return kind
    is_index = path.endswith(INDEX) and shards_beside(path.removesuffix(INDEX))
    return Kind.CHECKPOINT if is_index else None


def is_state(path: str) -> bool:
    return os.path.basename(path) == STATE and os.path.isfile(path) and not weights_kind(path)


def _named_file(path: str) -> str | None:
    """The index that a name stands for, or else the name. None for a folder or its state file."""
    if os.path.basename(path) and os.path.isfile(path + INDEX):
        if export_kind(path) and os.path.isfile(path):
            reason = f"a file, and also the prefix of {path}{INDEX}; name that, or move one of them"
            raise FileExistsError(errno.EEXIST, reason, path)
        return path + INDEX
    if folder := model_folder(path):
        return _named_file(variables_prefix(folder))
    if Place(path).names_a_folder() or is_state(path):
        return None
    if SHARD_SUFFIX.search(path):
        return SHARD_SUFFIX.sub(INDEX, path)
    stem, suffix = os.path.splitext(path)
    if suffix == ".meta" and os.path.isfile(stem + INDEX):
        return stem + INDEX
    is_beside_one_file = suffix == ".meta" and (found := _existing(stem)) and os.path.isfile(found)
    return stem if is_beside_one_file else path


def _existing(name: str) -> str | None:
    """Give the file that a name or a prefix stands for, or None.

    It may be a one-file checkpoint.
    """
    if os.path.lexists(name):
        return name
    if os.path.lexists(name + INDEX):
        return name + INDEX
    if (pattern := ONE_FILE_SHARD.search(name)) and "?" in pattern[0]:
        return _existing(ONE_FILE_SHARD.sub(r"-00000-of-\1", name))
    shards = sorted(glob.glob(f"{glob.escape(name)}-{_DIGITS}-of-{_DIGITS}"))
    return shards[0] if shards and identify_file(shards[0]).kind is Kind.CHECKPOINT else None


def read_state(path: str) -> Any:
    return load(path, message_class("tensorflow.CheckpointState"))


def _last_part(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _require_no_later(state_file: str, state: Any, prefix: str) -> None:
    """Raise if a later step was saved without a word to the state file, as some writers do."""
    if not (step := _STEP.fullmatch(prefix)):
        return
    listed = set(map(_last_part, state.all_model_checkpoint_paths()))
    for index in glob.glob(f"{glob.escape(step[1])}*{INDEX}"):
        other = _STEP.fullmatch(index.removesuffix(INDEX))
        if not other or other[1] != step[1] or _last_part(other[0]) in listed:
            continue
        if int(other[2]) > int(step[2]) and os.path.getmtime(index) > os.path.getmtime(state_file):
            raise DecodeError(
                f"{state_file}: it names {prefix}, but {other[0]} was saved later; name one of them"
            )


def _latest(state_file: str) -> str:
    folder, state = os.path.dirname(state_file), read_state(state_file)
    if not (named := state.model_checkpoint_path()) or "\0" in named:
        raise DecodeError(f"{state_file}: it names no checkpoint")
    # It is often a path in the folder that this one was copied from. Only its end counts here.
    parts = [part for part in re.split(r"[/\\]", named) if part not in ("", os.curdir)]
    for start in range(max(0, len(parts) - 8), len(parts)):
        prefix = os.path.join(folder, *parts[start:])
        if os.pardir in parts[start:] or not (name := _named_file(prefix)):
            continue
        if found := _existing(name):
            _require_no_later(state_file, state, prefix)
            return found
    reason = f"No such file, which {state_file} names as {named!r:.200}"
    raise FileNotFoundError(errno.ENOENT, reason, os.path.join(folder, _last_part(named)) + INDEX)


def weights_in(folder: str) -> list[str]:
    """The checkpoint that a folder's state file names, or its checkpoints, or its other weights."""
    if is_state(state_file := os.path.join(folder, STATE)):
        return [_latest(state_file)]
    named = (path for path in sorted(Place(folder).entries()) if path.endswith(INDEX))
    return [p for p in named if os.path.isfile(p) and weights_kind(p)] or all_weights_in(folder)


def all_weights_in(folder: str) -> list[str]:
    """Each set of weights that lies directly in a folder."""
    files = [path for path in sorted(Place(folder).entries()) if os.path.isfile(path)]
    kinds = {}
    for path in files:
        with suppress(PermissionError):  # a stray file need not be readable
            kinds[path] = weights_kind(path)
    sharded = Kind.SAFETENSORS_INDEX in kinds.values()
    found = [
        path
        for path, kind in kinds.items()
        if kind
        and not (sharded and kind is Kind.SAFETENSORS and re.search(r"\d-of-\d", path))
        and not (ONE_FILE_SHARD.search(path) and "-00000-of-" not in path)
    ]
    # An index with no data file may be a damaged checkpoint's, or else that of a record file.
    stems = Counter(os.path.splitext(path)[0] for path in files) + Counter(files)
    lone = (path for path in files if path.endswith(INDEX) and stems[path.removesuffix(INDEX)] == 1)
    return found or list(lone)


def file_to_read(path: str) -> str:
    """Give the file that stands for the weights at a path, or raise FileNotFoundError.

    Any file that exists is given as it is, and its reader then says what it is.
    """
    if not path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    if (name := _named_file(path)) is not None:
        if found := _existing(name):
            return found
        is_whole = export_kind(name) or name.endswith((INDEX, ".json"))
        missing = name if is_whole else name + INDEX
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), missing)
    if is_state(path):
        return _latest(path)
    os.listdir(path)  # raises for one that is missing or closed
    if len(found_files := weights_in(path)) == 1:
        return found_files[0]
    if found_files:
        example = os.path.basename(found_files[-1]).removesuffix(INDEX)
        reason = f"a folder with several checkpoints; name one, such as {example}"
    else:
        reason = f"a folder with no `{STATE}` file, {INDEX} file, {GRAPH_NAMES[0]} or other weights"
    raise FileNotFoundError(errno.ENOENT, reason, path)


def file_to_write(path: str) -> tuple[str, Kind]:
    """The file that `file_to_read` will then give, and its kind."""
    if (name := _named_file(path)) is None:
        what = "a folder's state file" if is_state(path) else "a folder"
        raise IsADirectoryError(errno.EISDIR, f"{what}; name a prefix in the folder", path)
    if name.endswith(INDEX):
        return name, Kind.CHECKPOINT
    kind = export_kind(name) or (weights_kind(name) if os.path.isfile(name) else None)
    if kind is Kind.SAFETENSORS_INDEX or name.lower().endswith(".safetensors.index.json"):
        raise ValueError(f"{name}: a sharded model is only read; name one .safetensors file")
    return (name, kind) if kind in EXPORTS.values() and kind else (name + INDEX, Kind.CHECKPOINT)
