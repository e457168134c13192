"""Every message with protobuf-java's API: immutable messages and their Builders.

They are the same C++ objects that the pointer classes hold: see `builder_of` and `pointer_of`.
"""

from typing import TYPE_CHECKING

from tfnative._core.publishing import publish_all as _publish_all
from tfnative._errors import DecodeError as InvalidProtocolBufferException
from tfnative._errors import EncodeError as UninitializedMessageException
from tfnative._pointer.byte_buffer import ByteBuffer, ByteOrder
from tfnative.java._bytes import ByteString
from tfnative.java._classes import lazy_attributes as _lazy_attributes
from tfnative.java._coded_input import CodedInputStream
from tfnative.java._crossing import builder_of, class_of, pointer_of
from tfnative.java._descriptors import Descriptors
from tfnative.java._json_format import JsonFormat
from tfnative.java._message import Message, Parser
from tfnative.java._readable import MessageOrBuilder
from tfnative.java._streams import (
    CodedOutputStream,
    ExtensionRegistry,
    ExtensionRegistryLite,
)
from tfnative.java._text_format import TextFormat
from tfnative.java._unknown_fields import UnknownFieldSet

__all__ = [
    "ByteBuffer",
    "ByteOrder",
    "ByteString",
    "CodedInputStream",
    "CodedOutputStream",
    "Descriptors",
    "ExtensionRegistry",
    "ExtensionRegistryLite",
    "InvalidProtocolBufferException",
    "JsonFormat",
    "Message",
    "MessageOrBuilder",
    "Parser",
    "TextFormat",
    "UninitializedMessageException",
    "UnknownFieldSet",
    "builder_of",
    "class_of",
    "pointer_of",
]
_publish_all(__name__)

if TYPE_CHECKING:
    from _tfnative.typed.java_tensorflow import *  # noqa: F403

    from tfnative.java import core as core
    from tfnative.java import data as data
    from tfnative.java import error as error
    from tfnative.java import google as google
    from tfnative.java import profiler as profiler
    from tfnative.java import serving as serving
else:
    __getattr__, __dir__ = _lazy_attributes(
        __name__, "tensorflow", "core", "data", "error", "google", "profiler", "serving"
    )
