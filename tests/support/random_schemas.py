"""Random schemas, odd wire bytes for them, and the rows that Google's messages stand for."""

from google.protobuf.descriptor import FieldDescriptor as Field

from support.random_messages import is_map
from support.random_wire import DELIMITED, FIXED32, FIXED64, VARINT, WIRE_TYPES, random_number
from support.records import field as delimited
from support.records import varint

INTEGERS = [
    f"{kind}{bits}" for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in (32, 64)
]
KEYS = [*INTEGERS, "bool", "string", "string", "string"]
DEFAULTS = dict.fromkeys(INTEGERS, "7") | {"float": "1.5", "double": "-inf", "bool": "true"}
DEFAULTS |= {"string": '"é"', "bytes": '"\\0x"', "Kind": "TWO"}
TIMES = ["google.protobuf.Timestamp", "google.protobuf.Duration"]
HEADS = {
    "proto2": 'syntax = "proto2";',
    "proto3": 'syntax = "proto3";',
    "2023": 'edition = "2023";',
}
TYPE_COUNT = 5
START_GROUP, END_GROUP = 3, 4


def _field(choices, syntax, number, place):
    """`place` is "message", "oneof" or "extend"."""
    messages = [f"M{index}" for index in range(TYPE_COUNT)]
    kind = choices.choice(choices.choice([[*DEFAULTS]] * 3 + [messages, [*TIMES, "Kind"]]))
    if place == "message" and choices.random() < 0.2:
        return f"map<{choices.choice(KEYS)}, {kind}> f{number} = {number};"
    labels = {"proto2": ["optional"], "proto3": ["", "optional"], "2023": [""]}[syntax]
    label = "" if place == "oneof" else choices.choice([*labels, *labels, "repeated"])
    if (syntax, place, label) == ("proto2", "message", "optional") and choices.random() < 0.06:
        label = "required" if kind in DEFAULTS else label
    if syntax == "proto2" and kind in messages and choices.random() < 0.2:
        return f"{label} group G{number} = {number} {{ optional {kind} inner = 1; }}"
    option = ""
    if label == "repeated" and kind in DEFAULTS and kind not in ("string", "bytes"):
        packed = choices.choice(["true", "false"])
        option = f"packed = {packed}" if syntax != "2023" else ""
    elif syntax != "proto3" and label != "repeated" and kind in DEFAULTS:
        option = f"default = {DEFAULTS[kind]}"
    elif syntax == "2023" and kind not in DEFAULTS:
        option = "features.message_encoding = DELIMITED"
    option = f" [{option}]" if option and choices.random() < 0.4 else ""
    return f"{label} {kind} f{number} = {number}{option};"


def random_schema(choices, syntax):
    """Its types, M0 and so on, may hold each other and themselves."""
    lines = [HEADS[syntax], "package random;"]
    lines += [f'import "google/protobuf/{name}.proto";' for name in ("timestamp", "duration")]
    lines.append("enum Kind { NONE = 0; ONE = 1; TWO = 2; BELOW = -1; }")
    for index in range(TYPE_COUNT):
        numbers = iter(choices.sample([*range(1, 20), 40, 127, 128, 3000, 2**29 - 1], 10))
        own = [_field(choices, syntax, next(numbers), "message") for _ in range(7)]
        members = [_field(choices, syntax, number, "oneof") for number in numbers]
        lines += [f"message M{index} {{", *own, "oneof choice {", *members, "}"]
        if syntax != "proto3" and index % 2:
            added = [_field(choices, syntax, number, "extend") for number in (50, 51)]
            lines += ["extensions 50 to 59;", f"extend M{index} {{", *added, "}"]
        lines.append("}")
    return "\n".join(lines)


def fields_of(descriptor):
    extensions = descriptor.file.pool.FindAllExtensions(descriptor)
    return [*descriptor.fields, *sorted(extensions, key=lambda field: field.number)]


def name_of(field):
    return f"[{field.full_name}]" if field.is_extension else field.name


def _number(choices, field, wire_type, oddness):
    if field.containing_type.full_name in TIMES and choices.random() > oddness:
        return varint(choices.choice([0, 1, 999_999_999]))
    if field.enum_type and wire_type == VARINT and choices.random() > oddness:
        return varint(choices.choice([0, 1, 2, 2**64 - 1]))
    return random_number(choices, wire_type)


def _occurrence(choices, field, depth, oddness):
    wire_type = WIRE_TYPES.get(field.type, VARINT)
    if choices.random() < oddness / 4:  # which may make it an unknown field
        wire_type = choices.choice([VARINT, FIXED32, FIXED64])
    elif field.message_type:
        inner = odd_wire(choices, field.message_type, depth - 1, oddness)
        if field.type != Field.TYPE_GROUP:
            return delimited(field.number, inner)
        return (
            varint(field.number << 3 | START_GROUP) + inner + varint(field.number << 3 | END_GROUP)
        )
    elif wire_type == DELIMITED:
        is_broken = choices.random() < oddness
        texts = [b"\xc3", b"a" * 9 + b"\xff"] if is_broken else [b"", b"a", b"b", "é".encode() * 9]
        return delimited(field.number, choices.choice(texts))
    elif field.is_repeated and choices.random() < 0.5:
        count = choices.choice([0, 1, 2, 30])
        return delimited(
            field.number, *(_number(choices, field, wire_type, oddness / 9) for _ in range(count))
        )
    return varint(field.number << 3 | wire_type) + _number(choices, field, wire_type, oddness)


