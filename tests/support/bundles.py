"""Checkpoints that are made by hand, to hold what no writer would put in one."""

import struct
from pathlib import Path

import numpy as np

from support import oracle
from support.records import masked_crc
from tfnative.checkpoints._table import read_table, write_table

Entry, Header = oracle.pb2("BundleEntryProto"), oracle.pb2("BundleHeaderProto")


def data_file(prefix):
    return Path(f"{prefix}.data-00000-of-00001")


def edit_index(prefix, edit):
    """`edit` changes a dict of the header, under "", and each entry."""
    path = Path(f"{prefix}.index")
    table = read_table(memoryview(path.read_bytes()))
    entries = {
        key.decode("latin-1"): (Entry if key else Header).FromString(value) for key, value in table
    }
    edit(entries)
    path.write_bytes(
        write_table((k.encode("latin-1"), v.SerializeToString()) for k, v in entries.items())
    )


def make_big_endian(prefix, arrays):
    """Rewrite a checkpoint of these arrays as a big-endian machine would have written it."""
    data = bytearray()

    def edit(entries):
        entries[""].endianness = Header.BIG
        for key, array in arrays.items():
            if array.dtype == object:  # of short strings
                lengths = struct.pack(f">{array.size}I", *map(len, array.flat))
                rest = struct.pack(">I", masked_crc(lengths)) + b"".join(array.flat)
                stored, summed = bytes(map(len, array.flat)) + rest, lengths + rest
            else:
                stored = summed = np.array(array).byteswap().tobytes()
            entries[key].offset, entries[key].crc32c = len(data), masked_crc(summed)
            data.extend(stored)

    edit_index(prefix, edit)
    data_file(prefix).write_bytes(data)


def same(left, right):
    left, right = np.asarray(left), np.asarray(right)
    if (left.dtype, left.shape) != (right.dtype, right.shape):
        return False
    return (
        left.tolist() == right.tolist()
        if left.dtype == object
        else left.tobytes() == right.tobytes()
    )


def holds(checkpoint, arrays):
    return sorted(checkpoint) == sorted(arrays) and all(
        same(checkpoint[k], v) for k, v in arrays.items()
    )
