"""The methods that a few types have beyond their accessors, such as Any's and TensorProto's."""

from __future__ import annotations

from typing import Any

from tfnative._core import Owner
from tfnative._errors import DecodeError, EncodeError
from tfnative._messages.packing import TYPE_URL_PREFIX, full_name, packed_fields
from tfnative._messages.required import missing_fields
from tfnative._schema import info as schema
from tfnative._tensors.protocols import TENSOR_METHODS


def _pack(cls: Any, message: Owner, prefix: str = TYPE_URL_PREFIX) -> Any:
    """Make an Any that holds a message's bytes, and its type's name after the prefix."""
    fields = packed_fields(message, prefix, "pack()")
    return cls.newBuilder().setTypeUrl(fields["type_url"]).setValue(fields["value"]).build()


def _is(self: Any, cls: Any) -> bool:
    """Say whether this Any holds a message of class `cls`."""
    return bool(self.getTypeUrl().endswith(f"/{full_name(cls, 'is_()')}"))


def _unpack(self: Any, cls: Any) -> Any:
    """Parse the stored message as a `cls`. It raises DecodeError if the types differ."""
    if not self.is_(cls):
        raise DecodeError(f"this Any holds {self.getTypeUrl()!r}, not a {cls._info.full_name}")
    return cls.parseFrom(self.getValue())


def _of(cls: Any, value: object) -> Any:
    """Make a wrapper message that holds `value`."""
    return cls.newBuilder().setValue(value).build()


def _build(self: Any) -> Any:
    """Give an immutable copy. Missing required fields raise UninitializedMessageException."""
    message = self.buildPartial()
    if missing := missing_fields(message):
        raise EncodeError(f"this {self._info.name} is missing required fields: {missing}")
    return message


def builder_methods(info: schema.TypeInfo) -> dict[str, Any]:
    return {"build": _build} if info.reaches_required else {}


def message_methods(info: schema.TypeInfo) -> dict[str, Any]:
    if info.key == "google.protobuf.Any":
        return {"pack": classmethod(_pack), "is_": _is, "unpack": _unpack}
    return {"of": classmethod(_of)} if info.file == "google/protobuf/wrappers.proto" else {}


def shared_methods(info: schema.TypeInfo) -> dict[str, Any]:
    return TENSOR_METHODS if info.key == "tensorflow.TensorProto" else {}
