"""The FileDescriptorSet of a file of Google's Python protobuf, with all that it imports."""

from __future__ import annotations

from typing import Any

from tfnative._wire import varint

_FILE_TAG = b"\n"


def set_of_files(descriptor: Any) -> bytes:
    files: dict[str, bytes] = {}
    pending = [descriptor]
    while pending:
        if (file := pending.pop()).name not in files:
            files[file.name] = file.serialized_pb
            pending += file.dependencies
    return b"".join(_FILE_TAG + varint.encode(len(data)) + data for data in files.values())