def odd_wire(choices, descriptor, depth, oddness):
    """Fields come in any order and any number of times. `oddness` is how often one is at fault."""
    fields = [field for field in fields_of(descriptor) if depth > 0 or not field.message_type]
    if descriptor.GetOptions().map_entry and choices.random() < 0.9:
        drawn = [field for field in fields if choices.random() < 0.9]
        depth += 1
    else:
        drawn = choices.choices(fields, k=choices.randrange(5)) if fields else []
        drawn += [field for field in drawn if choices.random() < 0.7 * field.is_repeated + 0.1] * 2
        drawn += [field for field in fields if field.is_required and choices.random() > oddness]
        choices.shuffle(drawn)
    return b"".join(_occurrence(choices, field, depth, oddness) for field in drawn)


def random_paths(choices, descriptor):
    """Some paths, which may end at a message, or go on into a type that holds itself."""
    paths = []
    for _ in range(choices.randint(1, 4)):
        names, inner = [], descriptor
        while inner and (not names or choices.random() < 0.8):
            field = choices.choice(fields_of(inner))
            names.append(name_of(field))
            inner = (field.message_type.fields[1] if is_map(field) else field).message_type
        paths.append(names)
    return paths


class NoCounterpartError(Exception):
    """Arrow cannot hold a value."""


def _nanoseconds(time):
    seconds, nanos = time.seconds, time.nanos
    is_valid = seconds * nanos >= 0 if time.DESCRIPTOR.name == "Duration" else nanos >= 0
    if not is_valid or abs(nanos) >= 10**9 or not -(2**63) <= seconds * 10**9 + nanos < 2**63:
        raise NoCounterpartError
    return seconds * 10**9 + nanos


def _value(field, value, paths, around):
    if not field.message_type:
        if field.type == Field.TYPE_STRING and isinstance(value, bytes):
            raise NoCounterpartError
        return value
    if not any(paths) and field.message_type.full_name in TIMES:
        return _nanoseconds(value)
    if not any(paths) and field.message_type in around:
        return Whole(value)
    return expected_row(value, paths, around)


def expected_row(message, paths=((),), around=()):
    """What to_arrow should give, with times as nanoseconds. An empty path stands for all fields."""
    row, by_name = {}, {name_of(field): field for field in fields_of(message.DESCRIPTOR)}
    whole, around = [path for path in paths if not path][:1], (*around, message.DESCRIPTOR)
    for name in by_name if whole else dict.fromkeys(path[0] for path in paths):
        field = by_name[name]
        inner = whole + [path[1:] for path in paths if path and path[0] == name]
        value = message.Extensions[field] if field.is_extension else getattr(message, name)
        if is_map(field):
            key, item = field.message_type.fields
            keys = [_value(key, one, [], around) for one in value]
            row[name] = [(one, _value(item, value[one], inner, around)) for one in sorted(keys)]
        elif field.is_repeated:
            row[name] = [_value(field, item, inner, around) for item in value]
        else:
            is_set = not field.has_presence or (
                message.HasExtension(field) if field.is_extension else message.HasField(name)
            )
            row[name] = _value(field, value, inner, around) if is_set else None
    return row


class Whole:
    """Equal to any wire bytes of one message."""

    def __init__(self, message):
        self.message = message

    def __eq__(self, data):
        parsed = type(self.message).FromString(data)
        both = {one.SerializeToString(deterministic=True) for one in (parsed, self.message)}
        return len(both) == 1

    __hash__ = None


def same(ours, expected):
    """As ==, but order counts in a dict, a NaN is itself, and -0.0 is not 0.0."""
    if isinstance(expected, dict):
        return isinstance(ours, dict) and same([*ours.items()], [*expected.items()])
    if isinstance(expected, list | tuple):
        return ours is not None and len(ours) == len(expected) and all(map(same, ours, expected))
    if isinstance(expected, float):
        return repr(ours) == repr(expected)
    return (
        ours is not None and expected == ours
        if isinstance(expected, Whole)
        else (type(ours), ours) == (type(expected), expected)
    )


def plain_rows(batch):
    """Its rows, with times as their numbers."""
    import pyarrow as pa

    def as_numbers(kind):
        if pa.types.is_temporal(kind):
            return pa.int64()
        if pa.types.is_map(kind):
            return pa.map_(kind.key_type, as_numbers(kind.item_type))
        if pa.types.is_large_list(kind):
            return pa.large_list(as_numbers(kind.value_type))
        is_struct = pa.types.is_struct(kind)
        return pa.struct([(one.name, as_numbers(one.type)) for one in kind]) if is_struct else kind

    batch.validate(full=True)
    rows = batch.to_struct_array()
    return rows.view(as_numbers(rows.type)).to_pylist()
