"""The functions that pickles call, and the private modules that stored pickles name."""

import sys
from types import ModuleType

from tfnative._core.importing import import_late
from tfnative._core.publishing import publish_all
from tfnative._messages.pickling import restore, restore_loaded
from tfnative._schema.extensions import restore_extension
from tfnative._schema.portable import restore_class, restore_descriptor

__all__ = ["restore", "restore_class", "restore_descriptor", "restore_extension", "restore_loaded"]
publish_all(__name__)

# Releases before 0.3 pickled a function or a class under the private module that defined it.
_MOVED = {
    "_arena": "_pointer.arena",
    "_byte_pointer": "_pointer",
    "_classes": "_messages.classes",
    "_column": "_inspect.column",
    "_core.schema": "_pickling",
    "_descriptors": "_schema.descriptors",
    "_message": "_messages.message",
    "_paths": "_core.install_dirs",
    "_pb2": "interop._google_protobuf",
    "_predict": "serving._predict",
    "_reflection": "_messages.reflection",
    "_scope": "_pointer.scope",
    "_streams": "_wire",
    "_streams.input": "_wire.input",
    "_streams.output": "_wire.output",
    "_views": "_inspect.views",
    "_core.paths": "_core.install_dirs",
    "interop._pb2": "interop._google_protobuf",
}


class FieldInfo(tuple[object, ...]):
    """Stands in for a part of a Java descriptor's pickle of version 1, and drops its contents."""

    def __new__(cls, *items: object) -> "FieldInfo":
        return super().__new__(cls)


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # tools that look through sys.modules must import nothing
            raise AttributeError(name)
        home = _MOVED[self.__name__.removeprefix("tfnative.")]
        return getattr(import_late(f"tfnative.{home}"), name)


for _old in _MOVED:
    sys.modules[f"tfnative.{_old}"] = _MovedModule(f"tfnative.{_old}")
