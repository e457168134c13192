"""Files that people take for a message, and what they are instead."""

from __future__ import annotations

from tfnative._errors import DecodeError
from tfnative._io.sniff import foreign_kind
from tfnative.records._source import looks_like_records


def refuse_foreign(head: bytes) -> None:
    """Raise if a file's leading bytes show that it is no message at all."""
    if looks_like_records(head):
        raise DecodeError(
            "not one message: it is a record file (TFRecord or events), for tfnative.records.read"
        )
    if kind := foreign_kind(head):
        raise DecodeError(f"not a protobuf message: it is {kind}")
