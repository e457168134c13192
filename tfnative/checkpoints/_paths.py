"""From what a caller names to a checkpoint's prefix."""

from __future__ import annotations

import errno
import os
import re

from tfnative._errors import DecodeError
from tfnative._files.contents import SAVED_MODEL_NAMES
from tfnative._files.loading import load
from tfnative._io.sniff import SHARD_SUFFIX
from tfnative._messages.classes import message_class

INDEX, STATE = ".index", "checkpoint"


def shard_path(prefix: str, shard: int, count: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{count:05}"


def saved_model_prefix(path: str) -> str | None:
    """Where the weights belong, if this is a SavedModel's folder or its graph's file."""
    folder = os.path.dirname(path) if os.path.basename(path) in SAVED_MODEL_NAMES else path
    if any(os.path.isfile(os.path.join(folder, name)) for name in SAVED_MODEL_NAMES):
        return os.path.join(folder, "variables", "variables")
    return None


def _latest(state_file: str) -> str:
    state = load(state_file, message_class("tensorflow.CheckpointState"))
    folder, named = os.path.dirname(state_file), state.model_checkpoint_path()  # type: ignore[attr-defined]
    if not named or "\0" in named:
        raise DecodeError(f"{state_file}: it names no checkpoint")
    # It is often a path on the machine that trained the model.
    places = os.path.join(folder, named), os.path.join(folder, re.split(r"[/\\]", named)[-1])
    for prefix in places:
        if os.path.exists(prefix + INDEX) or os.path.isfile(prefix):
            return prefix
    raise FileNotFoundError(
        errno.ENOENT, f"No such file, which {state_file} names", places[1] + INDEX
    )


def _in_folder(folder: str) -> str:
    if os.path.isfile(state_file := os.path.join(folder, STATE)):
        return _latest(state_file)
    names = [name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    indexes = [name.removesuffix(INDEX) for name in names if name.endswith(INDEX)]
    if len(indexes) == 1:
        return os.path.join(folder, indexes[0])
    if indexes:
        reason = f"a folder with several checkpoints; name one, such as {indexes[-1]}"
    else:
        reason = f"a folder with no `{STATE}` file, {INDEX} file or {SAVED_MODEL_NAMES[0]}"
    raise FileNotFoundError(errno.ENOENT, reason, folder)


def index_path(path: str) -> str:
    """Any other file that exists is taken for the index, whose reader then says what it is."""
    if os.path.isfile(path + INDEX):
        return path + INDEX
    prefix = saved_model_prefix(path)
    if prefix is None and os.path.isdir(path):
        prefix = _in_folder(path)
    elif prefix is None:
        is_state = os.path.basename(path) == STATE and os.path.isfile(path)
        prefix = _latest(path) if is_state else SHARD_SUFFIX.sub("", path)
    is_file = prefix.endswith(INDEX) or os.path.isfile(prefix)
    return prefix if is_file and not os.path.isfile(prefix + INDEX) else prefix + INDEX
