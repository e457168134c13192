"""Where the payloads lie in wire bytes, read with nothing of tfnative's."""

import numpy as np

from support.oracle import pb2

TENSOR = "tensorflow.TensorProto"
LARGEST_UNSHARED = 512


def _varint(data, at):
    value = shift = 0
    while data[at] > 127:
        value, shift, at = value | (data[at] - 128) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def _extents(data, descriptor, at, end):
    while at < end:
        tag, at = _varint(data, at)
        if tag & 7 != 2:
            at = _varint(data, at)[1] if tag & 7 == 0 else at + {1: 8, 5: 4}[tag & 7]
            continue
        size, at = _varint(data, at)
        field = descriptor.fields_by_number.get(tag >> 3)
        if field and field.full_name == f"{TENSOR}.tensor_content":
            yield at, size
        elif field and field.message_type:
            yield from _extents(data, field.message_type, at, at + size)
        at += size


def shared_offsets(data, type_name):
    """Of each payload that a parser would share."""
    extents = _extents(data, pb2(type_name).DESCRIPTOR, 0, len(data))
    return [at for at, size in extents if size > LARGEST_UNSHARED]


def random_tensor(choices):
    """Its size is often near one at which a length's varint grows."""
    size = choices.choice([0, 1, 500, 513, 600, 8100, 16200, 16300]) + choices.randrange(90)
    return np.frombuffer(choices.randbytes(size), np.uint8)


def random_attr(choices, depth):
    """The fields of an AttrValue, with tensors in oneofs, lists, maps and other tensors."""
    kind = choices.randrange(5 if depth else 3)
    if kind == 0:
        return {"s": bytes(choices.randrange(140))}
    if kind == 1:
        return {"tensor": random_tensor(choices)}
    if kind == 2:
        inner = [{"tensors": [random_tensor(choices)]}] * choices.randrange(2)
        outer = {"tensor_content": random_tensor(choices).tobytes(), "variant_val": inner}
        return {"list": {"tensor": [outer, random_tensor(choices)]}}
    keys = ["k" * choices.randrange(70) for _ in range(choices.randrange(1, 4))]
    return {"func": {"attr": {key: random_attr(choices, depth - 1) for key in keys}}}
