"""The messages in the record files that a command is given."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import tfnative as tfn
from tfnative._cli.inputs import Input
from tfnative._cli.terminal import CommandError
from tfnative._files.binary_type import RECORDS_JUDGED, record_type
from tfnative._files.classify import Content
from tfnative._io.places import Place, name_of
from tfnative._io.record_folders import is_event_file, record_files


def holds_no_records(source: Input) -> bool:
    """Whether it may be a record file that has no records, and so has no mark either."""
    with suppress(tfn.RecordError):
        is_file = os.path.isfile(source.found.path)
        return is_file and next(tfn.records.read(source.data_set()), None) is None
    return False


def _is_event(record: bytes) -> bool:
    try:
        event = tfn.parse(record, tfn.Event)
    except tfn.DecodeError:
        return False
    is_tagged = any(value.tag() for value in event.summary().value())
    return is_tagged or event.has_session_log() or event.file_version().startswith("brain.Event")


def known_type(source: Input, given: Any) -> Any:
    """The class that was given, or else that of the first records, or None."""
    if given is not None:
        return given
    first: list[bytes] = []
    with suppress(tfn.RecordError):  # the read meets it again, after the good records
        first += itertools.islice(filter(None, tfn.records.read(source.data_set())), RECORDS_JUDGED)
    cls = record_type(first) if first else tfn.Example
    # Many types start with a double and an integer, as an Event does.
    if cls is tfn.Event and not any(map(_is_event, first)):
        return cls if all(map(is_event_file, source.found.files(Content.RECORDS))) else None
    return cls


def required_type(source: Input, given: Any) -> Any:
    if (cls := known_type(source, given)) is None:
        raise CommandError(
            f"{source.name}: its records are of no known type; give it with --type or --schema"
        )
    return cls


def printed_records(source: Input, cls: Any, to_text: Callable[[Any], str]) -> Iterator[str]:
    """Each record's text. An error names the record that cannot be printed."""
    files = source.data_set()
    if source.found.is_folder:
        files = record_files(Place(source.found.path), cls is tfn.Event)
    for file in files:
        for number, record in enumerate(tfn.records.read(file, cls)):
            try:
                text = to_text(record)
            except tfn.EncodeError as error:
                raise CommandError(f"{name_of(file) or file}: record {number}: {error}") from None
            yield text
