"""Saying where a record is bad: as an error, or as a warning that it was skipped."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from typing import Literal, NamedTuple, NoReturn

from tfnative._errors import RecordError

OnError = Literal["raise", "skip"]


class SkippedRecordsWarning(UserWarning):
    """Says that a reader with `on_error="skip"` has left out a part of a record file.

    `source` is the file's name, `record` the record's number from 0, and `offset` its first byte.
    `size` counts the bytes that were skipped, and is None for the rest of the file.
    """

    source: str
    record: int
    offset: int
    size: int | None  # in bytes; None for the rest of a broken compressed stream


class Location(NamedTuple):
    source: str
    compression: str | None
    record: int
    offset: int
    in_file: bool = True

    def describe(self, cause: str) -> str:
        if not self.in_file:
            return f"record {self.record}: {cause}"
        stream = f" of the inflated {self.compression} stream" if self.compression else ""
        return f"{self.source}: record {self.record} at byte {self.offset}{stream}: {cause}"

    def error(self, cause: str) -> RecordError:
        error = RecordError(self.describe(cause))
        error.source, error.record, error.offset = self.source, self.record, self.offset
        return error


# A handler is told where, why, and how many bytes are lost. If it returns, reading goes on.
Handler = Callable[[Location, str, int | None], None]


def fail(where: Location, cause: str, size: int | None) -> NoReturn:
    raise where.error(cause) from None


def ignore(where: Location, cause: str, size: int | None) -> None:
    """Pass over damage, in a look ahead at records that will be read again."""


def warn(where: Location, cause: str, size: int | None) -> None:
    lost = "the rest of the file" if size is None else f"{size} bytes"
    warning = SkippedRecordsWarning(f"{where.describe(cause)}; skipped {lost}")
    warning.source, warning.record, warning.offset = where.source, where.record, where.offset
    warning.size = size
    caller = sys._getframe()
    while caller.f_back and caller.f_globals.get("__package__") == __package__:
        caller = caller.f_back
    # With no registry, Python does not hide the warning when a file is read a second time.
    module = caller.f_globals.get("__name__", "<unknown>")
    warnings.warn_explicit(
        warning, type(warning), caller.f_code.co_filename, caller.f_lineno, module
    )


def handler_for(on_error: OnError) -> Handler:
    if on_error not in ("raise", "skip"):
        raise ValueError(f'on_error must be "raise" or "skip", not {on_error!r}')
    return fail if on_error == "raise" else warn
