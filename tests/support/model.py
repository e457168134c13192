"""A plain Python model of a few message types: their values, their owners and their wire format.

It never calls tfnative. The types cover every kind of field, and can contain each other.
"""

import struct
from typing import NamedTuple

ONE, MANY, MAP = "one", "many", "map"


class Field(NamedTuple):
    name: str
    number: int
    shape: str
    kind: str  # "int", "float", "bytes", "payload" or a message type
    in_oneof: bool = False

    @property
    def holds_messages(self):
        return self.kind in TYPES


# Each type's fields are in the order of their numbers, as on the wire.
TYPES = {
    "AttrValue": [
        Field("list", 1, ONE, "AttrValue_ListValue", True),
        Field("s", 2, ONE, "bytes", True),
        Field("i", 3, ONE, "int", True),
        Field("shape", 7, ONE, "TensorShapeProto", True),
        Field("tensor", 8, ONE, "TensorProto", True),
        Field("func", 10, ONE, "NameAttrList", True),
    ],
    "AttrValue_ListValue": [
        Field("s", 2, MANY, "bytes"),
        Field("i", 3, MANY, "int"),
        Field("f", 4, MANY, "float"),
        Field("tensor", 8, MANY, "TensorProto"),
        Field("func", 9, MANY, "NameAttrList"),
    ],
    "NameAttrList": [Field("name", 1, ONE, "bytes"), Field("attr", 2, MAP, "AttrValue")],
    "TensorProto": [
        Field("dtype", 1, ONE, "int"),
        Field("tensor_shape", 2, ONE, "TensorShapeProto"),
        Field("tensor_content", 4, ONE, "payload"),
        Field("float_val", 5, MANY, "float"),
        Field("string_val", 8, MANY, "bytes"),
    ],
    "TensorShapeProto": [Field("dim", 2, MANY, "TensorShapeProto_Dim")],
    "TensorShapeProto_Dim": [Field("size", 1, ONE, "int"), Field("name", 2, ONE, "bytes")],
}
FIELDS = {name: {field.name: field for field in fields} for name, fields in TYPES.items()}


class InPlace(bytearray):
    """A payload that its writable views change where it is. A copy of it is a plain one."""


class Node:
    """A message, or one of the owners "arena", "array" and "defaults".

    `values` has only the fields that are set. A payload is a bytearray, which views and aliased
    arrays share with the message.
    """

    __slots__ = ("address", "ended", "field", "parent", "remains", "type", "values")

    def __init__(self, type, parent=None, field=None):
        self.type, self.parent, self.field = type, parent, field
        self.values = {}
        self.ended = False
        self.address = None
        self.remains = None  # its last value, if an item assignment replaced it

    def lineage(self):
        node = self
        while node is not None:
            yield node
            node = node.parent

    def contains(self, other):
        while other is not None and other is not self:
            other = other.parent
        return other is self

    @property
    def stale(self):
        node = self
        while node is not None and not node.ended:
            node = node.parent
        return node is not None

    @property
    def top(self):
        """The top-level message."""
        node = self
        while node.field is not None:
            node = node.parent
        return node

    @property
    def place(self):
        """Where the top-level message is: "heap", or its owner's type."""
        owner = self.top.parent
        return "heap" if owner is None else owner.type

    @property
    def arena(self):
        return self.top.parent if self.place == "arena" else None

    def children_in(self, field):
        value = self.values.get(field.name)
        if value is None or not field.holds_messages:
            return []
        return [value] if field.shape == ONE else value if field.shape == MANY else value.values()

    def children(self):
        return [child for field in TYPES[self.type] for child in self.children_in(field)]

    def size(self):
        return 1 + sum(child.size() for child in self.children())

    def rivals(self, field):
        """The other member of the field's oneof that is set, in a list."""
        if not field.in_oneof:
            return []
        return [FIELDS[self.type][name] for name in self.values if name != field.name]

    def clear_field(self, field):
        for child in self.children_in(field):
            child.ended = True
        self.values.pop(field.name, None)

    def end_by_item_assignment(self):
        self.ended, self.remains = True, self.copy(move=True)

    def select(self, field):
        for rival in self.rivals(field):
            self.clear_field(rival)

    def set(self, field, value):
        self.select(field)
        self.clear_field(field)
        if value or field.in_oneof:
            self.values[field.name] = value
        for child in self.children_in(field):
            child.parent, child.field = self, field

    def take_values(self, source):
        """Hold the very children of `source`, and leave the old ones as they are."""
        self.values = source.values
        for child in self.children():
            child.parent = self

    def replace(self, source):
        for child in self.children():
            child.ended = True
        self.take_values(source)

    def copy(self, parent=None, field=None, *, move=False):
        """A deep copy. Only a move keeps the payloads, so that writes to them still show."""
        made = Node(self.type, parent, field)
        for name, value in self.values.items():
            own = FIELDS[self.type][name]
            if own.shape == MAP:
                value = {key: item.copy(made, own, move=move) for key, item in value.items()}
            elif own.holds_messages and own.shape == MANY:
                value = [item.copy(made, own, move=move) for item in value]
            elif own.holds_messages:
                value = value.copy(made, own, move=move)
            elif own.shape == MANY or (own.kind == "payload" and not move):
                value = value.copy()
            made.values[name] = value
        return made

    def end_what_a_merge_may_free(self):
        for name, value in list(self.values.items()):
            field = FIELDS[self.type][name]
            if field.shape == MAP:
                self.set(field, {key: item.copy(move=True) for key, item in value.items()})
            elif field.holds_messages and field.in_oneof:
                self.set(field, value.copy(move=True))
            elif field.holds_messages and field.shape == ONE:
                value.end_what_a_merge_may_free()

    def merge_disturbs(self, other):
        """Whether a merge into this message may move the fields of `other`."""
        if not self.contains(other):
            return False
        disturbs = True
        while other is not self:  # the step nearest to this message decides
            if other.field.in_oneof or other.field.shape != ONE:
                disturbs = other.field.shape != MANY
            other = other.parent
        return disturbs

    def merge(self, source):
        """Protobuf's merge. It uses up `source`."""
        for name, value in source.values.items():
            field = FIELDS[self.type][name]
            if name not in self.values or (field.shape == ONE and not field.holds_messages):
                self.set(field, value)
            elif field.shape == ONE:
                self.values[name].merge(value)
            else:
                for child in source.children_in(field):
                    child.parent = self
                old = self.values[name]
                self.values[name] = old | value if field.shape == MAP else old + value

    def encode(self):
        parts = []
        for field in TYPES[self.type]:
            if field.name in self.values:
                parts += _encode_field(field, self.values[field.name])
        return b"".join(parts)


def _varint(number):
    if number < 0x80:
        return bytes((number,))
    return bytes((number & 0x7F | 0x80,)) + _varint(number >> 7)


def _delimited(number, data):
    return bytes((number << 3 | 2,)) + _varint(len(data)) + data


def _encode_field(field, value):
    if field.shape == MAP:
        items = [
            _delimited(1, key.encode()) + _delimited(2, item.encode())
            for key, item in sorted(value.items())
        ]
    elif field.kind == "int" and field.shape == ONE:
        return [bytes((field.number << 3,)), _varint(value)]
    elif field.kind == "int":
        items = [b"".join(map(_varint, value))] if value else []
    elif field.kind == "float":
        items = [struct.pack(f"<{len(value)}f", *value)] if value else []
    else:
        items = [value] if field.shape == ONE else value
        if field.holds_messages:
            items = [item.encode() for item in items]
    return [_delimited(field.number, item) for item in items]
