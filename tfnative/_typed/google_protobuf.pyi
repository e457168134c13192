# Written by `python -m tools.stubs` from the schema. Do not edit.
import builtins
import enum
import typing

import numpy
import numpy.typing
import typing_extensions

from tfnative import _pointer
from tfnative._messages import maps as _maps, message as _message, repeated as _repeated


class Any(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        type_url: builtins.str | None = None,
        value: typing_extensions.Buffer | None = None,
    ) -> typing_extensions.Self: ...
    kTypeUrlFieldNumber: typing.ClassVar[_pointer.Constant]
    def type_url(self) -> builtins.str: ...
    def set_type_url(self, value: builtins.str) -> None: ...
    def clear_type_url(self) -> None: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.bytes: ...
    def set_value(self, value: typing_extensions.Buffer) -> None: ...
    def clear_value(self) -> None: ...

class BoolValue(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: builtins.bool | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.bool: ...
    def set_value(self, value: builtins.bool) -> None: ...
    def clear_value(self) -> None: ...

class BytesValue(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: typing_extensions.Buffer | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.bytes: ...
    def set_value(self, value: typing_extensions.Buffer) -> None: ...
    def clear_value(self) -> None: ...

class DoubleValue(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: builtins.float | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.float: ...
    def set_value(self, value: builtins.float) -> None: ...
    def clear_value(self) -> None: ...

class FloatValue(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: builtins.float | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.float: ...
    def set_value(self, value: builtins.float) -> None: ...
    def clear_value(self) -> None: ...

class Int32Value(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: builtins.int | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.int: ...
    def set_value(self, value: builtins.int) -> None: ...
    def clear_value(self) -> None: ...

class Int64Value(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: builtins.int | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.int: ...
    def set_value(self, value: builtins.int) -> None: ...
    def clear_value(self) -> None: ...

class StringValue(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: builtins.str | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.str: ...
    def set_value(self, value: builtins.str) -> None: ...
    def clear_value(self) -> None: ...

class UInt32Value(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: builtins.int | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.int: ...
    def set_value(self, value: builtins.int) -> None: ...
    def clear_value(self) -> None: ...

class UInt64Value(_message.MessageLite):
    def __new__(
        cls,
        _source: _pointer.Pointer | builtins.int | None = None,
        /,
        *,
        value: builtins.int | None = None,
    ) -> typing_extensions.Self: ...
    kValueFieldNumber: typing.ClassVar[_pointer.Constant]
    def value(self) -> builtins.int: ...
    def set_value(self, value: builtins.int) -> None: ...
    def clear_value(self) -> None: ...
