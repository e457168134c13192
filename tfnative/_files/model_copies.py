"""Copying a SavedModel, with its variables and assets, into a folder that may hold another."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tfnative._io import system
from tfnative._io.changes import open_regular, unchanging
from tfnative._io.drafts import Draft, blaming, sync_folder
from tfnative._io.saved_models import (
    FINGERPRINT,
    GRAPH_NAMES,
    OTHER_PARTS,
    VARIABLES,
    has_variables,
    paths_in,
)
from tfnative._io.turns import in_turn

_PIECE = 1 << 20


def _copy_part(source: str, target: str) -> None:
    if os.path.isdir(source):
        return os.mkdir(target)
    with open_regular(source)[0] as original, open(target, "xb") as copy:
        shutil.copyfileobj(original, copy, _PIECE)
        copy.flush()
        return system.sync(copy.fileno())


def _swap(folder: str, stage: str, leaving: list[str], arriving: list[str]) -> None:
    """Move a model's old parts out of a folder and its staged parts in, or undo it on a failure.

    The graph leaves first and arrives last, so the folder never passes for a mixed model.
    """
    moves = [(os.path.join(folder, n), os.path.join(stage, f"old-{n}")) for n in leaving]
    moves = [(old, aside) for old, aside in moves if os.path.lexists(old)]
    moves += [(os.path.join(stage, name), os.path.join(folder, name)) for name in arriving]
    done = []
    try:
        for here, there in moves:
            os.replace(here, there)
            done.append((here, there))
    except BaseException:
        for here, there in reversed(done):
            os.replace(there, here)
        raise
    sync_folder(folder)


def copy_model(source: str, graph: str, write_graph: Callable[[str], None]) -> None:
    """Copy the SavedModel in the folder `source` to the folder of the file `graph`.

    `write_graph` writes that file to the path that it is given. A source with no variables is only
    a graph, so the target keeps the parts that the source lacks.
    """
    folder, name = os.path.dirname(graph) or os.curdir, os.path.basename(graph)
    is_whole = has_variables(source)
    parts = [*OTHER_PARTS, *([VARIABLES] if is_whole or not has_variables(folder) else [])]
    arriving = [part for part in parts if os.path.lexists(os.path.join(source, part))]
    paths = [path for part in arriving for path in paths_in(source, part)]
    leaving = [*GRAPH_NAMES, FINGERPRINT, *(parts if is_whole else arriving)]
    draft, is_new = Draft(os.path.join(folder, GRAPH_NAMES[0])), not os.path.isdir(folder)
    try:
        with blaming(folder):
            if is_new:
                os.mkdir(folder)
            write_graph(os.path.join(stage := draft.stage(), name))
            with unchanging(os.path.join(source, path) for path in paths):
                for path in paths:
                    _copy_part(os.path.join(source, path), os.path.join(stage, path))
            in_turn(draft.target, partial(_swap, folder, stage, leaving, [*arriving, name]))
    finally:
        draft.discard()
        if is_new:
            with suppress(OSError):  # it is empty only after a failure
                os.rmdir(folder)
