"""Random schemas with every kind of field, and random messages of them, beside Google's Python."""

import copy
import json
import pickle
import random
import tempfile
from functools import cache
from pathlib import Path

import pytest
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

import tfnative as tfn
from support import address_of, lies_within
from support.random_messages import assert_same_fields, fill, is_map
from support.schemas import google_classes, load_text, protoc

INTEGERS = [
    f"{kind}{bits}" for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in (32, 64)
]
KEYS = [*INTEGERS, "bool", "string"]
VALUES = [*KEYS, "float", "double", "bytes", "E", "M0", "M1", "tensorflow.TensorProto"]
VALUES += ["google.protobuf.Empty"]
SYNTAXES = ['syntax = "proto2"', 'syntax = "proto3"', 'edition = "2023"', 'edition = "2024"']
SEEDS = range(16)
DEFAULTS = {"bool": "true", "string": '"é"', "bytes": r'"\377"', "E": "TWO", "float": "-inf"}


def field_lines(chance, syntax, values):
    """Each type of value as a singular, repeated and oneof field, and in a map."""
    is_2, is_3 = "proto2" in syntax, "proto3" in syntax
    is_edition = not (is_2 or is_3)
    numbers = iter(chance.sample([*range(1, 120), 2047, 2048, 70_000, 2**29 - 1], 100))
    lines, members, keys = [], [], chance.sample(KEYS, len(KEYS)) * 2

    def line(label, kind, *options):
        number, chosen = next(numbers), chance.choice([None, *options])
        return f"{label} {kind} f{number}_x = {number}" + (f" [{chosen}];" if chosen else ";")

    for value, key in zip(values, keys, strict=False):
        is_message = value.startswith(("M", "tensorflow", "google"))
        delimited = ["features.message_encoding = DELIMITED"] * (is_message and is_edition)
        default = [f"default = {DEFAULTS.get(value, 7)}"] * (not is_message and not is_3)
        implicit = ["features.field_presence = IMPLICIT"] * (is_edition and value in KEYS)
        packing = "features.repeated_field_encoding = EXPANDED" if is_edition else "packed = true"
        is_number = not is_message and value not in ("string", "bytes")
        label = "optional" if is_2 or (is_3 and chance.random() < 0.5) else ""
        lines.append(line(label, value, *delimited, *default, *implicit))
        lines.append(line("repeated", value, *delimited, *[packing] * is_number))
        lines.append(line("", f"map<{key}, {value}>"))
        members.append(line("", value, *delimited, *default))
    for label in ["optional", "repeated"] * is_2:
        number = next(numbers)
        lines.append(f"{label} group G{number} = {number} {{ optional bytes b = 1; }}")
    return [*lines, "oneof choice {", *members, "}"]


def schema_text(seed):
    chance, syntax = random.Random(seed), SYNTAXES[seed % len(SYNTAXES)]
    closed = "option features.enum_type = CLOSED;" * ("2023" in syntax)
    lines = [f"{syntax}; package own;", 'import "tensorflow/core/framework/tensor.proto";']
    lines.append('import "google/protobuf/empty.proto";')
    lines.append(f"enum E {{ {closed} ZERO = 0; TWO = 2; NEGATIVE = -1; }}")
    for name, values in ("M0", VALUES), ("M1", chance.sample(VALUES, 4)):
        lines += [f"message {name} {{", *field_lines(chance, syntax, values), "}"]
    return "\n".join(lines)


@cache
def descriptor_sets():
    """From one run of protoc, which is slow to start."""
    with tempfile.TemporaryDirectory() as folder:
        for seed in SEEDS:
            text = schema_text(seed).replace("package own", f"package own{seed}")
            Path(folder, f"{seed}.proto").write_text(text)
        names = [f"{seed}.proto" for seed in SEEDS]
        protoc(folder, "--include_imports", f"-o{folder}/set", *names)
        return google_classes(Path(folder, "set").read_bytes())


def classes(seed):
    ours = load_text(schema_text(seed).replace("package own", f"package own{seed}"))
    return ours.message_class(f"own{seed}.M0"), descriptor_sets()(f"own{seed}.M0")


def random_value(chance, field, depth):
    if field.message_type:
        return random_fields(chance, field.message_type, depth - 1)
    if field.enum_type:
        return chance.choice(field.enum_type.values).number
    options = {
        field.CPPTYPE_INT32: [0, 1, -1, -(2**31), 2**31 - 1],
        field.CPPTYPE_INT64: [0, 300, -1, -(2**63), 2**63 - 1],
        field.CPPTYPE_UINT32: [0, 1, 2**32 - 1],
        field.CPPTYPE_UINT64: [0, 300, 2**64 - 1],
        field.CPPTYPE_FLOAT: [0.0, 1.5, float("inf")],
        field.CPPTYPE_DOUBLE: [0.0, -0.1, 1e300],
        field.CPPTYPE_BOOL: [False, True],
        field.CPPTYPE_STRING: ["", "é", "long " * 9],
    }[field.cpp_type]
    is_bytes = field.type == field.TYPE_BYTES
    return chance.choice([b"", b"\xff", chance.randbytes(600)] if is_bytes else options)


