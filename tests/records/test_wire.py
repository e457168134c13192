"""Our in-place decoding against Google's parser, on encodings that no serializer would pick."""

import struct

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

from support import oracle
from support.records import EXAMPLES, field, file_of, unframed, until_error, varint
from tfnative.records import Ragged, batches

DTYPES = {"bytes_list": object, "float_list": np.float32, "int64_list": np.int64}
UNKNOWN = st.sampled_from(
    [b"\x78\x01", b"\x7a\x01a", b"\x7d1234", b"\x7912345678", b"\x7b\x08\x01\x7c"]
)
INTEGERS = st.integers(0, 2**64 - 1).map(varint)
FLOATS = st.floats(width=32).map(lambda number: struct.pack("<f", number))


def message(number, *parts, most=3):
    return st.lists(st.one_of(*parts), max_size=most).map(lambda found: field(number, *found))


FEATURE = message(
    2,
    message(1, st.binary(max_size=4).map(lambda data: field(1, data)), UNKNOWN),
    message(2, message(1, FLOATS), FLOATS.map(b"\x0d".__add__), UNKNOWN),
    message(3, message(1, INTEGERS), INTEGERS.map(b"\x08".__add__), UNKNOWN),
    UNKNOWN,
)
KEY = st.sampled_from([b"", b"a", b"b"]).map(lambda name: field(1, name))
ENTRY = st.tuples(KEY, FEATURE).flatmap(st.permutations).map(lambda parts: field(1, *parts))
EXAMPLE = st.lists(message(1, ENTRY, ENTRY, UNKNOWN) | UNKNOWN, max_size=3).map(b"".join)


def agrees_or_raises(record):
    """Returns whether it was read."""
    lists = {}
    for name, feature in oracle.pb2("Example").FromString(record).features.feature.items():
        kind = feature.WhichOneof("kind") or "int64_list"
        lists[name] = np.array(list(getattr(feature, kind).value), DTYPES[kind])
    features = {name: Ragged(values.dtype) for name, values in lists.items()}
    found, error = until_error(batches(file_of(record), features, batch_size=1))
    for batch in found:
        for name, values in lists.items():
            np.testing.assert_array_equal(batch[name].values, values, strict=True)
    return error is None


@settings(max_examples=300)
@given(EXAMPLE)
def test_any_valid_encoding(record):
    assert agrees_or_raises(record)


@pytest.mark.upb
def test_a_changed_byte_never_gives_other_values():
    record = unframed(EXAMPLES.read_bytes())[2]
    read = refused = 0
    for position in range(len(record)):
        for mask in (1, 2, 8, 128):
            changed = bytearray(record)
            changed[position] ^= mask
            try:
                read += agrees_or_raises(bytes(changed))
            except DecodeError as error:
                if "UTF-8" in str(error):
                    continue  # a name need not be text
                refused += 1
                for features in None, {"other": Ragged(int)}:
                    found = batches(file_of(changed), features, batch_size=1)
                    assert until_error(found)[1] is not None, (position, mask)
    assert read > 300 and refused > 50


def with_list(kind, data):
    return field(1, field(1, field(1, b"x"), field(2, field(kind, data))))


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"\x0a", "varint does not end"),
        (b"\x0a" + b"\xff" * 11, "varint does not end"),
        (b"\x0a" + varint(2**64 - 1), "runs past"),
        (b"\x00", "number is out of range"),
        (b"\x08\x01", "wrong wire type"),
        (field(1, b"\x7f"), "no valid wire type"),
        (field(1, b"\x7c"), "no valid wire type"),
        (field(1, b"\x7b"), "group does not end"),
        (field(1, b"\x7b" * 100_000), "nested too deep"),
        (with_list(2, field(1, b"12345")), "float is cut short"),
        (with_list(2, b"\x0d12"), "runs past"),
        (with_list(3, field(1, b"\x01\x80")), "varint does not end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_records(record, cause):
    for features in (None, {"x": Ragged(int)}):
        assert cause in str(until_error(batches(file_of(record), features, batch_size=1))[1])
