"""Random field values for any of Google's descriptors, and reading them back through accessors."""

import math

from google.protobuf.descriptor import FieldDescriptor as Field
from hypothesis import strategies as st

SCALARS = {
    Field.CPPTYPE_INT32: st.integers(-(2**31), 2**31 - 1),
    Field.CPPTYPE_INT64: st.integers(-(2**63), 2**63 - 1),
    Field.CPPTYPE_UINT32: st.integers(0, 2**32 - 1),
    Field.CPPTYPE_UINT64: st.integers(0, 2**64 - 1),
    Field.CPPTYPE_FLOAT: st.floats(width=32, allow_nan=False) | st.just(math.nan),
    Field.CPPTYPE_DOUBLE: st.floats(allow_nan=False) | st.just(math.nan),
    Field.CPPTYPE_BOOL: st.booleans(),
    Field.CPPTYPE_ENUM: st.integers(-1, 4),
    Field.CPPTYPE_STRING: st.text(max_size=20),
}
BYTES = st.binary(max_size=20) | st.binary(min_size=1, max_size=2).map(lambda part: part * 600)


def is_map(field):
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def draw_value(data, field, depth):
    if field.message_type:
        return draw_fields(data, field.message_type, depth - 1, data.draw(st.randoms()))
    return data.draw(BYTES if field.type == Field.TYPE_BYTES else SCALARS[field.cpp_type])


def draw_fields(data, descriptor, depth=2, sample=None):
    """A dict of values: for every field and a member of each oneof, or for a sample of them."""
    fields = [field for field in descriptor.fields if not field.containing_oneof]
    fields += [data.draw(st.sampled_from(list(oneof.fields))) for oneof in descriptor.oneofs]
    if sample:
        fields = sample.sample(fields, min(len(fields), 2 * depth + 1))
    values = {}
    for field in fields:
        if field.message_type and depth == 0:
            continue
        count = range(data.draw(st.integers(1, 2))) if field.is_repeated else None
        if is_map(field):
            key, value = field.message_type.fields
            values[field.name] = {
                draw_value(data, key, depth): draw_value(data, value, depth) for _ in count
            }
        elif field.is_repeated:
            values[field.name] = [draw_value(data, field, depth) for _ in count]
        else:
            values[field.name] = draw_value(data, field, depth)
    return values


def fill(message, descriptor, values):
    """Set values through set_x, add_x and mutable_x."""
    for name, value in values.items():
        field = descriptor.fields_by_name[name]
        if is_map(field):
            entries = getattr(message, f"mutable_{name}")()
            child = field.message_type.fields_by_name["value"].message_type
            for key, item in value.items():
                if child:
                    fill(entries.get_or_create(key), child, item)
                else:
                    entries[key] = item
        elif field.is_repeated:
            for item in value:
                add = getattr(message, f"add_{name}")
                fill(add(), field.message_type, item) if field.message_type else add(item)
        elif field.message_type:
            fill(getattr(message, f"mutable_{name}")(), field.message_type, value)
        else:
            getattr(message, f"set_{name}")(value)


def assert_same_value(ours, theirs):
    if hasattr(theirs, "DESCRIPTOR"):
        assert_same_fields(ours, theirs)
    else:
        assert isinstance(ours, type(theirs))
        assert repr(type(theirs)(ours)) == repr(theirs)  # tells -0.0 from 0.0, and equates NaNs


def assert_same_fields(ours, theirs):
    """Compare every field, through every reading accessor."""
    assert ours.GetTypeName() == theirs.DESCRIPTOR.full_name
    for field in theirs.DESCRIPTOR.fields:
        read, expected = getattr(ours, field.name), getattr(theirs, field.name)
        if f"has_{field.name}" not in theirs.DESCRIPTOR.fields_by_name:
            assert hasattr(ours, f"has_{field.name}") == field.has_presence
        if field.is_repeated:
            assert getattr(ours, f"{field.name}_size")() == len(read()) == len(expected)
        if is_map(field):
            assert list(read()) == sorted(expected)
            for key in expected:
                assert_same_value(read()[key], expected[key])
        elif field.is_repeated:
            for index, (item, wanted) in enumerate(zip(read(), expected, strict=True)):
                assert_same_value(item, wanted)
                assert_same_value(read(index), wanted)
        elif field.has_presence and not theirs.HasField(field.name):
            assert not getattr(ours, f"has_{field.name}")()
            assert read().ByteSizeLong() == 0 if field.message_type else read() == expected
        else:
            assert not field.has_presence or getattr(ours, f"has_{field.name}")()
            assert_same_value(read(), expected)
    for oneof in theirs.DESCRIPTOR.oneofs:
        if not oneof.name.startswith("_"):  # the rest only carry `optional` fields
            chosen = theirs.WhichOneof(oneof.name)
            number = theirs.DESCRIPTOR.fields_by_name[chosen].number if chosen else 0
            assert getattr(ours, f"{oneof.name}_case")() == number
