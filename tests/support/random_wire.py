"""Wire bytes that no serializer writes but every parser takes, and paths to read from them."""

import numpy as np
from google.protobuf.descriptor import FieldDescriptor as Field

import tfnative as tfn
from support.random_messages import is_map
from support.records import field as delimited
from support.records import varint

VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5
WIRE_TYPES = {
    **dict.fromkeys([Field.TYPE_DOUBLE, Field.TYPE_FIXED64, Field.TYPE_SFIXED64], FIXED64),
    **dict.fromkeys([Field.TYPE_FLOAT, Field.TYPE_FIXED32, Field.TYPE_SFIXED32], FIXED32),
    **dict.fromkeys([Field.TYPE_STRING, Field.TYPE_BYTES, Field.TYPE_MESSAGE], DELIMITED),
}
NUMBERS = [0, 1, 2, 3, 300, 2**31, 2**32 - 1, 2**32 + 1, 2**63, 2**64 - 1]
TEXTS = ["", "a", "b", "é" * 20]


def random_number(choices, wire_type):
    if wire_type == VARINT:
        return varint(choices.choice(NUMBERS))
    size = 4 if wire_type == FIXED32 else 8
    return choices.choice([bytes(size), b"\1" + bytes(size - 1), b"\xbf" * size])


def _occurrence(choices, field, chain):
    wire_type = WIRE_TYPES.get(field.type, VARINT)
    if wire_type != DELIMITED and field.is_repeated and choices.random() < 0.5:
        return delimited(
            field.number, *(random_number(choices, wire_type) for _ in range(choices.randrange(3)))
        )
    if choices.random() < 0.1:  # which makes it an unknown field
        wire_type = choices.choice([VARINT, FIXED32, FIXED64])
    if wire_type != DELIMITED:
        return varint(field.number << 3 | wire_type) + random_number(choices, wire_type)
    if field.message_type:
        return delimited(field.number, random_wire(choices, field.message_type, chain))
    return delimited(field.number, choices.choice(TEXTS).encode())


def random_wire(choices, descriptor, chain):
    """The fields in `chain` and their oneofs come often, so that its path finds values."""
    parts = []
    for _ in range(choices.randrange(5) if chain and descriptor.fields else 0):
        rivals = (
            chain[0].containing_oneof.fields if chain[0].containing_oneof else descriptor.fields
        )
        field = chain[0] if choices.random() < 0.6 else choices.choice(list(rivals))
        parts.append(_occurrence(choices, field, chain[1:] if field == chain[0] else []))
        if choices.random() < 0.1:
            parts.append(delimited(1000, b"\xff"))
    return b"".join(parts)


def random_path(choices, descriptor):
    """A path that ends in scalars, and the fields along it; or None if it meets an empty type."""
    names, chain = [], []
    while descriptor:
        if not descriptor.fields or len(names) == 5:
            return None
        field = choices.choice(list(descriptor.fields))
        name, descriptor = field.name, field.message_type
        chain.append(field)
        if is_map(field):
            key, value = descriptor.fields
            one = choices.choice(TEXTS[1:] if key.type == Field.TYPE_STRING else [0, 1, 300])
            name += choices.choice([".key", ".value", f"[{one}]"])
            chain.append(key if name.endswith(".key") else value)
            descriptor = chain[-1].message_type
        elif field.is_repeated and choices.random() < 0.2:
            name += choices.choice(["[0]", "[-1]", "[1]"])
        names.append(name)
    return ".".join(names), chain


def damaged(choices, data):
    at = choices.randrange(len(data) + 1)
    noise = choices.choice(
        [b"", b"\0", b"\x80", b"\xff", b"\x0b", b"\x0c", b"\x81\0", b"\xff" * 10]
    )
    return data[:at] + noise + data[at + choices.choice([0, 1, 1, len(data)]) :]


def lasting_words(error):
    """Missing fields are listed in the order of their maps, which differs each time."""
    return str(error).partition(" required fields: ")[0]


def outcome(call):
    """A column, or its error, in a form that can be compared."""
    try:
        found = call()
    except (tfn.DecodeError, IndexError, UnicodeError) as error:
        return type(error), lasting_words(error)
    return (found.dtype, found.tobytes()) if isinstance(found, np.ndarray) else (list, found)
