"""TensorFlow's own functions for a message in a file, as JavaCPP has them. A failure raises."""

from __future__ import annotations

import os
from typing import Any

from tfnative._core import Owner, handle_of, lib
from tfnative._files.loading import load
from tfnative._files.saving import save
from tfnative._pointer import BytePointer

_Path = str | os.PathLike[str] | BytePointer


class Env:
    """The local file system."""

    @classmethod
    def Default(cls) -> Env:
        return cls()


class _Ok:
    """TensorFlow's Status, for a call that has returned."""

    def ok(self) -> bool:
        return True

    def code(self) -> int:
        return 0

    def error_message(self) -> BytePointer:
        return BytePointer("")

    def ToString(self) -> str:
        return "OK"


def _path(env: Env | None, path: _Path) -> str | os.PathLike[str]:
    if env is not None and not isinstance(env, Env):
        raise TypeError(f"the first argument is Env.Default(), not a {type(env).__name__}")
    return os.fsdecode(bytes(path)) if isinstance(path, BytePointer) else path


def ReadBinaryProto(env: Env | None, path: _Path, message: Owner) -> _Ok:
    """Replace the message's contents with the file's, in any format that `load` reads."""
    handle = handle_of(message, "reading a file")
    cls: Any = getattr(message, "_message_class", type(message))
    loaded = load(_path(env, path), cls)
    lib.tfn_copy_from(handle, loaded._handle)
    return _Ok()


ReadTextProto = ReadBinaryProto


def WriteBinaryProto(env: Env | None, path: _Path, message: Owner) -> _Ok:
    save(message, _path(env, path), format="binary")
    return _Ok()


def WriteTextProto(env: Env | None, path: _Path, message: Owner) -> _Ok:
    save(message, _path(env, path), format="text")
    return _Ok()
