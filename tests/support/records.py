"""Record files made without tfnative, and plain forms of what it reads."""

import io
import struct
import warnings

import numpy as np

import tfnative as tfn
from support import DATA, oracle

EXAMPLES = DATA / "examples.tfrecord"
EVENTS = DATA / "events.out.tfevents.0.sample"


def _table_entry(crc):
    for _ in range(8):
        crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc


_TABLE = [_table_entry(byte) for byte in range(256)]


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ _TABLE[(crc ^ byte) & 255]
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def header(length):
    packed = struct.pack("<Q", length)
    return packed + struct.pack("<I", masked_crc(packed))


def framed(*records):
    return b"".join(
        header(len(data)) + data + struct.pack("<I", masked_crc(data)) for data in records
    )


def file_of(*records):
    return io.BytesIO(framed(*records))


def unframed(data):
    records, position = [], 0
    while position < len(data):
        (length,) = struct.unpack_from("<Q", data, position)
        records.append(data[position + 12 : position + 12 + length])
        position += length + 16
    return records


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *parts):
    """A length-delimited field."""
    data = b"".join(parts)
    return varint(number << 3 | 2) + varint(len(data)) + data


def _fill(feature, values):
    if values is not None:
        kind, values = (values, []) if isinstance(values, type) else (type(values[0]), values)
        which = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[kind]
        getattr(feature, which).value.extend(values)


def example(**features):
    """Each value is a list, a type for an empty list, or None for a Feature with no list."""
    message = oracle.pb2("Example")()
    for name, values in features.items():
        _fill(message.features.feature[name], values)
    return message.SerializeToString(deterministic=True)


def sequence_example(context=b"", /, **feature_lists):
    """`context` is an Example, and each step is a value as `example` takes it."""
    message = oracle.pb2("SequenceExample").FromString(context)
    for name, steps in feature_lists.items():
        feature_list = message.feature_lists.feature_list[name]
        for step in steps:
            _fill(feature_list.feature.add(), step)
    return message.SerializeToString(deterministic=True)


def written(columns):
    """The records that `write_batch` makes."""
    with tfn.records.Writer(file := io.BytesIO()) as writer:
        writer.write_batch(columns)
    return unframed(file.getvalue())


def rows_of(batches):
    """Each feature's rows from all the batches, as lists."""
    rows = {}
    for batch in batches:
        for name, column in batch.items():
            rows.setdefault(name, []).extend(column.tolist())
    return rows


def until_error(items):
    """What an iterator gives, and the RecordError that ends it or None."""
    given = []
    try:
        for item in items:
            given.append(item)
    except tfn.RecordError as error:
        return given, error.with_traceback(None)
    return given, None


def with_warnings(items):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        given = list(items)
    return given, [warning.message for warning in caught]


def flipped(data, position):
    changed = np.frombuffer(data, np.uint8).copy()
    changed[position] ^= 0x10
    return changed.tobytes()


class Trickle:
    """A pipe-like file: no seeking, and a few bytes at a time."""

    def __init__(self, data, step=7):
        self._file, self._step = io.BytesIO(data), step

    def read(self, size):
        return self._file.read(min(size, self._step))
