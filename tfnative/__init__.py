"""TensorFlow's protobuf messages as real C++ objects, with no TensorFlow installed.

>>> import numpy as np
>>> import tfnative as tfn
>>> node = tfn.NodeDef(name="weights", op="Const")
>>> tensor = node.mutable_attr().get_or_create("value").mutable_tensor()
>>> tfn.set_numpy(tensor, np.array([1, 2, 3], np.float32))
>>> parsed = tfn.parse(tfn.serialize(node), tfn.NodeDef)
>>> parsed.name()
'weights'
>>> tfn.as_numpy(parsed.attr()["value"].tensor())
array([1., 2., 3.], dtype=float32)

Each message type is a class with C++'s accessors: `help(tfn.NodeDef)` lists them. `load` and `save`
read and write a message's file. The modules `records`, `checkpoints`, `schemas`, `serving`, `java`,
`interop` and `testing` have the rest.
"""

from typing import TYPE_CHECKING

from tfnative import _pickling as _pickling
from tfnative._core.publishing import publish_all as _publish_all
from tfnative._errors import DecodeError as DecodeError
from tfnative._errors import EncodeError as EncodeError
from tfnative._errors import Error as Error
from tfnative._errors import OwnershipError as OwnershipError
from tfnative._errors import ReadOnlyError as ReadOnlyError
from tfnative._errors import RecordError as RecordError
from tfnative._errors import StalePointerError as StalePointerError
from tfnative._errors import TensorError as TensorError
from tfnative._inspect.views import view as view
from tfnative._messages import packages as _packages
from tfnative._messages.classes import message_class as message_class
from tfnative._messages.message import MessageLite as MessageLite
from tfnative._messages.reflection import Reflection as Reflection
from tfnative._pointer import BytePointer as BytePointer
from tfnative._pointer import Pointer as Pointer
from tfnative._pointer import live_objects as live_objects
from tfnative._pointer import ownership as ownership
from tfnative._pointer.arena import Arena as Arena
from tfnative._pointer.number_pointers import DoublePointer as DoublePointer
from tfnative._pointer.number_pointers import FloatPointer as FloatPointer
from tfnative._pointer.number_pointers import IntPointer as IntPointer
from tfnative._pointer.number_pointers import LongPointer as LongPointer
from tfnative._pointer.number_pointers import ShortPointer as ShortPointer
from tfnative._pointer.number_pointers import SizeTPointer as SizeTPointer
from tfnative._pointer.scope import PointerScope as PointerScope
from tfnative._schema.descriptors import Descriptor as Descriptor
from tfnative._schema.descriptors import EnumDescriptor as EnumDescriptor
from tfnative._schema.descriptors import EnumValueDescriptor as EnumValueDescriptor
from tfnative._schema.descriptors import FieldDescriptor as FieldDescriptor
from tfnative._schema.descriptors import FileDescriptor as FileDescriptor
from tfnative._schema.descriptors import OneofDescriptor as OneofDescriptor
from tfnative._tensors.arrays import allocate as allocate
from tfnative._tensors.arrays import as_numpy as as_numpy
from tfnative._tensors.arrays import set_numpy as set_numpy
from tfnative._wire.codec import parse as parse
from tfnative._wire.codec import serialize as serialize
from tfnative._wire.codec import serialize_chunks as serialize_chunks
from tfnative._wire.codec import serialize_into as serialize_into
from tfnative._wire.codec import serialized_size as serialized_size

__version__ = "0.3.0"

# Python imports the names below on their first use. The first branch is for type checkers.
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
    from tfnative._columns.in_memory import to_arrow as to_arrow
    from tfnative._core.install_dirs import get_cmake_dir as get_cmake_dir
    from tfnative._core.install_dirs import get_include as get_include
    from tfnative._files import load as load
    from tfnative._files import save as save
    from tfnative._files.tensorflow_calls import Env as Env
    from tfnative._files.tensorflow_calls import ReadBinaryProto as ReadBinaryProto
    from tfnative._files.tensorflow_calls import ReadTextProto as ReadTextProto
    from tfnative._files.tensorflow_calls import WriteBinaryProto as WriteBinaryProto
    from tfnative._files.tensorflow_calls import WriteTextProto as WriteTextProto
    from tfnative._inspect.column import column as column
    from tfnative._inspect.diff import Difference as Difference
    from tfnative._inspect.diff import diff as diff
    from tfnative._inspect.named_tensors import tensors as tensors
    from tfnative._text import from_dict as from_dict
    from tfnative._text import from_json as from_json
    from tfnative._text import from_text as from_text
    from tfnative._text import to_dict as to_dict
    from tfnative._text import to_json as to_json
    from tfnative._text import to_text as to_text
    from tfnative._wire.input import ArrayInputStream as ArrayInputStream
    from tfnative._wire.input import CodedInputStream as CodedInputStream
    from tfnative._wire.input import FileInputStream as FileInputStream
    from tfnative._wire.input import ZeroCopyInputStream as ZeroCopyInputStream
    from tfnative._wire.output import ArrayOutputStream as ArrayOutputStream
    from tfnative._wire.output import CodedOutputStream as CodedOutputStream
    from tfnative._wire.output import FileOutputStream as FileOutputStream
    from tfnative._wire.output import StringOutputStream as StringOutputStream
    from tfnative._wire.output import ZeroCopyOutputStream as ZeroCopyOutputStream
else:
    _lazy_names = _packages.lazy_names(
        __name__,
        {
            "_columns.in_memory": ["to_arrow"],
            "_core.install_dirs": ["get_cmake_dir", "get_include"],
            "_files": ["load", "save"],
            "_files.tensorflow_calls": [
                "Env",
                "ReadBinaryProto",
                "ReadTextProto",
                "WriteBinaryProto",
                "WriteTextProto",
            ],
            "_inspect.column": ["column"],
            "_inspect.diff": ["Difference", "diff"],
            "_inspect.named_tensors": ["tensors"],
            "_text": ["from_dict", "from_json", "from_text", "to_dict", "to_json", "to_text"],
            "_wire.input": [
                "ArrayInputStream",
                "CodedInputStream",
                "FileInputStream",
                "ZeroCopyInputStream",
            ],
            "_wire.output": [
                "ArrayOutputStream",
                "CodedOutputStream",
                "FileOutputStream",
                "StringOutputStream",
                "ZeroCopyOutputStream",
            ],
        },
    )
    _lazy_modules = _packages.lazy_imports(
        __name__,
        *("core", "data", "error", "google", "profiler", "serving"),
        *("checkpoints", "interop", "java", "records", "schemas", "testing"),
    )
    _imported = [name for name, value in globals().items() if callable(value) and name[0] != "_"]
    __all__ = sorted([*_imported, *_lazy_names])
    _publish_all(__name__)
    __getattr__, __dir__ = _packages.lazy_attributes(
        __name__, "tensorflow", others=_lazy_names | _lazy_modules
    )
