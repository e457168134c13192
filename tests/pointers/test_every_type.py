"""Every message type, against Google's Python protobuf."""

import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

import tfnative as tfn
from support.oracle import message_names, pb2
from support.random_messages import assert_same_fields, draw_fields, fill, is_map

pytestmark = [
    pytest.mark.parametrize("name", message_names()),
    pytest.mark.pointer_api,
    pytest.mark.upb,
]


@settings(max_examples=5)
@given(data=st.data())
def test_random_messages_agree_in_both_directions(name, data):
    cls, descriptor = tfn.message_class(name), pb2(name).DESCRIPTOR
    values = draw_fields(data, descriptor)
    theirs = pb2(name)(**values)
    ours = cls().New(tfn.Arena() if data.draw(st.booleans()) else None)
    fill(ours, descriptor, values)

    assert_same_fields(ours, theirs)
    assert pb2(name).FromString(ours.SerializeAsString()) == theirs
    assert ours.ByteSizeLong() == theirs.ByteSize()
    parsed = tfn.parse(theirs.SerializeToString(), cls)
    assert_same_fields(parsed, theirs)
    assert parsed == ours == cls(**values)
    wire = tfn.serialize(ours, deterministic=True)
    assert b"".join(tfn.serialize_chunks(parsed, deterministic=True)) == wire
    if not has_several_entries(theirs):  # upb sorts map keys its own way
        assert wire == theirs.SerializeToString()
    assert text_format.Parse(ours.DebugString(), pb2(name)()) == theirs

    more = pb2(name)(**draw_fields(data, descriptor, depth=1))
    ours.MergeFrom(cls.FromString(more.SerializeToString()))
    parsed.MergeFromString(more.SerializeToString())
    theirs.MergeFrom(more)
    assert_same_fields(ours, theirs)
    assert_same_fields(parsed, theirs)

    for field in descriptor.fields:
        getattr(ours, f"clear_{field.name}")()
        theirs.ClearField(field.name)
        assert ours.ByteSizeLong() == theirs.ByteSize()
    assert ours == cls.default_instance()


def has_several_entries(message):
    for field, value in message.ListFields():
        if is_map(field) and len(value) > 1:
            return True
        items = value.values() if is_map(field) else value if field.is_repeated else [value]
        if any(hasattr(item, "DESCRIPTOR") and has_several_entries(item) for item in items):
            return True
    return False


def test_field_numbers_and_pointer_accessors(name):
    cls = tfn.message_class(name)
    constants = {key.lower(): value for key, value in vars(cls).items()}
    for field in pb2(name).DESCRIPTOR.fields:
        assert constants[f"k{field.name.replace('_', '')}fieldnumber"] == field.number
        if not field.message_type or field.is_repeated:
            continue
        for prefix in ("", "unsafe_arena_"):
            message = cls()
            release = getattr(message, f"{prefix}release_{field.name}")
            assert release() is None
            address = getattr(message, f"mutable_{field.name}")().address()
            child = release()
            assert child.GetTypeName() == field.message_type.full_name
            assert not getattr(message, f"has_{field.name}")()
            getattr(message, f"{prefix}set_allocated_{field.name}")(child)
            assert getattr(message, field.name)().address() == address
