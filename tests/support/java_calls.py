"""Calls written as tokens, which Driver.java makes in Java and `Session` in tfnative.java."""

import io
import struct
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import reduce

from tfnative import java
from tfnative.java._map_entry import MapEntry, MapEntryBuilder

# What each of Java's exceptions may become.
ERRORS = {
    "!NullPointerException": {"!TypeError"},
    "!IndexOutOfBoundsException": {"!IndexError"},
    "!IllegalArgumentException": {"!ValueError", "!TypeError", "!KeyError"},
    "!UnsupportedOperationException": {"!TypeError", "!ReadOnlyError"},
    "!InvalidProtocolBufferException": {"!DecodeError"},
}


def java_class(full_name):
    return reduce(getattr, full_name.removeprefix("tensorflow.").split("."), java)


def real_bits(value):
    return struct.unpack("<q", struct.pack("<d", value))[0]


def _real(bits):
    return struct.unpack("<d", struct.pack("<q", int(bits)))[0]


_READERS = {
    "null": lambda: None,
    "class": java_class,
    "int": int,
    "long": int,
    "float": _real,
    "double": _real,
    "bool": lambda text: text == "true",
    "string": lambda data: bytes.fromhex(data).decode(),
    "bytes": lambda data: java.ByteString.copyFrom(bytes.fromhex(data)),
    "array": bytes.fromhex,
    "file": lambda data: io.BytesIO(bytes.fromhex(data)),
    "coded": lambda data: java.CodedInputStream.newInstance(bytes.fromhex(data)),
    "registry": java.ExtensionRegistryLite.getEmptyRegistry,
    "unknown": lambda data: java.UnknownFieldSet.parseFrom(bytes.fromhex(data)),
    "message": lambda name, data: java_class(name).parseFrom(bytes.fromhex(data)),
    "enum": lambda name, member: java_class(name)[member],
    "enumvalue": lambda name, member: java_class(name)[member].getValueDescriptor(),
    "field": lambda name, field: java_class(name).getDescriptor().findFieldByName(field),
    "oneof": lambda name, index: java_class(name).getDescriptor().getOneofs()[int(index)],
}


def _joined(parts):
    return f"[{','.join(parts)}]"


def _signed(value, field):
    """Java has no unsigned integers."""
    field = field.getMessageType().getFields()[1] if field.isMapField() else field
    bits = {"UINT32": 32, "FIXED32": 32, "UINT64": 64, "FIXED64": 64}.get(field.getType().name)
    return value - 2**bits if bits and value >= 2 ** (bits - 1) else value


class Session:
    def __init__(self):
        self.variables = {}
        self.lines, self.answers = ["reset"], ["reset"]

    def call(self, target, name, *arguments, keep=False, field=None):
        """Make a call and note it. With `keep`, return the token of its result, if it has one."""
        variable = f"v{len(self.lines)}" if keep else "_"
        self.lines.append(" ".join([variable, target, name, *arguments]))
        receiver, *values = (self.value(token) for token in (target, *arguments))
        try:
            result = getattr(receiver, name)(*values)
        except (TypeError, ValueError, LookupError) as error:
            self.answers.append(f"!{type(error).__name__}")
            return None
        self.answers.append(
            self._contents(result) if "OrBuilder" in name else self._show(result, field)
        )
        if not keep or result is None:
            return None
        self.variables[variable] = result
        return f"var:{variable}"

    def keep(self, token):
        """Make a value that several calls share, and return its token."""
        variable = f"v{len(self.lines)}"
        self.lines.append(f"keep {variable} {token}")
        self.answers.append("kept")
        self.variables[variable] = self.value(token)
        return f"var:{variable}"

    def value(self, text):
        return self._read(iter(text.split(" ")))

    def _read(self, tokens):
        kind, *parts = next(tokens).split(":")
        if kind == "var":
            return self.variables[parts[0]]
        if kind == "list":
            return [self._read(tokens) for _ in range(int(parts[0]))]
        if kind == "map":
            return {self._read(tokens): self._read(tokens) for _ in range(int(parts[0]))}
        return _READERS[kind](*parts)

    def _contents(self, value):
        if isinstance(value, Sequence):
            return _joined(map(self._contents, value))
        return self._show(value.build() if hasattr(value, "build") else value)

    def _show(self, value, field=None):
        match value:
            case None:
                return "null"
            case MapEntry():
                return self._show_item(value.getKey(), value.getValue(), value._map)
            case java.Message():
                return f"{value.getDescriptor().getName()}:{value.toByteArray().hex()}"
            case java.Message.Builder() | MapEntryBuilder():
                names = (name for name, held in self.variables.items() if held is value)
                return f"builder:{next(names, 'new')}:{self._contents(value)}"
            case java.UnknownFieldSet():
                return f"unknown:{value.toByteArray().hex()}"
            case java.Descriptors.EnumValueDescriptor():
                return f"enumvalue:{value.getName()}"
            case java.Descriptors.FieldDescriptor() | java.Descriptors.Descriptor():
                return value.getFullName()
            case Enum():
                return value.name
            case bool():
                return str(value).lower()
            case int():
                return str(_signed(value, field) if field else value)
            case float():
                return f"real:{real_bits(value)}"
            case str():
                return f"string:{value.encode().hex()}"
            case java.ByteString():
                return f"bytes:{value.hex()}"
            case Mapping():
                return _joined(sorted(self._show_item(*item, field) for item in value.items()))
            case Sequence():
                shown = [self._show(element, field) for element in value]
                return _joined(sorted(shown) if value and isinstance(value[0], MapEntry) else shown)
        raise AssertionError(f"an unexpected result: {value!r}")

    def _show_item(self, key, value, map_field):
        if map_field is None:  # from getAllFields()
            return f"{self._show(key)}={self._show(value, key)}"
        key_field = map_field.getMessageType().getFields()[0]
        return f"{self._show(key, key_field)}={self._show(value, map_field)}"
