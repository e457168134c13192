"""TensorFlow's protobuf messages as real C++ objects, with no TensorFlow installed."""

from typing import TYPE_CHECKING

from tfnative import _pickling as _pickling
from tfnative._errors import (
    DecodeError,
    EncodeError,
    Error,
    OwnershipError,
    ReadOnlyError,
    RecordError,
    StalePointerError,
    TensorError,
)
from tfnative._inspect.views import view
from tfnative._messages.classes import message_class
from tfnative._messages.message import MessageLite
from tfnative._messages.packages import lazy_attributes as _lazy_attributes
from tfnative._messages.packages import lazy_imports as _lazy_imports
from tfnative._messages.packages import lazy_names as _lazy_names
from tfnative._messages.reflection import Reflection
from tfnative._pointer import BytePointer, Pointer, live_objects, ownership
from tfnative._pointer.arena import Arena
from tfnative._pointer.number_pointers import (
    DoublePointer,
    FloatPointer,
    IntPointer,
    LongPointer,
    ShortPointer,
    SizeTPointer,
)
from tfnative._pointer.scope import PointerScope
from tfnative._schema.descriptors import (
    Descriptor,
    EnumDescriptor,
    EnumValueDescriptor,
    FieldDescriptor,
    FileDescriptor,
    OneofDescriptor,
)
from tfnative._tensors.arrays import allocate, as_numpy, set_numpy
from tfnative._wire.codec import parse, serialize, serialize_chunks, serialize_into, serialized_size

__version__ = "0.3.0"

__all__ = [
    "Arena",
    "ArrayInputStream",
    "ArrayOutputStream",
    "BytePointer",
    "CodedInputStream",
    "CodedOutputStream",
    "DecodeError",
    "Descriptor",
    "Difference",
    "DoublePointer",
    "EncodeError",
    "EnumDescriptor",
    "EnumValueDescriptor",
    "Env",
    "Error",
    "FieldDescriptor",
    "FileDescriptor",
    "FileInputStream",
    "FileOutputStream",
    "FloatPointer",
    "IntPointer",
    "LongPointer",
    "MessageLite",
    "OneofDescriptor",
    "OwnershipError",
    "Pointer",
    "PointerScope",
    "ReadBinaryProto",
    "ReadOnlyError",
    "ReadTextProto",
    "RecordError",
    "Reflection",
    "ShortPointer",
    "SizeTPointer",
    "StalePointerError",
    "StringOutputStream",
    "TensorError",
    "WriteBinaryProto",
    "WriteTextProto",
    "ZeroCopyInputStream",
    "ZeroCopyOutputStream",
    "allocate",
    "as_numpy",
    "column",
    "diff",
    "from_dict",
    "from_json",
    "from_text",
    "get_cmake_dir",
    "get_include",
    "live_objects",
    "load",
    "message_class",
    "ownership",
    "parse",
    "save",
    "serialize",
    "serialize_chunks",
    "serialize_into",
    "serialized_size",
    "set_numpy",
    "tensors",
    "to_arrow",
    "to_dict",
    "to_json",
    "to_text",
    "view",
]

if TYPE_CHECKING:
    from _tfnative.typed.tensorflow import *  # noqa: F403

    from tfnative import checkpoints as checkpoints
    from tfnative import core as core
    from tfnative import data as data
    from tfnative import error as error
    from tfnative import google as google
    from tfnative import interop as interop
    from tfnative import java as java
    from tfnative import profiler as profiler
    from tfnative import records as records
    from tfnative import schemas as schemas
    from tfnative import serving as serving
    from tfnative import testing as testing
    from tfnative._columns.in_memory import to_arrow
    from tfnative._core.install_dirs import get_cmake_dir, get_include
    from tfnative._files import load, save
    from tfnative._files.tensorflow_calls import (
        Env,
        ReadBinaryProto,
        ReadTextProto,
        WriteBinaryProto,
        WriteTextProto,
    )
    from tfnative._inspect.column import column
    from tfnative._inspect.diff import Difference, diff
    from tfnative._inspect.named_tensors import tensors
    from tfnative._text import from_dict, from_json, from_text, to_dict, to_json, to_text
    from tfnative._wire.input import (
        ArrayInputStream,
        CodedInputStream,
        FileInputStream,
        ZeroCopyInputStream,
    )
    from tfnative._wire.output import (
        ArrayOutputStream,
        CodedOutputStream,
        FileOutputStream,
        StringOutputStream,
        ZeroCopyOutputStream,
    )
else:
    __getattr__, __dir__ = _lazy_attributes(
        __name__,
        "tensorflow",
        others={
            **_lazy_imports(__name__, "core", "data", "error", "google", "profiler", "serving"),
            **_lazy_imports(__name__, "checkpoints", "interop", "java", "records", "testing"),
            **_lazy_imports(__name__, "schemas"),
            **_lazy_names(
                "tfnative._wire.input",
                "ArrayInputStream",
                "CodedInputStream",
                "FileInputStream",
                "ZeroCopyInputStream",
            ),
            **_lazy_names(
                "tfnative._wire.output",
                "ArrayOutputStream",
                "CodedOutputStream",
                "FileOutputStream",
                "StringOutputStream",
                "ZeroCopyOutputStream",
            ),
            **_lazy_names("tfnative._columns.in_memory", "to_arrow"),
            **_lazy_names("tfnative._inspect.column", "column"),
            **_lazy_names("tfnative._inspect.diff", "Difference", "diff"),
            **_lazy_names("tfnative._inspect.named_tensors", "tensors"),
            **_lazy_names("tfnative._files", "load", "save"),
            **_lazy_names(
                "tfnative._files.tensorflow_calls",
                "Env",
                "ReadBinaryProto",
                "ReadTextProto",
                "WriteBinaryProto",
                "WriteTextProto",
            ),
            **_lazy_names("tfnative._core.install_dirs", "get_cmake_dir", "get_include"),
            **_lazy_names(
                "tfnative._text",
                "from_dict",
                "from_json",
                "from_text",
                "to_dict",
                "to_json",
                "to_text",
            ),
        },
    )