def random_fields(chance, descriptor, depth):
    values, oneofs = {}, set()
    for field in chance.sample(list(descriptor.fields), len(descriptor.fields))[: 4 + 16 * depth]:
        if (field.message_type and depth == 0) or field.containing_oneof in oneofs:
            continue
        oneofs |= {field.containing_oneof} - {None}
        if is_map(field):
            key, value = field.message_type.fields
            pairs = ((random_value(chance, one, depth) for one in (key, value)) for _ in range(2))
            values[field.name] = dict(map(tuple, pairs))
        elif field.is_repeated:
            values[field.name] = [random_value(chance, field, depth) for _ in range(2)]
        else:
            values[field.name] = random_value(chance, field, depth)
    return values


@pytest.mark.parametrize("seed", SEEDS)
def test_messages_agree_with_upb(seed):
    (Ours, Theirs), chance = classes(seed), random.Random(seed)
    merged, expected_merge = Ours().New(tfn.Arena() if seed % 2 else None), Theirs()
    for round in range(6):
        values = random_fields(chance, Theirs.DESCRIPTOR, 2)
        ours, theirs = Ours(**values), Theirs(**values)
        data = theirs.SerializeToString()
        assert_same_fields(ours, theirs)
        fill(filled := Ours(), Theirs.DESCRIPTOR, values)
        assert Ours.FromString(data) == ours == filled == copy.copy(ours)
        assert pickle.loads(pickle.dumps(ours)) == ours
        for options in {}, {"deterministic": True}, {"align": 64}:
            assert Theirs.FromString(tfn.serialize(ours, **options)) == theirs
        assert text_format.Parse(tfn.to_text(ours), Theirs()) == theirs
        assert tfn.from_text(text_format.MessageToString(theirs), Ours) == ours
        assert tfn.to_dict(ours) == json_format.MessageToDict(theirs)
        assert tfn.from_json(json_format.MessageToJson(theirs), Ours) == ours
        built = tfn.java.class_of(Ours).parseFrom(data)
        assert json.loads(tfn.java.JsonFormat.printer().print(built)) == tfn.to_dict(ours)
        assert len(built.getAllFields()) == len(theirs.ListFields())
        merged.MergeFrom(ours) if round % 2 else merged.MergeFromString(data)
        expected_merge.MergeFromString(data)
        assert Theirs.FromString(tfn.serialize(merged)) == expected_merge
    merged.Clear()
    assert_same_fields(merged, Theirs())


def shared_fields(ours, theirs):
    for field, value in theirs.ListFields():
        held = getattr(ours, field.name)()
        if is_map(field):
            if field.message_type.fields[1].message_type:
                for key in value:
                    yield from shared_fields(held[key], value[key])
        elif field.message_type:
            for pair in zip(held, value, strict=True) if field.is_repeated else [(held, value)]:
                yield from shared_fields(*pair)
        elif field.type == field.TYPE_BYTES and not field.is_repeated and len(value) > 512:
            is_shared = field.full_name.startswith("own") or field.name == "tensor_content"
            yield from [tfn.view(ours, field.name)] * is_shared


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_every_big_bytes_field_is_aligned_and_shared(seed):
    (Ours, Theirs), chance, count = classes(seed), random.Random(seed), 0
    for round in range(20):
        values = random_fields(chance, Theirs.DESCRIPTOR, 2)
        data = tfn.serialize(Ours(**values), align=64)
        data = bytearray(data) if round % 2 else data
        parsed = tfn.parse(data, Ours, alias=True, writable=bool(round % 2))
        assert parsed == Ours(**values)
        for view in shared_fields(parsed if round % 2 else Ours(parsed), Theirs(**values)):
            assert lies_within(view, data) and (address_of(view) - address_of(data)) % 64 == 0
            count += 1
    assert count > 0


@pytest.mark.upb
@pytest.mark.parametrize("seed", SEEDS[:8])
def test_damaged_bytes_and_columns_agree_with_upb(seed):
    (Ours, Theirs), chance, refused = classes(seed), random.Random(seed), 0
    plain = [field for field in Theirs.DESCRIPTOR.fields if not field.message_type]
    for _ in range(150):
        data = bytearray(Theirs(**random_fields(chance, Theirs.DESCRIPTOR, 1)).SerializeToString())
        data[chance.randrange(len(data))] = chance.randrange(256)
        path = chance.choice(plain).name
        try:
            Theirs.FromString(bytes(data))
        except DecodeError:
            refused += 1
            for read in lambda: Ours.FromString(data), lambda: tfn.column(data, path, Ours):  # noqa: B023
                with pytest.raises(tfn.DecodeError):
                    read()
        else:
            ours = Ours.FromString(data)
            assert repr(tfn.column(data, path, Ours)) == repr(tfn.column(ours, path))
            assert Ours.FromString(tfn.serialize(ours, align=8)) == ours
    assert 0 < refused < 150
