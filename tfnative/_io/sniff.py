"""What a file is, by its leading bytes."""

from __future__ import annotations

import re
from contextlib import suppress

from tfnative._core import abi, lib
from tfnative._errors import DecodeError
from tfnative._io.inflate import BrokenStreamError, inflate
from tfnative._io.snappy import is_snappy

HEADER_SIZE = abi.TFN_RECORD_HEADER_SIZE

TABLE_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
PARQUET_MAGIC = b"PAR1"
SHARD_SUFFIX = re.compile(r"\.data-\d{5}-of-\d{5}$")

_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_TFJS_FIRST_KEYS = (
    rb'modelTopology|weightsManifest|generatedBy|convertedBy|format"\s*:\s*"\w+-model'
)
_KINDS = {
    _TEXT_START + rb"version https://git-lfs\.": (
        "a Git LFS pointer; get the real file with `git lfs pull`"
    ),
    _TEXT_START + rb"(?i:<(?:!doctype html|!--|html[\s>]|head[\s>]|body[\s>]))": (
        "an HTML page; download the raw file, not the page that shows it"
    ),
    _TEXT_START + rb"<\?xml": "an XML document, such as a server's error reply",
    _TEXT_START + rb'\{\s*"(?:' + _TFJS_FIRST_KEYS + rb')"': (
        "a TensorFlow.js model.json; tensorflowjs_converter reads it"
    ),
    rb"PK\x03\x04(?s:.{26})(?:metadata\.json|config\.json|model\.weights\.h5)": (
        "a .keras archive; Keras's model.export() writes a SavedModel from it"
    ),
    rb"PK\x03\x04": "a zip archive, as .keras and .npz files are; unpack it first",
    rb"\x89HDF\r\n\x1a\n": (
        "an HDF5 file, such as a Keras .h5 model; Keras's model.export() writes a SavedModel"
    ),
    rb"(?s:.)\0\0\0TFL3": "a TensorFlow Lite model, which is a FlatBuffer",
    rb'(?s:.{4})\0{4}\{"': "a .safetensors file; `tfnative convert` makes a checkpoint of it",
    PARQUET_MAGIC + rb"\x15": "a Parquet file; `tfnative convert` makes a record file of it",
    rb"\x93NUMPY": "a NumPy .npy file; read it with numpy.load",
    rb"(?s:.{257})ustar(?:\x0000|  \0)": "a tar archive; unpack it first",
    rb"\xff\x06\0\0sNaPpY": "compressed with Snappy; decompress it first",
    rb"BZh[1-9]1AY&SY": "compressed with bzip2; decompress it first",
    rb"\xfd7zXZ\0": "compressed with xz; decompress it first",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; decompress it first",
}


def foreign_kind(head: bytes) -> str | None:
    return next((kind for pattern, kind in _KINDS.items() if re.match(pattern, head)), None)


def has_header(data: bytes, position: int = 0) -> bool:
    header = data[position : position + HEADER_SIZE]
    return len(header) == HEADER_SIZE and lib.tfn_private_find_header(header, HEADER_SIZE, 0) == 0


def _inflated_head(head: bytes, compression: str) -> bytes:
    inflated = b""
    with suppress(BrokenStreamError):
        for piece in inflate([head], compression):
            if len(inflated := inflated + piece) >= HEADER_SIZE:
                break
    return inflated


def compression_of(head: bytes) -> str | None:
    """By a file's leading bytes. A record's length can look like either magic number."""
    if has_header(head):
        return None
    if head.startswith(b"\x1f\x8b\x08"):
        return "gzip"
    if is_snappy(head):
        return "Snappy"
    is_deflate = len(head) >= 2 and head[0] & 0x8F == 8 and not head[1] & 0x20
    is_length = head[4:8] == bytes(4) and len(head) >= HEADER_SIZE
    if is_deflate and int.from_bytes(head[:2], "big") % 31 == 0:
        return None if is_length and not has_header(_inflated_head(head, "zlib")) else "zlib"
    return None


def looks_like_records(head: bytes) -> bool:
    compression = compression_of(head)
    if compression == "Snappy":  # no part of a block can be read by itself
        return True
    return has_header(_inflated_head(head, compression) if compression else head)


def refuse_checkpoint(name: object, tail: bytes) -> None:
    """Raise if a file's last bytes, or else its name, show that it is a part of a checkpoint."""
    if tail.endswith(TABLE_MAGIC):
        kind = "a checkpoint's index, or a checkpoint in the old one-file format"
    elif isinstance(name, str) and SHARD_SUFFIX.search(name):
        kind = "a checkpoint's data file"
    else:
        return
    raise DecodeError(f"not one message: it is {kind}, for tfnative.checkpoints.load")


def refuse_foreign(head: bytes) -> None:
    """Raise if a file's leading bytes show that it is no message at all."""
    if looks_like_records(head):
        raise DecodeError(
            "not one message: it is a record file (TFRecord or events), for tfnative.records.read"
        )
    if kind := foreign_kind(head):
        raise DecodeError(f"not a protobuf message: it is {kind}")
