# Written by `python -m tools.stubs` from the schema. Do not edit.
import builtins
import typing
from collections.abc import Iterable, Mapping
from typing import Final

import numpy
import numpy.typing
from typing_extensions import Buffer, Self

from tfnative.java import _builder, _enums, _message, _readable
from tfnative.java._bytes import ByteString
from tfnative.java._collections import FieldList, FieldMap, MutableFieldMap, NumberList

_D = typing.TypeVar("_D")
_M = typing.TypeVar("_M", bound=_message.Message[typing.Any])

class Code(_enums.ProtocolMessageEnum):
    OK = 0
    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    UNAUTHENTICATED = 16
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    OUT_OF_RANGE = 11
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    DO_NOT_USE_RESERVED_FOR_FUTURE_EXPANSION_USE_DEFAULT_IN_SWITCH_INSTEAD_ = 20
    UNRECOGNIZED = 2147483648
    OK_VALUE: typing.ClassVar[int]
    CANCELLED_VALUE: typing.ClassVar[int]
    UNKNOWN_VALUE: typing.ClassVar[int]
    INVALID_ARGUMENT_VALUE: typing.ClassVar[int]
    DEADLINE_EXCEEDED_VALUE: typing.ClassVar[int]
    NOT_FOUND_VALUE: typing.ClassVar[int]
    ALREADY_EXISTS_VALUE: typing.ClassVar[int]
    PERMISSION_DENIED_VALUE: typing.ClassVar[int]
    UNAUTHENTICATED_VALUE: typing.ClassVar[int]
    RESOURCE_EXHAUSTED_VALUE: typing.ClassVar[int]
    FAILED_PRECONDITION_VALUE: typing.ClassVar[int]
    ABORTED_VALUE: typing.ClassVar[int]
    OUT_OF_RANGE_VALUE: typing.ClassVar[int]
    UNIMPLEMENTED_VALUE: typing.ClassVar[int]
    INTERNAL_VALUE: typing.ClassVar[int]
    UNAVAILABLE_VALUE: typing.ClassVar[int]
    DATA_LOSS_VALUE: typing.ClassVar[int]
    DO_NOT_USE_RESERVED_FOR_FUTURE_EXPANSION_USE_DEFAULT_IN_SWITCH_INSTEAD__VALUE: typing.ClassVar[int]
