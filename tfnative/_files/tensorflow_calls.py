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
    """The local file system, which is the first argument of `ReadBinaryProto` and the like."""

    @classmethod
    def Default(cls) -> Env:
        """Give the local file system's Env, which is the only kind."""
        return cls()


class _Ok:
    """TensorFlow's Status, for a call that has returned."""

    def ok(self) -> bool:
        """Give True, because a call that fails raises."""
        return True

    def code(self) -> int:
        """Give 0, which is TensorFlow's code for OK."""
        return 0

    def error_message(self) -> BytePointer:
        """Give an empty string, as a BytePointer."""
        return BytePointer("")

    def ToString(self) -> str:
        """Give "OK"."""
        return "OK"


def _path(env: Env | None, path: _Path) -> str | os.PathLike[str]:
    if env is not None and not isinstance(env, Env):
        raise TypeError(f"the first argument is Env.Default(), not a {type(env).__name__}")
    return os.fsdecode(bytes(path)) if isinstance(path, BytePointer) else path


def ReadBinaryProto(env: Env | None, path: _Path, message: Owner) -> _Ok:
    """Replace the contents of `message` with those of the file at `path`.

    The file may have any format that `load` reads. `env` is `Env.Default()` or None. The result is
    a Status that is always OK, because a failure raises as in `load`.
    """
    handle = handle_of(message, "reading a file")
    cls: Any = getattr(message, "_message_class", type(message))
    loaded = load(_path(env, path), cls)
    lib.tfn_copy_from(handle, loaded._handle)
    return _Ok()


ReadTextProto = ReadBinaryProto


def WriteBinaryProto(env: Env | None, path: _Path, message: Owner) -> _Ok:
    """Write `message` to the file at `path`, in the binary format.

    `env` is `Env.Default()` or None. The result is a Status that is always OK, because a failure
    raises as in `save`.
    """
    save(message, _path(env, path), format="binary")
    return _Ok()


def WriteTextProto(env: Env | None, path: _Path, message: Owner) -> _Ok:
    """Write `message` to the file at `path`, in the text format.

    `env` is `Env.Default()` or None. The result is a Status that is always OK, because a failure
    raises as in `save`.
    """
    save(message, _path(env, path), format="text")
    return _Ok()
