"""The one answer to "what is this path?", for work that takes any kind of file."""

from __future__ import annotations

import enum
import errno
import os
from contextlib import suppress
from functools import cached_property

from tfnative._errors import DecodeError
from tfnative._files import weight_paths
from tfnative._files.weight_paths import INDEX
from tfnative._io import saved_models
from tfnative._io.parquet_folders import parts_in, starts_a_table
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
    """Give a folder's record files, without shards of weights or tables that are named alike."""
    try:
        paths = record_files(Place(folder), whole=False)
    except FileNotFoundError:
        return []
    kinds = {path: identify_file(path).kind if os.path.isfile(path) else None for path in paths}
    paths = [path for path in paths if kinds[path] not in WEIGHTS]
    return [] if all(kinds[path] is Kind.PARQUET for path in paths) else paths


class Found:
    """What a local path holds. A SavedModel or a run's folder holds several things.

    The path is a regular file, a folder, a checkpoint's prefix or a pattern. A folder is searched
    only for what is asked about.
    """

    def __init__(self, path: str) -> None:
        self.path, self.is_folder = path, os.path.isdir(path)
        self.model = saved_models.model_folder(path)
        self._content: Content | None = None  # of a path that holds just one thing
        self._paths = [path]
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
            self._content = self._content_of_missing_name()
        elif not self.is_folder and not self.model:
            self._content = Content.MESSAGE

    def _content_of_missing_name(self) -> Content:
        """Say what a name that is no file stands for, as a checkpoint's prefix or as a pattern."""
        with suppress(FileNotFoundError):
            weight_paths.file_to_read(self.path)
            return Content.WEIGHTS
        self._paths = record_files(Place(self.path))  # or raises
        kinds = {identify_file(path).kind for path in self._paths if os.path.isfile(path)}
        return Content.TABLE if kinds == {Kind.PARQUET} else Content.RECORDS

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
        if weight_paths.is_state(self.path):
            held = {content: list[str]() for content in Content} | {Content.MESSAGE: [self.path]}
            with suppress(FileNotFoundError, DecodeError):
                held[Content.WEIGHTS] = [weight_paths.file_to_read(self.path)]
            return held
        if self._content:
            return {content: self._paths if content is self._content else [] for content in Content}
        os.listdir(self.path)  # raises if the folder is closed
        return {Content.MESSAGE: []}

    def files(self, content: Content) -> list[str]:
        """The message's file, each set of weights, or the shards of the records or the table."""
        if content not in self._files:
            found = []
            if content is Content.WEIGHTS:
                found = weight_paths.weights_in(self.path)
            elif content is Content.TABLE:
                found = parts_in(self.path) if starts_a_table(self.path) else []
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
        """Give the path to pass to `checkpoints.load`, which refuses a folder with several sets."""
        return self.files(Content.WEIGHTS)[0] if self.model else self.path

    def first_of(self, *wanted: Content) -> Content:
        """Give the first of these that the path holds, or raise and say what it holds."""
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
        if Content.TABLE in wanted and (parts := parts_in(self.path)):
            self._files[Content.TABLE] = parts
            return Content.TABLE
        saved_models.require_graph_file(Place(self.path))  # raises, and names one beneath
        raise DecodeError(f"{self.path}: the folder has changed")
