"""The one answer to "what is this path?", for work that takes any kind of file."""

from __future__ import annotations

import enum
import errno
import os
from functools import cached_property

from tfnative._errors import DecodeError
from tfnative._files import saved_models, weight_paths
from tfnative._files.weight_paths import INDEX
from tfnative._io.parquet import parts_in
from tfnative._io.places import Place
from tfnative._io.record_folders import DeeperRecordsError, record_files
from tfnative._io.sniff import WEIGHTS, Kind, identify_file


class Content(enum.Enum):
    MESSAGE = "one message"
    WEIGHTS = "weights"
    RECORDS = "records"
    TABLE = "a Parquet table"


_CONTENTS = {
    Kind.RECORDS: Content.RECORDS,
    Kind.PARQUET: Content.TABLE,
    Kind.CHECKPOINT_DATA: Content.WEIGHTS,
}


def _record_files_in(folder: str) -> list[str]:
    """The shards of weights or of a table are named like those of records."""
    try:
        paths = record_files(Place(folder))
    except FileNotFoundError:
        return []
    kinds = {path: identify_file(path).kind if os.path.isfile(path) else None for path in paths}
    paths = [path for path in paths if kinds[path] not in WEIGHTS]
    return [] if all(kinds[path] is Kind.PARQUET for path in paths) else paths


class Found:
    """What a local path holds. A SavedModel or a run's folder holds several things.

    The path is a regular file, a folder or a checkpoint's prefix. A folder is searched only for
    what is asked about.
    """

    def __init__(self, path: str) -> None:
        self.path, self.is_folder = path, os.path.isdir(path)
        self.model = saved_models.model_folder(path)
        self._content: Content | None = None  # of a path that holds just one thing
        if self.is_folder and os.path.basename(path) and os.path.isfile(path + INDEX):
            if self.model:
                reason = (
                    f"a SavedModel, and also a checkpoint's prefix; name {path}/ or {path}{INDEX}"
                )
                raise FileExistsError(errno.EEXIST, reason, path)
            self.is_folder, self._content = False, Content.WEIGHTS
        elif os.path.isfile(path) and not self.model:
            is_weights = weight_paths.weights_kind(path)
            kind = identify_file(path).kind
            self._content = Content.WEIGHTS if is_weights else _CONTENTS.get(kind, Content.MESSAGE)
        elif not os.path.exists(path):
            try:
                weight_paths.file_to_read(path)
            except FileNotFoundError:
                os.stat(path)  # raises for the name as it was given
            self._content = Content.WEIGHTS
        elif not self.is_folder and not self.model:
            self._content = Content.MESSAGE

    @cached_property
    def _files(self) -> dict[Content, list[str]]:
        if self.model:
            graph = saved_models.require_graph_file(Place(self.model)).path
            prefix = saved_models.variables_prefix(self.model)
            return {
                Content.MESSAGE: [graph if self.is_folder else self.path],
                Content.WEIGHTS: [prefix] if saved_models.has_variables(self.model) else [],
                Content.RECORDS: [],
                Content.TABLE: [],
            }
        if self._content:
            return {content: [self.path] if content is self._content else [] for content in Content}
        os.listdir(self.path)  # raises if the folder is closed
        return {Content.MESSAGE: []}

    def files(self, content: Content) -> list[str]:
        """The message's file, each set of weights, or the shards of the records or the table."""
        if content not in self._files:
            found = []
            if content is Content.WEIGHTS:
                found = weight_paths.weights_in(self.path)
            elif content is Content.TABLE:
                found = parts_in(self.path)
            else:
                found = _record_files_in(self.path)
            self._files[content] = found
        return self._files[content]

    @property
    def is_bare(self) -> bool:
        """Whether it is a folder that holds nothing itself."""
        try:
            return not any(map(self.files, Content))
        except (FileNotFoundError, DecodeError):  # it has a state file
            return False

    def weights_path(self) -> str:
        """What to give `checkpoints.load`, which refuses a folder that has several."""
        return self.files(Content.WEIGHTS)[0] if self.model else self.path

    def first_of(self, *wanted: Content) -> Content:
        """The first of these that the path holds. Raises an error that says what it holds else."""
        for content in wanted:
            if self.files(content):
                return content
        if held := [content.value for content in Content if self.files(content)]:
            needed = " or ".join(content.value for content in wanted)
            raise DecodeError(f"{self.path}: it holds {' and '.join(held)}, not {needed}")
        try:
            record_files(Place(self.path))
        except DeeperRecordsError:
            raise
        except FileNotFoundError:
            pass
        saved_models.require_graph_file(Place(self.path))  # raises, and names one beneath
        raise DecodeError(f"{self.path}: the folder has changed")
