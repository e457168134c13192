"""A SavedModel's folder: its graph's file, and the parts that lie beside it."""

from __future__ import annotations

import errno
import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from tfnative._io.places import Place

GRAPH_NAMES = ("saved_model.pb", "saved_model.pbtxt")
VARIABLES, FINGERPRINT = "variables", "fingerprint.pb"
OTHER_PARTS = ("assets", "assets.extra", "debug", "keras_metadata.pb", "tfhub_module.pb")
PARTS = (VARIABLES, *OTHER_PARTS)
_CLUTTER = re.compile(
    r"\.tfnative-.*|\._.*|\.DS_Store|\.ipynb_checkpoints|Thumbs\.db|desktop\.ini|.*:Zone\.Identifier"
)


def graph_file(folder: Place) -> Place | None:
    return next((file for file in map(folder.child, GRAPH_NAMES) if file.is_file()), None)


def require_graph_file(folder: Place) -> Place:
    if (file := graph_file(folder)) is not None:
        return file
    reason = f"a folder with no {' or '.join(GRAPH_NAMES)}"
    pattern = folder.at(os.path.join(glob.escape(folder.path), "*", "saved_model.pb*"))
    if below := sorted(pattern.matches()):
        reason += f" (there is one in {os.path.basename(os.path.dirname(below[-1]))})"
    raise IsADirectoryError(errno.EISDIR, reason, folder.name)


def model_folder(path: str) -> str | None:
    """The SavedModel's folder, if this is one or its graph's file."""
    is_graph = os.path.basename(path) in GRAPH_NAMES and os.path.isfile(path)
    folder = os.path.dirname(path) or os.curdir if is_graph else path
    return folder if folder and graph_file(Place(folder)) else None


def variables_prefix(folder: str) -> str:
    return os.path.join(folder, VARIABLES, VARIABLES)


def model_of_prefix(prefix: str) -> str | None:
    """The SavedModel whose weights have this prefix, however it is spelled."""
    for whole in os.path.abspath(prefix), os.path.realpath(prefix):
        folder = os.path.dirname(os.path.dirname(whole))
        if variables_prefix(folder) == whole and graph_file(Place(folder)):
            return folder
    return None


def refuse_part(path: str) -> None:
    """Raise if a file is a SavedModel's graph or weights, which another writer would ruin."""
    if os.path.isfile(path) and (model_folder(path) or model_of_prefix(os.path.splitext(path)[0])):
        raise ValueError(
            f"{path} is a part of a SavedModel, which this would ruin; name another file"
        )


def has_variables(folder: str) -> bool:
    return bool(glob.glob(glob.escape(variables_prefix(folder)) + "*"))


def remove_fingerprint(folder: Place) -> None:
    """Remove a model's digest of its graph and weights. TensorFlow loads a model that has none."""
    with suppress(FileNotFoundError):
        folder.files.rm_file(folder.child(FINGERPRINT).path)


def paths_in(folder: str, part: str, parents: frozenset[str] = frozenset()) -> Iterator[str]:
    """Give the paths of a part and all in it, relative to the model's folder.

    Links are followed.
    """
    if not os.path.lexists(whole := os.path.join(folder, part)):
        return
    yield part
    if os.path.isdir(whole):
        if (real := os.path.realpath(whole)) in parents:
            raise OSError(errno.ELOOP, "a link to a folder that holds it", whole)
        for name in sorted(os.listdir(whole)):
            if not _CLUTTER.fullmatch(name):
                yield from paths_in(folder, os.path.join(part, name), parents | {real})
