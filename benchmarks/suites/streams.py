"""Length-prefixed messages through coded streams over a file."""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from google.protobuf import proto

import tfnative as tfn
from benchmarks.harness import Row
from benchmarks.peers import upb

Tensor = upb("TensorProto")


def write_ours(tensor: tfn.TensorProto, count: int) -> bytes:
    with tfn.CodedOutputStream(file := io.BytesIO()) as output:
        for _ in range(count):
            output.WriteVarint32(tensor.ByteSizeLong())
            tensor.SerializeWithCachedSizes(output)
    return file.getvalue()


def write_theirs(tensor: Any, count: int) -> bytes:
    file = io.BytesIO()
    for _ in range(count):
        proto.serialize_length_prefixed(tensor, file)
    return file.getvalue()


def read_ours(data: bytes) -> int:
    tensor, total = tfn.TensorProto(), 0
    with tfn.CodedInputStream(io.BytesIO(data)) as stream:
        while not stream.ExpectAtEnd():
            limit = stream.ReadLengthAndPushLimit()
            tensor.ParseFromCodedStream(stream)
            stream.PopLimit(limit)
            total += tensor.dtype()
    return total


def read_theirs(data: bytes) -> int:
    messages = iter(partial(proto.parse_length_prefixed, Tensor, io.BytesIO(data)), None)
    return sum(tensor.dtype for tensor in messages)


def rows() -> Iterator[Row]:
    for count, size, label in (1000, 100, "100 bytes"), (16, 1 << 20, "1 MiB"):
        theirs = Tensor(dtype=tfn.DT_UINT8, tensor_content=bytes(size))
        ours = tfn.TensorProto.FromString(theirs.SerializeToString())
        data, work = write_theirs(theirs, count), f"{count:,} length-prefixed tensors of {label}"
        write = partial(write_ours, ours, count)
        target = 1.5 if size == 100 else None
        yield Row(f"Write {work}", write, "upb", partial(write_theirs, theirs, count), target)
        yield Row(
            f"Read {work}", partial(read_ours, data), "upb", partial(read_theirs, data), target
        )
